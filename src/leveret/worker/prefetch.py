"""How far to claim ahead: as much as recent runs say will start within about 50 ms.

With a distant database, that grows by the time which the next claim will take.
"""

from __future__ import annotations

import math
from collections.abc import Callable

MOST_AHEAD = 2000
_MOST_IN_TURN = 800  # A key that arrives waits behind all that has been claimed.
_HORIZON, _LONGEST_HORIZON = 0.05, 0.25
_OVERHEAD = 10e-6  # of a task, beyond its own run time
MOST_CHARACTERS = 8_000_000
_MEMORY = 0.1  # seconds after which a finished task counts for little
_GROWTH = 4


class Prefetch:
    def __init__(self, concurrency: int, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._concurrency = concurrency
        self._mean_seconds = _HORIZON
        self._mean_size = 1.0
        self._recent = self._claim_seconds = 0.0
        self._most = MOST_AHEAD
        self.last_finish = 0.0

    def finished(self, count: int, seconds: float, size: int) -> None:
        """`seconds` is the sum of their run times, and `size` that of one's job."""
        now = self._clock()
        self._recent = self._recently(now) + count
        self.last_finish = now
        weight = max(count / self._recent, 0.02)
        self._mean_seconds += weight * (seconds / count - self._mean_seconds)
        self._mean_size += weight * (size - self._mean_size)

    def claimed(self, seconds: float, *, in_turn: bool) -> None:
        self._most = _MOST_IN_TURN if in_turn else MOST_AHEAD
        self._claim_seconds += 0.3 * (seconds - self._claim_seconds)

    def reset(self) -> None:
        self._recent = 0.0

    @property
    def per_slot(self) -> int:
        """How many tasks one slot gets through within the horizon."""
        return min(int(_HORIZON / (self._mean_seconds + _OVERHEAD)), MOST_AHEAD)

    @property
    def ahead(self) -> int:
        horizon = min(_HORIZON + 2 * self._claim_seconds, _LONGEST_HORIZON)
        by_time = self._concurrency * horizon / (self._mean_seconds + _OVERHEAD)
        # It grows only while tasks keep finishing, so a worker that was idle hoards nothing.
        by_pace = _GROWTH * max(self._recently(self._clock()) - 1, 0)
        return int(min(by_time, by_pace, MOST_CHARACTERS / self._mean_size, self._most))

    def _recently(self, now: float) -> float:
        return self._recent * math.exp((self.last_finish - now) / _MEMORY)
