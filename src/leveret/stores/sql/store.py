"""The store protocol over any `Database`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from leveret.core import graph
from leveret.core.admission import Claimed, ClaimRequest, Dropped
from leveret.core.codec import to_json
from leveret.core.graph import Edge, Input
from leveret.core.records import (
    CONTROL,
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
from leveret.core.specs import TaskSpec
from leveret.stores.sql import ending, enqueue, pruning, requeueing
from leveret.stores.sql.claim import Claimer
from leveret.stores.sql.database import Database, Session
from leveret.stores.sql.jobs import SqlJobs
from leveret.stores.sql.poll import ForeignKeys, runnable, take_poll
from leveret.stores.sql.queries import SqlQueries


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.queries = SqlQueries(database)
        self.jobs = SqlJobs(database)
        self._claimer = Claimer(database)

    @property
    def description(self) -> str:
        return self.database.description

    def close(self) -> None:
        self.database.close()

    def migrate(self) -> list[str]:
        return self.database.migrate()

    def migration_script(self, after: int = 0) -> str:
        return self.database.migration_script(after)

    def schema_version(self) -> int:
        self.database.require_schema()
        return max(self.database.applied_versions())

    def now(self) -> float:
        return float(self.database.read("time", by_index=False)[0][0])

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        def work(session: Session) -> dict[str, str]:
            return enqueue.enqueue(session, tasks, edges)

        if connection is not None:
            return self.database.joining(connection, work)
        only_inserts = len(tasks) == 1 and not edges and tasks[0].unique_key is None
        return self.database.atomically(work, by_index=not only_inserts)

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        rows = self.database.read("fetch", ids=ids)
        return [TaskRecord._make((*row[:-1], bool(row[-1]))) for row in rows]

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        return list(map(Ending._make, self.database.read("endings", ids=ids)))

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        return self.database.atomically(lambda session: ending.cancel(session, ids, running))

    def requeue(self, ids: Sequence[str]) -> list[str]:
        return self.database.atomically(lambda session: requeueing.requeue(session, ids))

    def set_paused(self, queue_name: str, paused: bool) -> None:
        statement = "pause" if paused else "resume"
        self.database.write(statement, CONTROL if paused else WORK, queue_name=queue_name)

    def revoke(self, revocation: Revocation) -> None:
        self.database.write("revoke", CONTROL, **revocation._asdict())

    def restore(self, target: str) -> bool:
        return bool(self.database.write("restore", targets=[target]))

    def revocations(self, targets: Sequence[str]) -> list[Revocation]:
        rows = self.database.read("revocations", targets=targets)
        return [Revocation(target, until, bool(once)) for target, until, once in rows]

    def claim(self, request: ClaimRequest) -> Claimed:
        return self._claimer.claim(request)

    def settle(self, outcomes: Sequence[Outcome]) -> set[str]:
        return self.database.atomically(lambda session: ending.settle(session, outcomes))

    def report(self, reports: Sequence[Report]) -> None:
        self.database.write("report", reports=sorted(reports))

    def inputs(self, task_id: str) -> list[Input]:
        closed = map(Input._make, self.database.read("inputs", id=task_id))
        return [e for e in closed if e.kind == graph.VALUE or graph.triggers(e.kind, e.ending)]

    def held(self, worker_id: str) -> list[Held]:
        rows = self.database.read("held", worker_id=worker_id)
        return [Held(task_id, token, bool(cancel)) for task_id, token, cancel in rows]

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        poll = take_poll(self.database, request, ForeignKeys())
        scope = runnable(request, poll.paused)
        [found] = self.database.read("has_work", alive_since=alive_since, **scope)
        return any(found) or bool(poll.unresolved or poll.unchecked)

    def heartbeat(self, worker: WorkerRecord) -> None:
        lists = {"queues": to_json(worker.queues), "tasks": to_json(worker.tasks)}
        self.database.write("heartbeat", **worker._asdict() | lists)

    def workers(self) -> list[WorkerRecord]:
        return [
            WorkerRecord(worker_id, host, pid, json.loads(queues), json.loads(tasks), *rest)
            for worker_id, host, pid, queues, tasks, *rest in self.database.read("workers")
        ]

    def abandoned(self, observed: float, limit: int) -> list[tuple[str, Claim]]:
        lapsed = [row[0] for row in self.database.read("lapsed_workers", observed=observed)]
        rows = self.database.read("abandoned", workers=lapsed, limit=limit) if lapsed else []
        return [(row[0], Claim._make(row[1:])) for row in rows]

    def expire(self, limit: int) -> list[Dropped]:
        return self.database.atomically(lambda session: ending.expire(session, limit))

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        self.database.atomically(lambda session: pruning.prune_leftovers(session, limit))
        return self.database.atomically(
            lambda session: pruning.prune_tasks(session, retention, limit)
        )

    def publish(self, specs: Sequence[TaskSpec]) -> None:
        self.database.write("publish", specs=sorted((spec.name, spec.dumps()) for spec in specs))

    def specs(self) -> list[TaskSpec]:
        return [TaskSpec.loads(text) for (text,) in self.database.read("specs")]

    def schedules(self) -> list[ScheduleRecord]:
        return list(map(ScheduleRecord._make, self.database.read("schedules")))

    def advance_schedule(
        self, schedule: ScheduleRecord, expected: float | None, tasks: Sequence[NewTask]
    ) -> bool:
        def work(session: Session) -> bool:
            statement = "add_schedule" if expected is None else "advance_schedule"
            advanced = bool(session.run(statement, expected=expected, **schedule._asdict()))
            if advanced and tasks:
                enqueue.enqueue(session, tasks)
            return advanced

        return self.database.atomically(work)

    def acquire_lock(self, name: str, holder: LockHolder) -> bool:
        def work(session: Session) -> bool:
            session.send("reach_lock", name=name)
            return bool(session.finish("acquire_lock", name=name, **holder._asdict()))

        return self.database.atomically(work)

    def release_lock(self, name: str, holder_id: str | None) -> bool:
        return bool(self.database.write("release_lock", name=name, holder_id=holder_id))

    def is_locked(self, name: str) -> bool:
        return bool(self.database.read("is_locked", name=name))
