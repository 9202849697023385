"""Each schedule's watermark. Moving it is what commits the batch that holds its ticks."""

from __future__ import annotations

from bson import ObjectId
from pymongo.errors import DuplicateKeyError

from leveret.core.records import ScheduleRecord
from leveret.stores.mongodb.database import Collections, Document


def stored(db: Collections) -> list[ScheduleRecord]:
    found = db.schedules.find().sort("_id")
    return [ScheduleRecord(*(each[name] for name in ScheduleRecord._fields)) for each in found]


def watermark(db: Collections, task_name: str) -> float | None:
    found = db.schedules.find_one({"_id": task_name})
    return float(found["watermark"]) if found else None


def move(
    db: Collections, schedule: ScheduleRecord, expected: float | None, batch_id: ObjectId | None
) -> bool:
    """Whether this call, or an earlier one for the same batch, moved the watermark."""
    name = {"_id": schedule.task_name}
    change: Document = {"$set": schedule._asdict()}
    if batch_id:
        change["$addToSet"] = {"batches": batch_id}
    try:
        result = db.schedules.update_one(
            name | {"watermark": {"$exists": False} if expected is None else expected},
            change,
            upsert=expected is None,
        )
        if result.matched_count or result.did_upsert:
            return True
    except DuplicateKeyError:
        pass
    return bool(batch_id and db.schedules.find_one(name | {"batches": batch_id}))


def forget(db: Collections, task_name: str, batch_id: ObjectId) -> None:
    db.unflushed(db.schedules).update_one({"_id": task_name}, {"$pull": {"batches": batch_id}})
