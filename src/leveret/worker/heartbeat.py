"""Renews the worker's lease, and knows for how long the store has been within reach."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

from leveret.core.errors import StoreError
from leveret.core.records import WorkerRecord
from leveret.runtime.workers import Presence
from leveret.stores.protocol import Store
from leveret.worker.outages import CLAIMING, RETRY_IN, SETTLING, Outages

logger = logging.getLogger("leveret.worker")

# Another's lease lapses after two beats of silence, so every outage that long must be noticed.
_LATE = 1.5


class Heartbeat:
    def __init__(
        self,
        store: Store,
        record: WorkerRecord,
        interval: float,
        outages: Outages,
        is_busy: Callable[[], bool],
        start_problem: Callable[[], str | None],
    ) -> None:
        self._store = store
        self._record = record
        self._presence = Presence(store, record)
        self._interval = interval
        self._outages = outages
        self._is_busy = is_busy
        self._start_problem = start_problem
        self.problem: str | None = None  # why the lease is not being renewed
        self._began = time.monotonic()
        self._renewed_from = -math.inf  # when the last beat that landed was sent
        self._answered_at = math.inf
        self._unbroken_since = -math.inf

    def beat(self) -> float:
        self._review_health()
        with suppress(StoreError):  # The next beat tries again.
            self._presence.report(self.problem or self._start_problem())
        if self.problem:
            return RETRY_IN
        sent = time.monotonic()
        try:
            self._presence.renew(self._record.lease)
        except Exception:
            self._answered_at, self._unbroken_since = -math.inf, math.inf
            raise
        now = time.monotonic()
        if now - self._answered_at > _LATE * self._interval:
            self._unbroken_since = now
        self._renewed_from, self._answered_at = sent, now
        return max(sent + self._interval - now, 0)

    def _review_health(self) -> None:
        # Tasks that are running need the lease, and lose nothing while claims fail.
        vital = [SETTLING] if self._is_busy() else [SETTLING, CLAIMING]
        problem = next(filter(None, map(self._problem_with, vital)), None)
        if problem and not self.problem:
            logger.error("%s It gives up its lease, so that others take over.", problem)
        elif self.problem and not problem:
            logger.info("This worker is healthy again.")
        self.problem = problem

    def _problem_with(self, activity: str) -> str | None:
        """A failure that has lasted for a lease, and that no outage of the store explains."""
        outage = self._outages.of(activity)
        if outage is None:
            return None
        lasted = time.monotonic() - max(outage.since, self._unbroken_since)
        if lasted < self._record.lease:
            return None
        return f"This worker can't {activity}: {outage.error}"

    def leave(self) -> None:
        with suppress(StoreError):
            self._presence.renew(0)

    @property
    def lapses_in(self) -> float:
        """Seconds until a moment before others may take this worker for dead."""
        return self._renewed_from + self._record.lease - self._interval / 10 - time.monotonic()

    @property
    def has_lapsed(self) -> bool:
        return self.lapses_in < 0

    def observed(self) -> float:
        """For how long other workers have had the chance to renew their leases."""
        now = time.monotonic()
        is_new = now - self._began < self._interval
        if is_new or now - self._answered_at > _LATE * self._interval:
            return 0
        return min(now - self._unbroken_since, self._store.uptime())
