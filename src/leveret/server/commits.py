"""Group commit: the enqueues that arrive during one write go together in the next."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from starlette.concurrency import run_in_threadpool

from leveret.core.errors import StoreUnavailable
from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.stores.protocol import Gateway

_Entry = tuple[NewTask, Future[dict[str, str]]]


class GroupCommit:
    """No request waits for company, and none is answered before its task is durable."""

    def __init__(self, store: Gateway) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: list[_Entry] = []
        self._writer = ThreadPoolExecutor(1, "leveret-enqueue")

    async def enqueue(self, tasks: Sequence[NewTask], edges: Sequence[Edge] = ()) -> dict[str, str]:
        """As `Gateway.enqueue`."""
        # A key or an edge can wait for someone's open transaction, which must not hold up the rest.
        if len(tasks) != 1 or edges or tasks[0].unique_key:
            return await run_in_threadpool(self._store.enqueue, tasks, edges)
        written: Future[dict[str, str]] = Future()
        with self._lock:
            self._waiting.append((tasks[0], written))
            if len(self._waiting) == 1:
                self._writer.submit(self._write_waiting)
        return await asyncio.wrap_future(written)

    def _write_waiting(self) -> None:
        with self._lock:
            entries, self._waiting = self._waiting, []
        self._write([entry for entry in entries if entry[1].set_running_or_notify_cancel()])

    def _write(self, entries: Sequence[_Entry]) -> None:
        try:
            self._store.enqueue([task for task, _ in entries])
        except Exception as error:
            for entry in entries:
                if len(entries) == 1 or isinstance(error, StoreUnavailable):
                    entry[1].set_exception(error)
                else:  # One of them was refused; the others are not to blame.
                    self._write([entry])
        else:
            for _, written in entries:
                written.set_result({})
