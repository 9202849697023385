"""Unique keys. An index lets one task hold each; the others become its duplicates."""

from __future__ import annotations

from collections.abc import Iterable

from pymongo import UpdateOne

from leveret.core.records import RUNNING, SCHEDULED
from leveret.stores.mongodb.database import Collections, Document, among, chunks, write_unless_taken
from leveret.stores.mongodb.documents import (
    DUE,
    DUPLICATE,
    IS_SET,
    KEY_HELD,
    NOT_SET,
    REMOVE,
    STAGED,
    literal,
)

_REPLACED = ("args", "kwargs", "extras", "scheduled_at", "expires_at")
_REPLACED_KEYS = ("concurrency_key", "concurrency", "rate_key", "rate_starts", "rate_window")


def holding(keys: Iterable[str]) -> Document:
    return {"unique_key": among(keys), "key_slot": KEY_HELD}


def yield_to_holder(db: Collections, duplicate: Document) -> str | None:
    """The id of the task that it repeats, debounced if need be. None if the key is free by now."""
    holder = holding([duplicate["unique_key"]])
    found = None
    if duplicate.get("debounced"):
        changes = {name: literal(duplicate.get(name)) for name in (*_REPLACED, *_REPLACED_KEYS)}
        changes["stage"] = {"$cond": [{"$in": ["$stage", DUE]}, SCHEDULED, "$stage"]}
        changes["parked"] = REMOVE
        found = db.tasks.find_one_and_update(
            holder | {"stage": {"$ne": RUNNING}}, [{"$set": changes}], ["_id"], hint="unique"
        )
    if found is None:
        # A debounced task yields without a trace only to a run that won't give its key up.
        only = {"stage": RUNNING} if duplicate.get("debounced") else {}
        found = db.tasks.find_one(holder | only, ["_id"], hint="unique")
    return str(found["_id"]) if found else None


def take_keys(db: Collections, batch_id: object) -> None:
    """Give each staged task of a batch its key, or mark it as a duplicate."""
    undecided = {"batch": batch_id, "stage": STAGED, "unique_key": IS_SET, "key_slot": NOT_SET}
    while tasks := list(db.tasks.find(undecided, hint="batch")):
        tasks.sort(key=lambda task: task["position"])
        take = {"$set": {"key_slot": KEY_HELD}}
        requests = [UpdateOne(undecided | {"_id": t["_id"]}, take, hint="_id_") for t in tasks]
        refused: dict[str, list[Document]] = {}
        for position in sorted(write_unless_taken(db.unflushed(db.tasks), requests)):
            refused.setdefault(tasks[position]["unique_key"], []).append(tasks[position])
        for namesakes in refused.values():
            debounced = [task for task in namesakes if task.get("debounced")]
            if holder_id := yield_to_holder(db, (debounced or namesakes)[-1]):
                for part in chunks(task["_id"] for task in namesakes):
                    db.unflushed(db.tasks).update_many(
                        undecided | {"_id": among(part)},
                        {"$set": {"stage": DUPLICATE, "duplicate_of": holder_id}},
                        hint="_id_",
                    )
