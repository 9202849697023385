"""Workers, their leases, and what they hold: claims and locks."""

from __future__ import annotations

from pymongo.errors import DuplicateKeyError

from leveret.core.admission import ClaimRequest
from leveret.core.records import (
    AT_CONCURRENCY_LIMIT,
    AT_RATE_LIMIT,
    RUNNING,
    SCHEDULED,
    Claim,
    Held,
    LockHolder,
    WorkerRecord,
)
from leveret.stores.mongodb import arrivals
from leveret.stores.mongodb.database import Collections, Document, distinct, ids_of
from leveret.stores.mongodb.documents import NOT_SET, to_claim
from leveret.stores.mongodb.scope import Scope

# A pull-queue job has a lock of its own, and no worker.
_CLAIMED = {"stage": RUNNING, "locked_at": NOT_SET}


def heartbeat(db: Collections, worker: WorkerRecord) -> None:
    now = db.clock.read()
    fields = worker._asdict() | {"heartbeat_at": now, "alive_until": now + worker.lease}
    fields |= {"tasks": list(worker.tasks), "queues": worker.queues and list(worker.queues)}
    del fields["started_at"]
    change = {"$set": fields, "$setOnInsert": {"started_at": now}}
    db.workers.update_one({"_id": worker.id}, change, upsert=True)


def alive(db: Collections) -> list[WorkerRecord]:
    found = db.workers.find({"alive_until": {"$gt": db.clock.read()}, "lease": {"$gt": 0}})
    return [
        WorkerRecord(*(worker[name] for name in WorkerRecord._fields))
        for worker in found.sort("started_at")
    ]


def held(db: Collections, worker_id: str) -> list[Held]:
    where = _CLAIMED | {"worker_id": worker_id}
    found = db.tasks.find(where, ["token", "cancel_requested"], hint="stage")
    return [Held(task["_id"], int(task["token"]), "cancel_requested" in task) for task in found]


def abandoned(db: Collections, observed: float, limit: int) -> list[tuple[str, Claim]]:
    # Holders first: a worker that joins after this read is not mistaken for one that is gone.
    holders = set(distinct(db.tasks, "worker_id", _CLAIMED, "stage"))
    now = db.clock.read()
    in_good_standing = [{"alive_until": {"$gt": now}}, {"lease": {"$gt": observed}}]
    holders -= set(ids_of(db.workers.find({"lease": {"$gt": 0}, "$or": in_good_standing}, ["_id"])))
    if not holders:
        return []
    where = _CLAIMED | {"worker_id": {"$in": list(holders)}}
    return [
        (task["worker_id"], to_claim(task))
        for task in db.tasks.find(where, hint="stage", limit=limit)
    ]


def has_work(db: Collections, request: ClaimRequest, alive_since: float) -> bool:
    now = db.clock.read()
    arrivals.finish_steps(db, now)
    scope = Scope(db, request)
    silent = ids_of(db.workers.find({"heartbeat_at": {"$lt": alive_since}}, ["_id"]))

    def exists(where: Document, index: str) -> bool:
        return db.tasks.find_one(where, ["_id"], hint=index) is not None

    # In the order in which a task moves, so that one on the move is seen somewhere.
    return bool(
        exists(scope.where() | _CLAIMED | {"worker_id": {"$in": silent}}, "stage")
        or any(
            exists(scope.where() | where | {"scheduled_at": {"$lte": now}}, "unresolved")
            for _, where in arrivals.resolvable(db, request.catalog)
        )
        or exists(scope.where() | {"stage": SCHEDULED, "scheduled_at": {"$lte": now}}, "stage")
        or scope.ready_lanes()
        or scope.lines(AT_CONCURRENCY_LIMIT)
        or scope.lines(AT_RATE_LIMIT)
    )


def acquire_lock(db: Collections, name: str, holder: LockHolder) -> bool:
    now = db.clock.read()
    lock = db.locks.find_one({"_id": name})
    if lock and lock["id"] != holder.id and lock_holds(db, lock, now):
        return False
    fields = holder._asdict() | {"until": None if holder.lease is None else now + holder.lease}
    as_read = {"id": lock["id"], "until": lock["until"]} if lock else {"id": NOT_SET}
    try:
        db.locks.update_one({"_id": name} | as_read, {"$set": fields}, upsert=True)
    except DuplicateKeyError:
        return False
    return True


def release_lock(db: Collections, name: str, holder_id: str | None) -> bool:
    where = {"_id": name} if holder_id is None else {"_id": name, "id": holder_id}
    return bool(db.locks.delete_one(where).deleted_count)


def is_locked(db: Collections, name: str) -> bool:
    lock = db.locks.find_one({"_id": name})
    return lock is not None and lock_holds(db, lock, db.clock.read())


def lock_holds(db: Collections, lock: Document, now: float) -> bool:
    if lock["task_id"] is None:
        return lock["until"] is not None and lock["until"] > now
    return db.tasks.find_one({"_id": lock["task_id"], "token": lock["token"]}, ["_id"]) is not None
