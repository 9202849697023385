"""All or nothing for several tasks, without a transaction.

The tasks are inserted as STAGED, which nobody sees. One write to the batch's own document then
commits them, and `finish` puts them in the queue. If the writer dies, `recover` finishes a batch
that was committed and discards one that was not.
"""

from __future__ import annotations

from collections.abc import Sequence

from bson import ObjectId
from pymongo import DeleteMany, UpdateMany
from pymongo.errors import ConnectionFailure

from leveret.core.errors import StoreUnavailable
from leveret.core.records import ScheduleRecord
from leveret.stores.mongodb import edges, records, unique
from leveret.stores.mongodb.database import Collections, Document, among, chunks
from leveret.stores.mongodb.documents import DUPLICATE, REMOVE, STAGED, entering

_OPEN = "open"
_PROPOSED = "proposed"  # committed if it wins its schedule's watermark
COMMITTED = "committed"
_ABORTED = "aborted"
_FINISHED = "finished"

# How long a batch is left to its writer, in seconds.
TO_STAGE = 600.0
TO_FINISH = 5.0


def staged(documents: Sequence[Document], batch_id: ObjectId) -> list[Document]:
    return [
        document | {"stage": STAGED, "batch": batch_id, "position": position}
        for position, document in enumerate(documents)
    ]


def write(
    db: Collections,
    tasks: Sequence[Document],
    links: Sequence[Document] = (),
    parents: Sequence[str] = (),
    schedule: tuple[ScheduleRecord | None, ScheduleRecord] | None = None,
) -> dict[str, str] | None:
    """Returns the duplicates; None if the `schedule`, old and new, could not be swapped."""
    batch: Document = {"_id": ObjectId(), "state": _OPEN, "parents": parents}
    batch["help_at"] = db.clock.now() + TO_STAGE
    if schedule:
        old, new = schedule
        batch |= {"schedule": new._asdict(), "expected": old and old.watermark}
    db.unflushed(db.batches).insert_one(batch)
    try:
        db.tasks.insert_many(staged(tasks, batch["_id"]))
        if links:
            db.edges.insert_many([link | {"batch": batch["_id"]} for link in links])
    except ConnectionFailure:
        raise  # Cleaning up would only wait for the same server again.
    except Exception:
        _discard(db, batch)
        raise
    batch["state"] = _PROPOSED if schedule else COMMITTED
    if not _change(db, batch, _OPEN, batch["state"], TO_FINISH):
        _discard(db, batch)
        raise StoreUnavailable("The enqueue took too long, and nothing was stored. Try again.")
    duplicates = _finish(db, batch) if _is_committed(db, batch) else None
    _discard(db, batch)
    return duplicates


def overdue(now: float) -> Document:
    """The batches whose writers are late, or were in a transaction."""
    return {"help_at": {"$lte": now}}


def recover(db: Collections, now: float) -> None:
    for batch in list(db.batches.find(overdue(now))):
        if batch["state"] == _OPEN:
            if _change(db, batch, _OPEN, _ABORTED, 0):
                _discard(db, batch)
        elif batch["state"] in (_ABORTED, _FINISHED) or not _is_committed(db, batch):
            _discard(db, batch)
        elif batch.get("in_transaction"):
            _finish(db, batch)
            _discard(db, batch)
        elif batch["state"] == _PROPOSED or _is_our_turn(db, batch):
            _finish(db, batch)
            # Its writer may only be slow, and has yet to read which were duplicates.
            _change(db, batch, COMMITTED, _FINISHED, TO_STAGE)


def take_over(db: Collections, ids: Sequence[str]) -> bool:
    """Finish or discard what a dead writer left of these tasks. Returns whether they are stored."""

    def first_stored() -> Document | None:
        found = (db.tasks.find_one({"_id": among(part)}, ["batch"]) for part in chunks(ids))
        return next(filter(None, found), None)

    if (task := first_stored()) and "batch" in task:
        db.batches.update_one({"_id": task["batch"]}, {"$set": {"help_at": 0}})
        recover(db, 0)
        task = first_stored()
    return task is not None


def _change(db: Collections, batch: Document, old: str, new: str, help_in: float) -> bool:
    change = {"$set": {"state": new, "help_at": db.clock.now() + help_in}}
    return bool(db.batches.update_one({"_id": batch["_id"], "state": old}, change).matched_count)


def _is_our_turn(db: Collections, batch: Document) -> bool:
    """One helper at a time, each with twice as long. All who join in a slow write slow it more."""
    helpers = batch.get("helpers", 0) + 1
    help_at = db.clock.now() + min(TO_FINISH * 2**helpers, TO_STAGE)
    as_read = {"_id": batch["_id"], "help_at": batch["help_at"]}
    ours = {"$set": {"help_at": help_at, "helpers": helpers}}
    return bool(db.batches.update_one(as_read, ours).matched_count)


def _is_committed(db: Collections, batch: Document) -> bool:
    if batch["state"] != _PROPOSED:
        return True
    new = ScheduleRecord(**batch["schedule"])
    stored = records.read(db, ScheduleRecord, [new.task_name])
    is_first = not stored or batch["expected"] is None
    old = None if is_first else stored[0]._replace(watermark=batch["expected"])
    won = records.swap(db, old, new, batch["_id"])
    if _change(db, batch, _PROPOSED, COMMITTED if won else _ABORTED, TO_FINISH):
        return won
    decided = db.batches.find_one({"_id": batch["_id"]})
    return decided is not None and decided["state"] != _ABORTED


def _finish(db: Collections, batch: Document) -> dict[str, str]:
    ours = {"batch": batch["_id"]}
    unique.take_keys(db, batch["_id"])
    repeats = list(db.tasks.find(ours | {"stage": DUPLICATE}, hint="batch"))
    requests: list[DeleteMany | UpdateMany] = []
    requests += [DeleteMany({"child_id": t["_id"]}) for t in repeats if t.get("has_parents")]
    awaited = [task for task in repeats if task.get("awaited")]
    for task in awaited:  # Its children wait for the task that it repeats.
        moved = {"$set": {"parent_id": task["duplicate_of"]}}
        requests.append(UpdateMany({"parent_id": task["_id"]}, moved))
    if requests:
        db.unflushed(db.edges).bulk_write(requests)
    edges.announce(db, [*batch["parents"], *(task["duplicate_of"] for task in awaited)])
    enter = entering(db.clock.now()) | {"batch": REMOVE, "position": REMOVE}
    db.tasks.update_many(ours | {"stage": STAGED}, [{"$set": enter}], hint="batch")
    return {task["_id"]: task["duplicate_of"] for task in repeats}


def _discard(db: Collections, batch: Document) -> None:
    """Remove the batch, with whatever of it has not entered the queue."""
    ours = {"batch": batch["_id"]}
    left = list(db.tasks.find(ours, ["has_parents"], hint="batch"))
    for ids in chunks(task["_id"] for task in left if task.get("has_parents")):
        db.unflushed(db.edges).delete_many(ours | {"child_id": among(ids)}, hint="child")
    if left:
        db.unflushed(db.tasks).delete_many(ours, hint="batch")
    if "schedule" in batch:
        schedule = {"_id": batch["schedule"]["task_name"]}
        db.unflushed(db.schedules).update_one(schedule, {"$pull": {"batches": batch["_id"]}})
    db.unflushed(db.batches).delete_one({"_id": batch["_id"]})
