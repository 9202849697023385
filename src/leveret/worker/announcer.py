"""Signals for what happens outside a task's own process. A slow receiver holds up no task."""

from __future__ import annotations

import logging
import queue
import threading
from collections.abc import Sequence

from leveret.app.engine import Engine
from leveret.app.hooks import finish, run_apart
from leveret.app.running import onlooker
from leveret.core.admission import Dropped, dropped_error
from leveret.core.errors import StoreError
from leveret.core.records import EXPIRED, Claim
from leveret.signals import SIGNAL_EXPIRED, SIGNAL_REVOKED

logger = logging.getLogger("leveret.worker")


class Announcer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._news: queue.SimpleQueue[tuple[str, Claim | str] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="announcer", daemon=True)
        self._thread.start()

    def announce(self, signals: Sequence[str], task: Claim | str) -> None:
        for signal in signals:
            if signal in self._engine.hooks.receivers:
                self._news.put((signal, task))

    def dropped(self, tasks: Sequence[Dropped]) -> None:
        for task_id, status in tasks:
            logger.info("%s", dropped_error(status), extra={"task_id": task_id})
            self.announce([SIGNAL_EXPIRED if status == EXPIRED else SIGNAL_REVOKED], task_id)

    def close(self, timeout: float) -> None:
        self._news.put(None)
        self._thread.join(timeout)

    def _run(self) -> None:
        engine = self._engine
        while news := self._news.get():
            signal, task = news
            try:
                found = engine.store.fetch([task]) if isinstance(task, str) else [task]
            except StoreError as error:
                logger.warning("The %s signal was not sent: %s", signal, error)
                continue
            if found and (seen := onlooker(engine, found[0])):
                finish(engine.hooks.emit(run_apart, signal, seen))
