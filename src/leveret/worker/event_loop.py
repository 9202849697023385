"""An executor's event loop. It lasts as long as the process, so tasks can share clients."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from leveret.runtime.context import RunningTask, current
from leveret.worker.threads import start_vital

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

# Threads are made on demand. With asyncio's six for two cores, steps would wait for each other.
_MOST_THREADS = 256


class EventLoop:
    """It belongs to the main thread, and is made on first use. While that thread is in a `def`
    task, another keeps background coroutines going."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._owner = threading.get_ident()
        self._borrower: threading.Thread | None = None
        self._threads = _Threads()

    def get(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            import asyncio

            self._loop = asyncio.new_event_loop()
            self._loop.set_default_executor(self._threads)
        return self._loop

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        import asyncio

        coroutine = _as_the_current_tasks(coroutine)
        if threading.get_ident() != self._owner:
            return asyncio.run_coroutine_threadsafe(coroutine, self.get()).result()
        was_lent = self.reclaim()
        try:
            return self.get().run_until_complete(coroutine)
        finally:
            if was_lent:
                self.lend()

    def read(self, descriptor: int, size: int) -> bytes:
        """`os.read`, with the loop running meanwhile."""
        if (loop := self._loop) and threading.get_ident() == self._owner:
            if sys.platform == "win32":  # Its loop can't watch a pipe.
                self.lend()
            else:
                self.reclaim()
                readable = sys.modules["asyncio"].Event()
                loop.add_reader(descriptor, readable.set)
                loop.run_until_complete(readable.wait())
                loop.remove_reader(descriptor)
        return os.read(descriptor, size)

    def lend(self) -> None:
        if self._loop and not self._borrower and sys.modules["asyncio"].all_tasks(self._loop):
            self._borrower = start_vital(self._loop.run_forever, "event loop")

    def reclaim(self) -> bool:
        """Returns whether it was lent."""
        borrower, self._borrower = self._borrower, None
        if borrower:
            self.get().call_soon_threadsafe(self.get().stop)
            borrower.join()
        return borrower is not None

    def threads_of(self, task: RunningTask) -> list[Future[Any]]:
        """What it has handed to `asyncio.to_thread`, which a cancel does not end."""
        return [future for future, owner in self._threads.busy.copy().items() if owner is task]


class _Threads(ThreadPoolExecutor):
    def __init__(self) -> None:
        super().__init__(_MOST_THREADS, "asyncio")
        self.busy: dict[Future[Any], RunningTask | None] = {}

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future = super().submit(fn, *args, **kwargs)
        self.busy[future] = current.get()
        future.add_done_callback(self.busy.pop)
        return future


async def _as_the_current_tasks(coroutine: Coroutine[Any, Any, T]) -> T:
    """So that a stop cancels it, also when a `def` task is waiting for it."""
    if (task := current.get()) is None:
        return await coroutine
    task._coroutine = sys.modules["asyncio"].current_task()
    try:
        return await coroutine
    finally:
        task._coroutine = None
