"""A pull queue's two fast paths. A job with no dependencies costs one write a step."""

from __future__ import annotations

import time

from pymongo import ReturnDocument

from leveret.core.outcomes import COMPLETE, Outcome
from leveret.core.records import READY, RUNNING, TaskRecord
from leveret.stores.mongodb import arrivals
from leveret.stores.mongodb.database import Collections, ids_of
from leveret.stores.mongodb.documents import NOT_SET, QUEUE_ORDER, lane_of, to_record

_UPKEEP_EVERY = 0.05


class Taker:
    def __init__(self) -> None:
        self._upkeep_at = 0.0
        self._paused: list[str] = []

    def take(
        self, db: Collections, queue_name: str, task_name: str, token: int, consumer: str
    ) -> TaskRecord | None:
        lane = lane_of(queue_name, task_name)
        # While jobs keep coming, pauses and delays that ran out are noticed a moment late.
        is_recent = time.monotonic() < self._upkeep_at and queue_name not in self._paused
        if is_recent and (job := _lock_first(db, lane, token, consumer)):
            return job
        arrivals.finish_steps(db, db.clock.read())
        arrivals.promote(db, db.clock.now())
        self._paused = ids_of(db.pauses.find())
        self._upkeep_at = time.monotonic() + _UPKEEP_EVERY
        return None if queue_name in self._paused else _lock_first(db, lane, token, consumer)


def complete_without_trace(db: Collections, outcome: Outcome) -> bool:
    held = {"_id": outcome.id, "token": outcome.token, "cancel_requested": NOT_SET}
    alone = {"awaited": NOT_SET, "has_parents": NOT_SET}
    return outcome.transition == COMPLETE and bool(db.tasks.delete_one(held | alone).deleted_count)


def _lock_first(db: Collections, lane: str, token: int, consumer: str) -> TaskRecord | None:
    lock = dict.fromkeys(["locked_at", "started_at"], db.clock.now())
    job = db.tasks.find_one_and_update(
        {"stage": READY, "lane": lane},
        {
            "$set": {"stage": RUNNING, "token": token, "worker_id": consumer} | lock,
            "$inc": {"attempts": 1},
        },
        sort=QUEUE_ORDER,
        hint="ready",
        return_document=ReturnDocument.AFTER,
    )
    return to_record(job) if job else None
