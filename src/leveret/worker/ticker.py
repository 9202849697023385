"""Runs the scheduler when a tick is due, or when a schedule may have changed."""

from __future__ import annotations

import threading
import time

from leveret.core.records import WORK, Hint
from leveret.runtime.engine import Engine
from leveret.runtime.scheduler import Scheduler

# A new schedule gives the same hint as a new task, which must not wait for this look.
_AFTER_A_HINT = 0.15
_POLL_AT_MOST_EVERY = 1.0
_LONGEST_CATCH_UP = 60.0


class Ticker:
    def __init__(self, engine: Engine, poll_interval: float) -> None:
        self._scheduler = Scheduler(engine)
        self._poll_interval = max(poll_interval, _POLL_AT_MOST_EVERY)
        self._hinted = threading.Event()
        self._look_at = 0.0

    def hear(self, hints: set[Hint]) -> None:
        if WORK in hints and not self._hinted.is_set():
            self._hinted.set()

    def catch_up(self) -> None:
        """Enqueue what is due now, and return."""
        began, next_at = self._scheduler.tick()
        now = began
        while next_at <= now < began + _LONGEST_CATCH_UP:
            now, next_at = self._scheduler.tick()

    def step(self) -> float:
        if (left := self._look_at - time.monotonic()) > 0:
            if self._hinted.wait(left):
                left, self._look_at = self._look_at - time.monotonic(), 0.0
                return max(min(left, _AFTER_A_HINT), 0)
            return 0
        self._hinted.clear()
        now, next_at = self._scheduler.tick()
        self._look_at = time.monotonic() + min(next_at - now, self._poll_interval)
        return 0
