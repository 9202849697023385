"""What differs between operating systems: passing pipes to a child, and ending process trees."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

# A fork by the app's code must not keep these open, since their closing is a message.
_private: set[int] = set()


def _after_fork() -> None:
    while _private:
        os.close(_private.pop())
    if signal.getsignal(signal.SIGTERM) is _ignore:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def keep_private(pipes: Iterable[int]) -> list[int]:
    """No child gets these, unless it is handed them."""
    pipes = list(pipes)
    for pipe in pipes:
        os.set_inheritable(pipe, False)
    _private.update(pipes)
    return pipes


def close(*pipes: int) -> None:
    for pipe in pipes:
        _private.discard(pipe)
        os.close(pipe)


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
    """The child's side of `start_python`."""
    pipes = list(map(int, numbers))
    if sys.platform == "win32":
        import msvcrt

        pipes = [msvcrt.open_osfhandle(handle, 0) for handle in pipes]
    return keep_private(pipes)


def ignore_stop_signals() -> None:
    """Only the supervisor decides when a task stops, though systemd signals every process."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _ignore)


def _ignore(*_: object) -> None:
    """Not SIG_IGN, which the task's own subprocesses would inherit."""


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


def has_children() -> bool:
    """Far cheaper than `descendants`, which reads about every process of the machine."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def descendants(sparing: Collection[int] = ()) -> set[int]:
    """Those that are alive, without the spared ones and theirs."""
    import psutil

    found, family = set(), psutil.Process().children(recursive=True)
    for process in family:
        with suppress(psutil.Error):
            line = {process.pid, *(each.pid for each in process.parents())}
            if line.isdisjoint(sparing) and process.status() != psutil.STATUS_ZOMBIE:
                found.add(process.pid)
    return found


def kill_all(pids: Iterable[int]) -> None:
    import psutil

    for pid in pids:
        with suppress(psutil.Error):
            psutil.Process(pid).kill()


def exit_without_waiting(code: int = 0) -> NoReturn:
    """Run the exit hooks, but wait for no thread, and leave no child."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    if has_children():
        kill_all(descendants())
    os._exit(code)


def act_as_init() -> None:
    """Orphans become the children of process 1, which must collect them. So as that process, go on
    in a child, and stay behind to do only this and to pass signals on."""
    if sys.platform != "linux" or os.getpid() != 1:
        return
    heard = {*_STOP_SIGNALS, signal.SIGCHLD, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, heard)
    if not (child := os.fork()):
        os.setpgid(0, 0)  # Else Ctrl-C would reach it twice.
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return
    while True:
        if (number := signal.sigwait(heard)) != signal.SIGCHLD:
            os.kill(child, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(code if code >= 0 else 128 - code)


def kill_tree(leader: int) -> None:
    """Kill an executor with its descendants, also those that left its process group."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(leader)
        if leader != os.getpid():
            root.suspend()  # Else a task that waits for a child would go on when that dies.
        # One that has only just been forked leads no group yet, and on Windows none does.
        itself = [root] if leader != os.getpid() or sys.platform == "win32" else []
        for process in [*root.children(recursive=True), *itself]:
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
