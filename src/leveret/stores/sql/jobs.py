"""`stores.jobs.Jobs` over any `Database`."""

from __future__ import annotations

from collections.abc import Sequence

from leveret.core.graph import Edge
from leveret.core.jobs import NEVER
from leveret.core.records import PENDING, NewTask, Outcome, Report, TaskRecord
from leveret.stores.jobs import JobCounts, Lock
from leveret.stores.sql import ending, enqueue, pruning
from leveret.stores.sql.database import Database, Session

_STEP = 2000


class SqlJobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, task: NewTask, edges: Sequence[Edge]) -> bool:
        def work(session: Session) -> bool:
            duplicates = enqueue.enqueue(session, [task], edges)
            session.hints.clear()
            return not duplicates

        return self._database.atomically(work)

    def take(self, queue_name: str, task_name: str, lock: Lock) -> TaskRecord | None:
        def work(session: Session) -> TaskRecord | None:
            # There may be no worker to do these two.
            ending.check_edges(session, _STEP)
            session.send("promote", limit=_STEP)
            for task_id in session.column("next_job", queue_name=queue_name):
                return _lock(session, task_id, lock)
            return None

        return self._database.atomically(work)

    def seize(self, task_id: str, lock: Lock) -> TaskRecord | None:
        return self._database.atomically(lambda session: _lock(session, task_id, lock))

    def renew(self, report: Report) -> bool:
        return bool(self._database.write("renew_job", **report._asdict()))

    def finish(self, outcome: Outcome, *, keep: bool) -> bool:
        def work(session: Session) -> bool:
            applied = bool(ending.settle(session, [outcome]))
            if applied and outcome.status != PENDING:
                ending.close_edges(session, [outcome.id])
                if not keep:
                    pruning.forget(session, session.column("delete_ended", ids=[outcome.id]))
            session.hints.clear()
            return applied

        return self._database.atomically(work)

    def stale(self, task_name: str, age: float) -> list[tuple[TaskRecord, int]]:
        rows = self._database.read("stale_jobs", task_name=task_name, age=age)
        return [(TaskRecord._make(row[:-1]), row[-1]) for row in rows]

    def counts(self, task_name: str) -> list[JobCounts]:
        rows = self._database.read("job_counts", by_index=False, task_name=task_name, never=NEVER)
        return list(map(JobCounts._make, rows))

    def ids(self, task_name: str, *, exhausted: bool, queue_name: str | None) -> list[str]:
        where = {"task_name": task_name, "exhausted": exhausted, "queue_name": queue_name}
        return [
            row[0] for row in self._database.read("job_ids", by_index=False, never=NEVER, **where)
        ]


def _lock(session: Session, task_id: str, lock: Lock) -> TaskRecord | None:
    if not session.run("lock_job", id=task_id, **lock._asdict()):
        return None
    return TaskRecord._make(session.finish("fetch", ids=[task_id])[0])
