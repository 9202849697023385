"""Deletes ended tasks, and whatever else is of no more use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from leveret.core import revocation
from leveret.core.records import ENDINGS
from leveret.stores.mongodb import arrivals, edges, transitions, workers
from leveret.stores.mongodb.database import Collections, among, chunks, ids_of
from leveret.stores.mongodb.documents import DELETED, NOT_SET

_FORGET_WORKERS_AFTER = 86400.0
# Its children have what they need of it.
_DELETABLE = {"stage": among(ENDINGS), "$or": [{"awaited": NOT_SET}, {"news": NOT_SET}]}


def prune(db: Collections, retention: Mapping[str, float], limit: int) -> int:
    now = db.clock.read()
    arrivals.finish_steps(db, now)
    deleted = 0
    for status, seconds in retention.items():
        old = {"ended": True, "stage": status, "completed_at": {"$lte": now - seconds}}
        ids = ids_of(db.tasks.find(old, ["_id"], hint="history", limit=limit))
        deleted += _delete_quickly(db, ids, old)
    _sweep(db)
    db.limits.delete_many({"idle_at": {"$lte": now}})
    db.workers.delete_many({"alive_until": {"$lt": now - _FORGET_WORKERS_AFTER}})
    for lock in list(db.locks.find(limit=limit)):
        if not workers.lock_holds(db, lock, now):
            db.locks.delete_one(lock)
    _prune_revocations(db, now, limit)
    return deleted


def delete(db: Collections, ids: Sequence[str]) -> list[str]:
    """Those that have ended."""
    edges.follow_up(db)
    deleted = transitions.change(db, list(dict.fromkeys(ids)), _DELETABLE, {"stage": DELETED})
    _sweep(db)
    return deleted


def _delete_quickly(db: Collections, ids: Sequence[str], old: Mapping[str, object]) -> int:
    """One write for a task without edges. Any other is marked first, for `_sweep`."""
    count = 0
    for part in chunks(ids):
        these = {"_id": among(part)} | _DELETABLE | dict(old)
        gone = db.tasks.delete_many(these | {"has_parents": NOT_SET}, hint="_id_").deleted_count
        if gone < len(part):
            marked = db.tasks.update_many(these, {"$set": {"stage": DELETED}}, hint="_id_")
            gone += marked.matched_count
        count += gone
    return count


def _sweep(db: Collections) -> None:
    marked = {"ended": True, "stage": DELETED}
    for ids in chunks(ids_of(db.tasks.find(marked, ["_id"], hint="history"))):
        db.unflushed(db.edges).delete_many({"child_id": among(ids)}, hint="child")
        db.tasks.delete_many({"_id": among(ids)} | marked, hint="_id_")


def _prune_revocations(db: Collections, now: float, limit: int) -> None:
    db.revocations.delete_many({"until": {"$lte": now}})
    prefix = revocation.id_target("")
    task_id = {"$substrCP": ["$aim", len(prefix), 36]}
    task = {"from": db.tasks.name, "localField": "task_id", "foreignField": "_id", "as": "task"}
    orphans = db.revocations.aggregate(
        [
            {"$match": {"aim": {"$regex": f"^{prefix}"}}},
            {"$project": {"aim": 1, "task_id": task_id}},
            {"$lookup": task | {"pipeline": [{"$project": {"_id": 1}}]}},
            {"$match": {"task": []}},
            {"$limit": limit},
        ]
    )
    if aims := [each["aim"] for each in orphans]:
        db.revocations.delete_many({"aim": among(aims)})
