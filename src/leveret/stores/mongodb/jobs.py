"""`stores.jobs.Jobs` on MongoDB. A job with no dependencies costs one write a step."""

from __future__ import annotations

import time
from collections.abc import Sequence

from pymongo import ReturnDocument

from leveret.core.graph import Edge
from leveret.core.jobs import NEVER
from leveret.core.records import (
    PENDING,
    READY,
    RUNNING,
    SCHEDULED,
    NewTask,
    Outcome,
    Report,
    TaskRecord,
)
from leveret.stores.jobs import JobCounts, Lock
from leveret.stores.mongodb import arrivals, edges, enqueue, pruning, transitions
from leveret.stores.mongodb.connection import Connection
from leveret.stores.mongodb.database import Collections, Document, among, ids_of
from leveret.stores.mongodb.documents import (
    IS_SET,
    NOT_SET,
    QUEUE_ORDER,
    WAITING,
    entering,
    lane_of,
    literal,
    to_record,
)

_UPKEEP_EVERY = 0.05
_LIVE = {"stage": among([*WAITING, RUNNING])}


class MongoJobs:
    def __init__(self, connection: Connection) -> None:
        self._open = connection.open
        self._upkeep_at = 0.0
        self._paused: list[str] = []

    def put(self, task: NewTask, edges: Sequence[Edge]) -> bool:
        with self._open() as db:
            return not enqueue.enqueue(db, [task], edges)

    def take(self, queue_name: str, task_name: str, lock: Lock) -> TaskRecord | None:
        head = {"stage": READY, "lane": lane_of(queue_name, task_name)}
        with self._open() as db:
            # While jobs keep coming, pauses and delays that ran out are noticed a moment late.
            is_recent = time.monotonic() < self._upkeep_at and queue_name not in self._paused
            if is_recent and (job := _lock(db, head, "ready", lock)):
                return job
            now = db.clock.read()
            arrivals.finish_steps(db, now)
            arrivals.promote(db, db.clock.now())
            self._paused = ids_of(db.pauses.find())
            self._upkeep_at = time.monotonic() + _UPKEEP_EVERY
            return None if queue_name in self._paused else _lock(db, head, "ready", lock)

    def seize(self, task_id: str, lock: Lock) -> TaskRecord | None:
        with self._open() as db:
            return _lock(db, {"_id": task_id} | _LIVE, "_id_", lock)

    def renew(self, report: Report) -> bool:
        with self._open() as db:
            renewed = dict.fromkeys(["locked_at", "started_at"], db.clock.now())
            change = {"$set": {"progress": report.progress, **renewed}}
            return bool(db.tasks.update_one(_held(report), change).matched_count)

    def finish(self, outcome: Outcome, *, keep: bool) -> bool:
        leaves = outcome.status != PENDING and not keep
        alone = {"awaited": NOT_SET, "has_parents": NOT_SET}
        with self._open() as db:
            if leaves and db.tasks.delete_one(_held(outcome) | alone).deleted_count:
                return True
            if not transitions.settle(db, [outcome]):
                return False
            if outcome.status == PENDING:  # It may have been seized while it waited for another.
                again = {"_id": outcome.id, "has_parents": True, "stage": among([READY, SCHEDULED])}
                db.tasks.update_one(again, [{"$set": entering(db.clock.now())}])
            edges.follow_up(db)
            if leaves:
                pruning.delete(db, [outcome.id])
            return True

    def stale(self, task_name: str, age: float) -> list[tuple[TaskRecord, int]]:
        with self._open() as db:
            old = {"task_name": task_name, "locked_at": IS_SET | {"$lte": db.clock.read() - age}}
            return [(to_record(job), job["token"]) for job in db.tasks.find(old, hint="locked")]

    def counts(self, task_name: str) -> list[JobCounts]:
        def how_many(*conditions: Document) -> Document:
            return {"$sum": {"$toInt": {"$and": list(conditions)}}}

        with self._open() as db:
            is_due = {"$lte": ["$scheduled_at", db.clock.read()]}
            tallies = {
                "available": how_many({"$in": ["$stage", [READY, SCHEDULED]]}, is_due),
                "locked": how_many({"$eq": ["$stage", RUNNING]}),
                "exhausted": how_many(
                    {"$ne": ["$stage", RUNNING]}, {"$eq": ["$scheduled_at", NEVER]}
                ),
                "total": {"$sum": 1},
            }
            steps = [
                {"$match": {"task_name": task_name} | _LIVE},
                {"$group": {"_id": "$queue_name"} | tallies},
            ]
            rows = db.tasks.aggregate(steps)
            return sorted(JobCounts(row["_id"], *(row[name] for name in tallies)) for row in rows)

    def ids(self, task_name: str, *, exhausted: bool, queue_name: str | None) -> list[str]:
        where: Document = {"task_name": task_name} | _LIVE
        where |= {"stage": among(WAITING), "scheduled_at": NEVER} if exhausted else {}
        where |= {"queue_name": queue_name} if queue_name else {}
        with self._open() as db:
            return ids_of(db.tasks.find(where, ["_id"], limit=5000))


def _held(claim: Outcome | Report) -> Document:
    return {"_id": claim.id, "token": claim.token, "cancel_requested": NOT_SET}


def _lock(db: Collections, where: Document, index: str, lock: Lock) -> TaskRecord | None:
    now = db.clock.now()
    spent = {"$add": ["$attempts", {"$toInt": {"$ne": ["$stage", RUNNING]}}]}
    change = {"stage": RUNNING, "token": lock.token, "worker_id": literal(lock.consumer)}
    job = db.tasks.find_one_and_update(
        where,
        [{"$set": change | {"attempts": spent, "locked_at": now, "started_at": now}}],
        sort=QUEUE_ORDER if index == "ready" else None,
        hint=index,
        return_document=ReturnDocument.AFTER,
    )
    return to_record(job) if job else None
