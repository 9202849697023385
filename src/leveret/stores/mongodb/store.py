"""The Store protocol on MongoDB. Each method opens the database and hands over to one module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pymongo import ReplaceOne
from pymongo.database import Database

from leveret.core.admission import Claimed, ClaimRequest, Dropped
from leveret.core.graph import Edge, Input
from leveret.core.records import (
    CONTROL,
    DONE,
    WORK,
    Claim,
    Ending,
    Held,
    LockHolder,
    NewTask,
    Outcome,
    Report,
    Revocation,
    ScheduleRecord,
    TaskRecord,
    WorkerRecord,
)
from leveret.core.settings import Settings
from leveret.core.specs import TaskSpec
from leveret.stores.mongodb import edges as workflows
from leveret.stores.mongodb import (
    enqueue,
    pruning,
    reading,
    revocations,
    schedules,
    schema,
    transitions,
    workers,
)
from leveret.stores.mongodb.claim import Claimer
from leveret.stores.mongodb.connection import Address, Connection
from leveret.stores.mongodb.jobs import MongoJobs
from leveret.stores.mongodb.listener import MongoListener
from leveret.stores.mongodb.queries import MongoQueries
from leveret.stores.mongodb.transaction import Session


class MongoStore:
    """Given a `Database`, it uses the caller's client, which it neither changes nor closes."""

    def __init__(self, url: str | Database[Any], settings: Settings) -> None:
        self._connection = Connection(Address(url) if isinstance(url, str) else url, settings)
        self._open = self._connection.open
        self.queries = MongoQueries(self._connection)
        self.jobs = MongoJobs(self._connection)

    @property
    def description(self) -> str:
        return self._connection.description

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        session = None if connection is None else Session(connection)
        if not tasks:
            return {}
        with self._open() as db:
            if session and session.in_transaction:
                return session.enqueue(db, tasks, edges)
            duplicates = enqueue.enqueue(db, tasks, edges)
            db.ring(WORK)
            return duplicates

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        with self._open() as db:
            return reading.fetch(db, ids)

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        with self._open() as db:
            return reading.endings(db, ids)

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        with self._open() as db:
            if affected := transitions.cancel(db, ids, running):
                workflows.follow_up(db)
                db.ring(CONTROL, DONE, WORK)
            return affected

    def requeue(self, ids: Sequence[str]) -> list[str]:
        with self._open() as db:
            if requeued := transitions.requeue(db, ids):
                db.ring(WORK)
            return requeued

    def set_paused(self, queue_name: str, paused: bool) -> None:
        with self._open() as db:
            if paused:
                db.pauses.replace_one({"_id": queue_name}, {}, upsert=True)
            else:
                db.pauses.delete_one({"_id": queue_name})
            db.ring(CONTROL, WORK)

    def revoke(self, revocation: Revocation) -> None:
        with self._open() as db:
            revocations.put(db, revocation)
            db.ring(CONTROL)

    def restore(self, target: str) -> bool:
        with self._open() as db:
            return revocations.remove(db, target)

    def revocations(self, targets: Sequence[str]) -> list[Revocation]:
        with self._open() as db:
            return revocations.stored(db, targets)

    def listen(self) -> MongoListener:
        return MongoListener(self._connection)

    def close(self) -> None:
        self._connection.close()

    def migrate(self) -> list[str]:
        return self._connection.migrate()

    def migration_script(self, after: int = 0) -> str:
        return schema.script(after)

    def schema_version(self) -> int:
        with self._open() as db:
            return max(schema.applied(db))

    def now(self) -> float:
        with self._open() as db:
            return db.clock.read()

    def uptime(self) -> float:
        with self._open() as db:
            return db.uptime()

    def vacuum_blocker(self, older_than: float = 0.0) -> str | None:
        return None

    def claim(self, request: ClaimRequest) -> Claimed:
        with self._open() as db:
            return Claimer(db, request).claim()

    def settle(self, outcomes: Sequence[Outcome]) -> set[str]:
        with self._open() as db:
            applied = transitions.settle(db, outcomes)
            workflows.follow_up(db)
            db.ring(DONE, WORK)
            return applied

    def report(self, reports: Sequence[Report]) -> None:
        with self._open() as db:
            transitions.report(db, reports)

    def inputs(self, task_id: str) -> list[Input]:
        with self._open() as db:
            return workflows.inputs(db, task_id)

    def held(self, worker_id: str) -> list[Held]:
        with self._open() as db:
            return workers.held(db, worker_id)

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        with self._open() as db:
            return workers.has_work(db, request, alive_since)

    def heartbeat(self, worker: WorkerRecord) -> None:
        with self._open() as db:
            workers.heartbeat(db, worker)

    def workers(self) -> list[WorkerRecord]:
        with self._open() as db:
            return workers.alive(db)

    def abandoned(self, observed: float, limit: int) -> list[tuple[str, Claim]]:
        with self._open() as db:
            return workers.abandoned(db, observed, limit)

    def expire(self, limit: int) -> list[Dropped]:
        with self._open() as db:
            if expired := transitions.expire(db, limit):
                workflows.follow_up(db)
                db.ring(DONE, WORK)
            return expired

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        with self._open() as db:
            return pruning.prune(db, retention, limit)

    def publish(self, specs: Sequence[TaskSpec]) -> None:
        requests = [ReplaceOne({"_id": s.name}, {"spec": s.dumps()}, upsert=True) for s in specs]
        with self._open() as db:
            if requests:
                db.specs.bulk_write(requests)

    def specs(self) -> list[TaskSpec]:
        with self._open() as db:
            return [TaskSpec.loads(each["spec"]) for each in db.specs.find().sort("_id")]

    def schedules(self) -> list[ScheduleRecord]:
        with self._open() as db:
            return schedules.stored(db)

    def advance_schedule(
        self, schedule: ScheduleRecord, expected: float | None, tasks: Sequence[NewTask]
    ) -> bool:
        with self._open() as db:
            if moved := enqueue.ticks(db, schedule, expected, tasks):
                db.ring(WORK)
            return moved

    def acquire_lock(self, name: str, holder: LockHolder) -> bool:
        with self._open() as db:
            return workers.acquire_lock(db, name, holder)

    def release_lock(self, name: str, holder_id: str | None) -> bool:
        with self._open() as db:
            return workers.release_lock(db, name, holder_id)

    def is_locked(self, name: str) -> bool:
        with self._open() as db:
            return workers.is_locked(db, name)
