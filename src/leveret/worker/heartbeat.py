"""Renews the worker's lease, and knows for how long the store has been within reach."""

from __future__ import annotations

import math
import time

from leveret.core.records import WorkerRecord
from leveret.stores.protocol import Store
from leveret.worker.outages import Outages

# Another's lease lapses after two beats of silence, so every outage that long must be noticed.
_LATE = 1.5


class Heartbeat:
    def __init__(
        self, store: Store, record: WorkerRecord, interval: float, outages: Outages
    ) -> None:
        self._store = store
        self._record = record
        self._interval = interval
        self._outages = outages
        self._began = time.monotonic()
        self._renewed_from = -math.inf  # when the last beat that landed was sent
        self._answered_at = math.inf
        self._unbroken_since = -math.inf

    def beat(self) -> float:
        sent = time.monotonic()
        try:
            self._store.heartbeat(self._record)
        except Exception:
            self._answered_at = -math.inf
            raise
        now = time.monotonic()
        if now - self._answered_at > _LATE * self._interval:
            self._unbroken_since = now
        self._renewed_from, self._answered_at = sent, now
        self._outages.succeeded()
        return max(sent + self._interval - now, 0)

    def leave(self) -> None:
        self._store.heartbeat(self._record._replace(lease=0))

    @property
    def has_lapsed(self) -> bool:
        """Whether others may take this worker for dead, or will in a moment."""
        return time.monotonic() - self._renewed_from > self._record.lease - self._interval / 10

    def observed(self) -> float:
        """For how long other workers have had the chance to renew their leases."""
        now = time.monotonic()
        is_new = now - self._began < self._interval
        if is_new or now - self._answered_at > _LATE * self._interval:
            return 0
        return min(now - self._unbroken_since, self._store.uptime())
