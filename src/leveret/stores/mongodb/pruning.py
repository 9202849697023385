"""Deletes ended tasks, with the edges to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

from bson import ObjectId

from leveret.core.records import ENDINGS
from leveret.stores.mongodb import arrivals, edges
from leveret.stores.mongodb.database import Collections, among, chunks, ids_of
from leveret.stores.mongodb.documents import DELETED, NOT_SET

_A_WHILE = 600.0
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
        _delete_steps(db, ids)
    _sweep(db)
    # A value is stored a moment before the edges that name it.
    for value in list(db.values.find({"created_at": {"$lt": now - _A_WHILE}}, ["parent_id"])):
        named = {"parent_id": value["parent_id"], "shared": value["_id"]}
        if not db.edges.find_one(named, ["_id"], hint="parent"):
            db.values.delete_one({"_id": value["_id"]})
    db.limits.delete_many({"idle_at": {"$lte": now}})
    return deleted


def delete(db: Collections, ids: Sequence[str]) -> list[str]:
    """Those that have ended."""
    edges.follow_up(db, for_all=True)
    deleted: list[str] = []
    stamp = {"stamp": ObjectId()}
    for part in chunks(dict.fromkeys(ids)):
        these = {"_id": among(part)}
        doomed = ids_of(db.tasks.find(these | _DELETABLE, ["_id"], hint="_id_"))
        db.tasks.update_many(these | _DELETABLE, {"$set": {"stage": DELETED} | stamp}, hint="_id_")
        spared = db.tasks.find(these | {"stamp": {"$ne": stamp["stamp"]}}, ["_id"], hint="_id_")
        deleted += set(doomed).difference(ids_of(spared))
    _delete_steps(db, deleted)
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


def _delete_steps(db: Collections, ids: Sequence[str]) -> None:
    """Delete the checkpoints and events of those among these tasks that are gone."""
    for collection, part in product([db.steps, db.events], chunks(ids)):
        if owners := collection.distinct("task_id", {"task_id": among(part)}):
            spared = db.tasks.distinct("_id", {"_id": among(owners), "stage": {"$ne": DELETED}})
            collection.delete_many({"task_id": among(set(owners).difference(spared))})


def _sweep(db: Collections) -> None:
    marked = {"ended": True, "stage": DELETED}
    for ids in chunks(ids_of(db.tasks.find(marked, ["_id"], hint="history"))):
        db.unflushed(db.edges).delete_many({"child_id": among(ids)}, hint="child")
        db.tasks.delete_many({"_id": among(ids)} | marked, hint="_id_")
