"""What differs between operating systems: passing pipes to a child, and ending process trees."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def start_python(arguments: Sequence[str], pipes: Sequence[int]) -> subprocess.Popen[bytes]:
    """Start it in a session of its own, with the pipes' numbers as its last arguments."""
    options: dict[str, Any]
    if sys.platform == "win32":
        import msvcrt

        pipes = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
        for handle in pipes:
            os.set_handle_inheritable(handle, True)
        options = {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": pipes}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
        }
    else:
        options = {"pass_fds": pipes, "start_new_session": True}
    # -P keeps the user's own queue.py or signal.py from shadowing Python's while it starts.
    command = [sys.executable, "-P", *arguments, *map(str, pipes)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)  # noqa: S603


def open_pipes(numbers: Sequence[str]) -> list[int]:
    """The child's side of `start_python`. Its own children get none of them."""
    pipes = list(map(int, numbers))
    if sys.platform == "win32":
        import msvcrt

        pipes = [msvcrt.open_osfhandle(handle, 0) for handle in pipes]
    else:
        still_ours = list(pipes)

        def close_in_child() -> None:
            while still_ours:
                os.close(still_ours.pop())

        os.register_at_fork(after_in_child=close_in_child)
    for pipe in pipes:
        os.set_inheritable(pipe, False)
    return pipes


def ignore_stop_signals() -> None:
    """Only the supervisor decides when a task stops, though systemd signals every process."""
    # Not SIG_IGN, which the task's own subprocesses would inherit.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    if sys.platform != "win32":

        def restore() -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.default_int_handler)

        os.register_at_fork(after_in_child=restore)


def on_stop_signals(handler: Callable[[], object]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: handler())


def when_closed(pipe: int, action: Callable[[], object]) -> None:
    def wait() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=wait, daemon=True).start()


def die_when_closed(lifeline: int) -> None:
    """End this process and its children when the pipe's other end goes."""
    if sys.platform == "linux":
        import fcntl

        # The kernel does it, so it works even while a task holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    when_closed(lifeline, lambda: kill_tree(os.getpid()))


def kill_tree(leader: int) -> None:
    """Kill an executor with its descendants, also those that left its process group."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(leader)
        if leader != os.getpid():
            root.suspend()  # Else a task that waits for a child would go on when that dies.
        for process in [*root.children(recursive=True), *[root] * (sys.platform == "win32")]:
            with suppress(psutil.Error):
                process.kill()
    kill_group(leader)


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def describe_exit(code: int) -> str:
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with code {code}"
