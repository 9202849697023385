"""Named locks, as records in the store."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leveret.core.records import LockRecord

if TYPE_CHECKING:
    from leveret.stores.protocol import Store


def acquire(store: Store, lock: LockRecord) -> bool:
    """Take a lock that is free or whose holder is gone, or renew one's own."""
    while not store.records.swap(None, lock):
        for stored in store.records.read(LockRecord, [lock.name]):
            if stored.holder_id != lock.holder_id and is_held(store, stored):
                return False
            if store.records.swap(stored, lock):
                return True
    return True


def release(store: Store, name: str, holder_id: str | None) -> bool:
    """Free the lock if this holder has it; whoever has it, given None."""
    while True:
        found = store.records.read(LockRecord, [name])
        if not found or holder_id not in (None, found[0].holder_id):
            return False
        if store.records.remove(found):
            return True


def is_locked(store: Store, name: str) -> bool:
    return any(is_held(store, lock) for lock in store.records.read(LockRecord, [name]))


def is_held(store: Store, lock: LockRecord) -> bool:
    if lock.task_id:
        return any(claim.token == lock.token for claim in store.held("id", [lock.task_id]))
    return lock.expires_at is not None and lock.expires_at > store.now()
