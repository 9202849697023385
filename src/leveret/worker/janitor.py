"""Maintenance. Every worker does it, in steps that are bounded and safe to repeat."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable

from leveret.core import outcomes
from leveret.core.settings import Settings
from leveret.runtime import maintenance, workers
from leveret.stores.protocol import Store
from leveret.worker.announcer import Announcer
from leveret.worker.heartbeat import Heartbeat

logger = logging.getLogger("leveret.worker")

_STEP = 1000
_WARN_EVERY = 300.0


class Janitor:
    def __init__(
        self, store: Store, settings: Settings, heartbeat: Heartbeat, announcer: Announcer
    ) -> None:
        self._store = store
        self._heartbeat = heartbeat
        self._announcer = announcer
        self._interval = min(settings.heartbeat_interval / 2, 1.0)
        self._has_swept = False

    def sweep(self) -> float:
        """Rescue the tasks of dead workers, and end those that have expired."""
        observed = self._heartbeat.observed()
        abandoned = workers.abandoned(self._store, observed)
        if abandoned and self._heartbeat.observed() < observed:
            abandoned = []  # The reading waited out an outage, in which nobody could renew.
        if not self._has_swept:
            abandoned += workers.orphaned(self._store)
        abandoned = abandoned[:_STEP]
        crashes = {
            claim: outcomes.after_crash(claim, f"its worker {claim.worker_id} stopped responding.")
            for claim in abandoned
        }
        rescued = self._store.settle(list(crashes.values())) if crashes else set()
        for claim, outcome in crashes.items():
            if claim.id in rescued:
                self._announcer.failed(claim, outcome)
        self._has_swept |= len(abandoned) < _STEP
        expired = maintenance.expire(self._store, _STEP)
        self._announcer.dropped(expired)
        return 0 if _STEP in (len(abandoned), len(expired)) else self._interval


class Pruner:
    """A server runs one too, since a store may have no worker.

    It takes its time over a backlog, but keeps pace with the count of outcomes that `written`
    gives.
    """

    def __init__(
        self, store: Store, settings: Settings, interval: float, written: Callable[[], int] = int
    ) -> None:
        self._store = store
        self._retention = settings.retention
        self._interval = interval
        self._written = written
        self._made_up_for = 0
        self._warn_at = 0.0

    def prune(self) -> float:
        began = time.monotonic()
        deleted = maintenance.prune(self._store, self._retention, _STEP)
        if deleted >= _STEP:
            self._made_up_for = min(self._made_up_for + deleted, self._written() + _STEP)
            return 0 if self._made_up_for < self._written() else 2 * (time.monotonic() - began)
        self._made_up_for = self._written()
        if began >= self._warn_at and (blocker := self._store.vacuum_blocker()):
            logger.warning("%s", blocker)
            self._warn_at = began + _WARN_EVERY
        return self._interval
