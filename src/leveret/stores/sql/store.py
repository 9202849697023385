"""The store protocol over any `Database`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from leveret.core import graph
from leveret.core.admission import Claimed, ClaimRequest
from leveret.core.graph import Edge, Input
from leveret.core.outcomes import Outcome
from leveret.core.records import DONE, Ending, Held, NewTask, TaskRecord
from leveret.core.state import Transition, Update
from leveret.stores.protocol import HeldBy
from leveret.stores.sql import enqueue, transitions
from leveret.stores.sql.claim import Claimer
from leveret.stores.sql.database import Database, Session
from leveret.stores.sql.poll import ForeignKeys, runnable, take_poll
from leveret.stores.sql.queries import SqlQueries, delete_ended
from leveret.stores.sql.records import SqlRecords

_STEP = 2000


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.queries = SqlQueries(database)
        self.records = SqlRecords(database)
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

    def claim(self, request: ClaimRequest) -> Claimed:
        return self._claimer.claim(request)

    def take(self, queue_name: str, task_name: str, token: int, consumer: str) -> TaskRecord | None:
        def work(session: Session) -> TaskRecord | None:
            # There may be no worker to do these two.
            transitions.check_edges(session, _STEP)
            session.send("promote", limit=_STEP)
            ids = session.column("take_job", queue_name=queue_name, token=token, worker_id=consumer)
            return TaskRecord._make(session.finish("fetch", ids=ids)[0]) if ids else None

        return self.database.atomically(work)

    def apply(self, steps: Mapping[str, Transition], /) -> list[Update]:
        return self.database.atomically(lambda session: transitions.apply(session, steps))

    def settle(self, outcomes: Sequence[Outcome], *, keep: bool = True) -> set[str]:
        def work(session: Session) -> set[str]:
            applied = transitions.settle(session, outcomes)
            if not keep:
                transitions.wake_children(session, list(applied))  # also on unchecked edges
                delete_ended(session, list(applied))
                session.hints.discard(DONE)
            return applied

        return self.database.atomically(work)

    def inputs(self, task_id: str) -> list[Input]:
        closed = map(Input._make, self.database.read("inputs", id=task_id))
        return [edge for edge in closed if graph.gives_input(edge.kind, edge.ending)]

    def held(self, by: HeldBy = "id", values: Sequence[str] | None = None) -> list[Held]:
        statement = "running" if values is None else f"{{running}} AND {by} IN :values"
        rows = self.database.read(statement, values=values)
        return [Held._make((*row[:-1], bool(row[-1]))) for row in rows]

    def overdue(self, limit: int) -> list[str]:
        return [row[0] for row in self.database.read("overdue", limit=limit)]

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        poll = take_poll(self.database, request, ForeignKeys())
        scope = runnable(request, poll.paused)
        [found] = self.database.read("has_work", alive_since=alive_since, **scope)
        return any(found) or bool(poll.unresolved or poll.unchecked)

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        def work(session: Session) -> int:
            ids = [
                task_id
                for status, age in retention.items()
                for task_id in session.column("prune_history", status=status, age=age, limit=limit)
            ]
            session.send("delete_edges_to", ids=ids)
            return len(ids)

        self.database.write("prune_keys", limit=10 * limit)
        return self.database.atomically(work)
