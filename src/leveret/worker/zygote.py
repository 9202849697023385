"""`--preload`: a copy of the supervisor as it was after importing the app, which forks executors.

The supervisor can't do that itself, since by then it has threads and connections.
"""

from __future__ import annotations

import gc
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import psutil

from leveret.runtime.engine import Engine
from leveret.worker import executor, system

# A request is a pid to collect, or 0 for a fork. The answer is its exit code, or the new pid.
_NUMBER = struct.Struct("q")
_LOOK_EVERY = 0.002


class Zygote:
    def __init__(self) -> None:
        _close_connections()
        sys.stdout.flush()
        gc.freeze()  # Collecting would write to every object, and so unshare its page.
        ours, theirs = socket.socketpair()
        if not os.fork():
            ours.close()
            _serve(theirs)
        theirs.close()
        self._socket = ours
        self._asking = threading.Lock()

    def fork(self, pipes: Sequence[int]) -> Forked:
        if (pid := self.ask(0, pipes)) < 0:
            raise OSError(-pid, os.strerror(-pid))
        return Forked(self, pid)

    def ask(self, number: int, pipes: Sequence[int] = ()) -> int:
        with self._asking:
            socket.send_fds(self._socket, [_NUMBER.pack(number)], pipes)
            if not (answer := self._socket.recv(_NUMBER.size)):
                raise ConnectionResetError
        return int(_NUMBER.unpack(answer)[0])


class Forked:
    """A `process.Child`. It stays a zombie until it is asked after, so its pid can't be reused."""

    def __init__(self, zygote: Zygote, pid: int) -> None:
        self.pid = pid
        self._zygote = zygote
        self._process = psutil.Process(pid)
        self._code: int | None = None
        self._collecting = threading.Lock()

    def poll(self) -> int | None:
        with self._collecting:
            if self._code is None and not self._is_running():
                try:
                    self._code = self._zygote.ask(self.pid)
                except ConnectionError:  # Only its parent could have said.
                    self._code = 1
        return self._code

    def wait(self, timeout: float | None = None) -> int:
        began = time.monotonic()
        while (code := self.poll()) is None:
            if timeout is not None and time.monotonic() - began > timeout:
                raise subprocess.TimeoutExpired("executor", timeout)
            time.sleep(_LOOK_EVERY)
        return code

    def kill(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()

    def _is_running(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return self._process.status() != psutil.STATUS_ZOMBIE
        return False


def _close_connections() -> None:
    for engine in Engine.all():
        engine.close()
    if (django := sys.modules.get("django.db")) and sys.modules["django.conf"].settings.configured:
        for connection in django.connections.all(initialized_only=True):
            connection.close()
            if hasattr(connection, "close_pool"):
                connection.close_pool()


def _serve(requests: socket.socket) -> NoReturn:
    try:
        os.setsid()
        system.ignore_stop_signals()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        while (request := socket.recv_fds(requests, _NUMBER.size, 8))[0]:
            [pid], pipes = _NUMBER.unpack(request[0]), request[1]
            answer = (
                os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) if pid else _fork(pipes, requests)
            )
            requests.sendall(_NUMBER.pack(answer))
            system.close(*pipes)
    finally:
        os._exit(0)  # Never into the supervisor's code, which is further up this stack.


def _fork(pipes: Sequence[int], requests: socket.socket) -> int:
    try:
        return os.fork() or _be_executor(pipes, requests)
    except OSError as error:
        return -(error.errno or 1)


def _be_executor(pipes: Sequence[int], requests: socket.socket) -> NoReturn:
    try:
        requests.close()
        os.setsid()
        executor.main(system.keep_private(pipes))
        threading._shutdown()  # type: ignore[attr-defined]  # as multiprocessing's children do
    except BaseException:
        traceback.print_exc()
        system.exit_without_waiting(1)
    system.exit_without_waiting()
