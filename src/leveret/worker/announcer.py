"""Signals for what happens outside a task's own process. A slow receiver holds up no task."""

from __future__ import annotations

import logging
import queue
from collections.abc import Callable, Sequence
from functools import partial

from leveret.core.admission import Dropped, dropped_error
from leveret.core.errors import StoreError
from leveret.core.records import Claim
from leveret.runtime.context import snapshot
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import finish, run_apart
from leveret.runtime.signals import announce_dropped
from leveret.worker.threads import start_vital

logger = logging.getLogger("leveret.worker")


class Announcer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._news: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = start_vital(self._run, "announcer")

    def announce(self, signals: Sequence[str], claim: Claim) -> None:
        for signal in signals:
            if signal in self._engine.hooks.receivers:
                self._news.put(partial(self._emit, signal, claim))

    def dropped(self, tasks: Sequence[Dropped]) -> None:
        for task_id, status in tasks:
            logger.info("%s", dropped_error(status), extra={"task_id": task_id})
        if tasks:
            self._news.put(partial(announce_dropped, self._engine, tasks, run_apart))

    def close(self, timeout: float) -> None:
        self._news.put(None)
        self._thread.join(timeout)

    def _emit(self, signal: str, claim: Claim) -> None:
        finish(self._engine.hooks.emit(run_apart, signal, snapshot(self._engine, claim)))

    def _run(self) -> None:
        while tell := self._news.get():
            try:
                tell()
            except StoreError as error:
                logger.warning("A signal was not sent: %s", error)
