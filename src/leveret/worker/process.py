"""An executor's process and its pipes. Its threads only move bytes."""

from __future__ import annotations

import os
import queue
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from leveret.worker import system, wire
from leveret.worker.threads import start_vital

# Given a read's messages, returns how long to rest before the next read.
OnMessages = Callable[[list[Any]], float]


class Child(Protocol):
    """As much of `subprocess.Popen` as is used."""

    pid: int

    def poll(self) -> int | None: ...

    def wait(self, timeout: float | None = None) -> int: ...

    def kill(self) -> None: ...


class Process:
    """It imports the app at once, and takes orders once it is attached."""

    def __init__(self, app: str, start_child: Callable[[Sequence[int]], Child]) -> None:
        ends: list[int] = []
        try:
            for _ in range(5):
                ends += system.keep_private(os.pipe())
            orders, to_orders, control, to_control, self._replies, replies = ends[:6]
            self._tickets, self._ticket_slot, lifeline, self._lifeline = ends[6:]
            os.set_blocking(self._tickets, False)
            self._child = start_child([orders, control, replies, self._tickets, lifeline])
        except BaseException:
            system.close(*ends)
            raise
        self.pid = self._child.pid
        system.close(orders, control, replies, lifeline)
        self._orders, self._control = _Writer(to_orders), _Writer(to_control)
        self.send(wire.pack((app, list(map(str, sys.path)))))

    def attach(
        self, setup: tuple[Any, ...], on_messages: OnMessages, on_exit: Callable[[int], None]
    ) -> None:
        self.send(wire.pack(setup))
        start_vital(partial(self._read, on_messages, on_exit), "reader")

    def discard(self) -> None:
        """In place of `attach`."""
        self.kill()
        self._read(lambda messages: 0, lambda code: None)

    def send(self, data: bytes) -> None:
        self._orders.put(data)

    def tell(self, message: tuple[Any, ...]) -> None:
        """This reaches it even while it runs a task."""
        self._control.put(wire.pack(message))

    def end_orders(self) -> None:
        self._orders.put(None)

    def add_tickets(self, count: int) -> None:
        os.write(self._ticket_slot, bytes(count))

    def take_tickets(self, most: int) -> int:
        with suppress(BlockingIOError):
            return len(os.read(self._tickets, most))
        return 0

    def kill(self) -> bool:
        """False if it had exited already."""
        if is_alive := self._child.poll() is None:
            system.kill_tree(self.pid)
        return is_alive

    def clear_up_if_dead(self) -> None:
        """A child of a task may be holding the pipe open, which would hide the death."""
        if self._child.poll() is not None:
            system.kill_group(self.pid)

    def megabytes(self) -> float:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.pid).memory_info().rss / 2**20
        return 0

    def _read(self, on_messages: OnMessages, on_exit: Callable[[int], None]) -> None:
        for messages in wire.read(self._replies):
            if rest := on_messages(messages):
                time.sleep(rest)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        system.kill_group(self.pid)
        self._child.kill()
        self.end_orders()
        self._control.put(None)
        on_exit(self._child.wait())
        system.close(self._replies, self._tickets, self._ticket_slot, self._lifeline)


class _Writer:
    """A full pipe holds up only this thread. None closes it."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.put = self._outgoing.put
        start_vital(self._write, "writer")

    def _write(self) -> None:
        with suppress(OSError):
            while data := self._outgoing.get():
                wire.write(self._pipe, data)
        system.close(self._pipe)
