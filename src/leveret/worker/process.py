"""An executor's process and its pipes. Its threads only move bytes."""

from __future__ import annotations

import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from leveret.worker import system, wire

# Given a read's messages, returns how long to rest before the next read.
OnMessages = Callable[[list[Any]], float]


class Process:
    def __init__(
        self, setup: tuple[Any, ...], on_messages: OnMessages, on_exit: Callable[[int], None]
    ) -> None:
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        (orders, self._orders), (self._replies, replies) = os.pipe(), os.pipe()
        (self._tickets, self._ticket_slot), (lifeline, self._lifeline) = os.pipe(), os.pipe()
        os.set_blocking(self._tickets, False)
        theirs = [orders, replies, self._tickets, lifeline]
        self._child = system.start_python(["-m", "leveret.worker.executor"], theirs)
        self.pid = self._child.pid
        for pipe in (orders, replies, lifeline):
            os.close(pipe)
        self.send(wire.pack((*setup, list(map(str, sys.path)))))
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=[on_messages, on_exit], daemon=True).start()

    def send(self, data: bytes) -> None:
        self._outgoing.put(data)

    def end_orders(self) -> None:
        self._outgoing.put(None)

    def add_tickets(self, count: int) -> None:
        os.write(self._ticket_slot, bytes(count))

    def take_tickets(self, most: int) -> int:
        with suppress(BlockingIOError):
            return len(os.read(self._tickets, most))
        return 0

    def kill(self) -> bool:
        """False if it had exited already."""
        if is_alive := self._child.returncode is None:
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

    def _write(self) -> None:
        with suppress(OSError):
            while data := self._outgoing.get():
                wire.write(self._orders, data)
        os.close(self._orders)

    def _read(self, on_messages: OnMessages, on_exit: Callable[[int], None]) -> None:
        for messages in wire.read(self._replies):
            if rest := on_messages(messages):
                time.sleep(rest)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        system.kill_group(self.pid)
        self._child.kill()
        self.end_orders()
        on_exit(self._child.wait())
        for pipe in (self._replies, self._tickets, self._ticket_slot, self._lifeline):
            os.close(pipe)
