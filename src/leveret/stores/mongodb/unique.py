"""Unique keys. An index lets one task hold each; the others become its duplicates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from pymongo import UpdateOne

from leveret.core.transitions import debounce
from leveret.stores.mongodb import transitions
from leveret.stores.mongodb.database import Collections, Document, among, chunks, write_unless_taken
from leveret.stores.mongodb.documents import DUPLICATE, IS_SET, KEY_HELD, NOT_SET, STAGED, to_call


def holding(keys: Iterable[str]) -> Document:
    return {"unique_key": among(keys), "key_slot": KEY_HELD}


def meet_holders(db: Collections, calls: Sequence[Document]) -> dict[str, str]:
    """The holder of each call's key, debounced if need be. A key may be free again by now."""
    latest = {call["unique_key"]: call for call in calls if call.get("debounced")}
    found = [
        holder
        for keys in chunks({call["unique_key"] for call in calls})
        for holder in db.tasks.find(holding(keys), transitions.FIELDS, hint="unique")
    ]
    replaced = [each for each in found if each.get("debounced") and each["unique_key"] in latest]
    steps = {
        each["_id"]: partial(debounce, call=to_call(latest[each["unique_key"]]))
        for each in replaced
    }
    gone = steps.keys() - {u.task.id for u in transitions.apply_to(db, replaced, steps, db.tasks)}
    return {each["unique_key"]: each["_id"] for each in found if each["_id"] not in gone}


def take_keys(db: Collections, batch_id: object) -> None:
    """Give each staged task of a batch its key, or mark it as a duplicate."""
    undecided = {"batch": batch_id, "stage": STAGED, "unique_key": IS_SET, "key_slot": NOT_SET}
    while tasks := list(db.tasks.find(undecided, hint="batch")):
        tasks.sort(key=lambda task: task["position"])
        take = {"$set": {"key_slot": KEY_HELD}}
        requests = [UpdateOne(undecided | {"_id": t["_id"]}, take, hint="_id_") for t in tasks]
        positions = write_unless_taken(db.unflushed(db.tasks), requests).refused
        refused = [tasks[position] for position in sorted(positions)]
        holders = meet_holders(db, refused)
        repeats = [
            UpdateOne(
                undecided | {"_id": task["_id"]},
                {"$set": {"stage": DUPLICATE, "duplicate_of": holders[task["unique_key"]]}},
                hint="_id_",
            )
            for task in refused
            if task["unique_key"] in holders
        ]
        if repeats:
            db.unflushed(db.tasks).bulk_write(repeats, ordered=False)
