"""Looks for ripe batches when items may have come, and when one's wait is over."""

from __future__ import annotations

import threading
import time

from leveret.core.records import WORK, Hint
from leveret.runtime import batching
from leveret.runtime.engine import Engine

# A look reads every waiting item, so behind a backlog they are spaced out.
_REST_FACTOR, _CHEAP = 4, 0.003


class Gatherer:
    def __init__(self, engine: Engine, poll_interval: float) -> None:
        self._engine = engine
        self._poll_interval = poll_interval
        self._hinted = threading.Event()

    def hear(self, hints: set[Hint]) -> None:
        if WORK in hints:
            self._hinted.set()

    def step(self) -> float:
        was_hinted, began = self._hinted.is_set(), time.monotonic()
        self._hinted.clear()
        next_in = batching.ripen(self._engine.store, self._engine.catalog)
        ended = time.monotonic()
        # Hints may be merged, so each is followed by one more look.
        self._hinted.wait(min(next_in, 0.05 if was_hinted else self._poll_interval))
        rest = _REST_FACTOR * (ended - began - _CHEAP) - (time.monotonic() - ended)
        return max(rest, 0) if next_in > 0 else 0
