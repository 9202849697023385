"""One key of a concurrency or rate limit, and how much room it has."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

# Room for the moment between a worker's last look at the clock and the task's first line.
_START_SLACK = 0.01
_ENTRIES_PER_WINDOW = 200


def start_allowance(window: int, start_within: float) -> float:
    """How soon after asking for it a worker must start a rate-limited task, or hand it back.

    A start is counted as if it came at the end of this time, so however long the hand-over takes,
    no window sees more starts than the limit.
    """
    return max(start_within, min(window * 0.02, 30.0))


@dataclass
class LimitState:
    key: str
    capacity: int  # of the task last seen at this key
    running: int = 0  # for a concurrency key: the claims that carry it
    # For a rate key: [when these starts leave the window, how many], oldest first.
    starts: list[list[float]] = field(default_factory=list)
    held_until: float | None = None  # see `records.Hold`

    def forget_before(self, now: float) -> None:
        self.starts = [entry for entry in self.starts if entry[0] > now]

    def room(self) -> int:
        if self.held_until:
            return 0
        return self.capacity - self.running - int(sum(count for _, count in self.starts))

    def is_full(self) -> bool:
        return self.room() <= 0

    def count_start(self, now: float, window: int, start_within: float | None) -> None:
        leaves_at = now + window
        if start_within is not None:
            # Rounding up merges entries, which keeps the log short whatever the limit.
            grain = window / _ENTRIES_PER_WINDOW
            leaves_at += start_allowance(window, start_within) + _START_SLACK
            leaves_at = math.ceil(leaves_at / grain) * grain
        if self.starts and self.starts[-1][0] >= leaves_at:
            self.starts[-1][1] += 1
        else:
            self.starts.append([leaves_at, 1])

    def refund_start(self, now: float) -> None:
        """The oldest goes, which errs on the safe side whichever start it was."""
        self.forget_before(now)
        if self.starts:
            self.starts[0][1] -= 1
            self.starts = [entry for entry in self.starts if entry[1]]

    def opens_at(self, now: float) -> float | None:
        """When there is room again; None if that takes a running task to end."""
        if self.held_until:
            return self.held_until
        if not self.is_full():
            return now
        return self.starts[0][0] if self.starts else None

    def idle_at(self, now: float) -> float:
        """When the key has nothing left to remember."""
        return self.starts[-1][0] if self.starts else now
