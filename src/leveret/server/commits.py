"""Group commit: the enqueues that arrive during one write go together in the next."""

from __future__ import annotations

import asyncio
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from leveret.core.errors import StoreUnavailable
from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.runtime.engine import Engine
from leveret.runtime.enqueue import EnqueueRequest, send

_Answer = asyncio.Future[Exception | None]


class GroupCommit:
    """No request waits for company, and none is answered before its task is durable."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._waiting: list[tuple[NewTask, _Answer]] = []
        self._writer = ThreadPoolExecutor(1, "leveret-enqueue")

    async def enqueue(self, tasks: Sequence[NewTask], edges: Sequence[Edge] = ()) -> dict[str, str]:
        """As `Gateway.enqueue`, for tasks that have been stamped."""
        # A key or an edge can wait for someone's open transaction, which must not hold up the rest.
        # What wraps an enqueue needs its own request's context.
        if len(tasks) != 1 or edges or tasks[0].unique_key or self._engine.around_enqueue:
            return await run_in_threadpool(
                send, self._engine, EnqueueRequest(tasks, edges, is_stamped=True)
            )
        answer: _Answer = asyncio.get_running_loop().create_future()
        with self._lock:
            self._waiting.append((tasks[0], answer))
            if len(self._waiting) == 1:
                self._writer.submit(self._write_waiting)
        if error := await answer:
            raise error
        return {}

    def _write_waiting(self) -> None:
        with self._lock:
            entries, self._waiting = self._waiting, []
        errors = self._write([task for task, _ in entries])
        by_loop = defaultdict(list)  # Waking a loop is costly, so each is woken once.
        for (_, answer), error in zip(entries, errors, strict=True):
            by_loop[answer.get_loop()].append((answer, error))
        for loop, answers in by_loop.items():
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(_deliver, answers)

    def _write(self, tasks: Sequence[NewTask]) -> list[Exception | None]:
        try:
            send(self._engine, EnqueueRequest(tasks, is_stamped=True))
        except Exception as error:
            if len(tasks) == 1 or isinstance(error, StoreUnavailable):
                return [error] * len(tasks)
            # One of them was refused; the others are not to blame.
            return [self._write([task])[0] for task in tasks]
        return [None] * len(tasks)


def _deliver(answers: Sequence[tuple[_Answer, Exception | None]]) -> None:
    for answer, error in answers:
        if not answer.cancelled():
            answer.set_result(error)
