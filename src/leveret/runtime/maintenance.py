"""Ending what has expired, and deleting what is of no more use. Each step is safe to repeat."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from leveret.core import revocation, transitions
from leveret.core.admission import Dropped
from leveret.core.records import EXPIRED, Hold, Lease, LockRecord, Logout, Revocation
from leveret.runtime import locks, workers

if TYPE_CHECKING:
    from leveret.stores.protocol import Store

_KEEP_DEAD_WORKERS = 3600.0
# An id may be revoked before the transaction that enqueues it commits.
_KEEP_REVOCATIONS_OF_IDS = 86400.0


def expire(store: Store, limit: int) -> list[Dropped]:
    if not (ids := store.overdue(limit)):
        return []
    updates = store.apply(dict.fromkeys(ids, transitions.expire))
    return [Dropped(update.task.id, EXPIRED) for update in updates]


def prune(store: Store, retention: Mapping[str, float], limit: int) -> int:
    """Returns the number of tasks deleted."""
    deleted = store.prune(retention, limit)
    if deleted < limit:
        now, records = store.now(), store.records
        records.remove(_spent_revocations(store, now)[:limit])
        records.remove([each for each in records.read(Hold) if each.until <= now])
        records.remove([each for each in records.read(Logout) if each.until <= now])
        workers.forget(store, _dead_workers(store, now))
        records.remove(
            [each for each in records.read(LockRecord) if not locks.is_held(store, each)]
        )
    return deleted


def _spent_revocations(store: Store, now: float) -> list[Revocation]:
    stored = store.records.read(Revocation)
    old = {
        task_id: each
        for each in stored
        if (task_id := revocation.id_of(each.target))
        and (each.created_at or 0) < now - _KEEP_REVOCATIONS_OF_IDS
    }
    for ending in store.endings(list(old)) if old else ():
        if not ending.status:
            del old[ending.id]
    return [*{*old.values(), *(each for each in stored if not revocation.applies(each, now))}]


def _dead_workers(store: Store, now: float) -> list[Lease]:
    leases = store.records.read(Lease)
    return [each for each in leases if each.heartbeat_at + each.lease < now - _KEEP_DEAD_WORKERS]
