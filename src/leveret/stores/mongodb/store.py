"""The Store protocol on MongoDB. Each method opens the database and hands over to one module."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pymongo.database import Database

from leveret.core import state
from leveret.core.admission import Claimed, ClaimRequest
from leveret.core.graph import Edge, Input
from leveret.core.outcomes import COMPLETE, Outcome
from leveret.core.records import (
    DONE,
    WORK,
    Ending,
    Held,
    NewTask,
    ScheduleRecord,
    TaskRecord,
    hints_after,
)
from leveret.core.settings import Settings
from leveret.core.state import Transition, Update, is_job
from leveret.core.transitions import settling
from leveret.stores.mongodb import (
    enqueue,
    jobs,
    parents,
    pruning,
    reading,
    records,
    schema,
    scope,
    transitions,
)
from leveret.stores.mongodb.claim import Claimer
from leveret.stores.mongodb.connection import Address, Connection
from leveret.stores.mongodb.database import Collections
from leveret.stores.mongodb.edges import follow_up
from leveret.stores.mongodb.fair import FairTasks
from leveret.stores.mongodb.items import MongoItems
from leveret.stores.mongodb.limits import LimitStates
from leveret.stores.mongodb.listener import MongoListener
from leveret.stores.mongodb.queries import MongoQueries
from leveret.stores.mongodb.schedules import MongoSchedules
from leveret.stores.mongodb.steps import MongoSteps
from leveret.stores.mongodb.transaction import Session
from leveret.stores.protocol import ANY_SIZE, HeldBy, R


class MongoStore:
    """Given a `Database`, it uses the caller's client, which it neither changes nor closes."""

    def __init__(self, url: str | Database[Any], settings: Settings) -> None:
        self._connection = Connection(Address(url) if isinstance(url, str) else url, settings)
        self._open = self._connection.open
        self.queries = MongoQueries(self._connection)
        self.records = MongoRecords(self._connection)
        self.steps = MongoSteps(self._connection)
        self.schedules = MongoSchedules(self._connection)
        self.items = MongoItems(self._connection)
        self._taker = jobs.Taker()
        self._fair = FairTasks()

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
            if not is_job(tasks[0].options.task_name):
                db.ring(WORK)
            return duplicates

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        with self._open() as db:
            return reading.fetch(db, ids)

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        with self._open() as db:
            return reading.endings(db, ids)

    def listen(self, *, as_worker: bool = False) -> MongoListener:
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

    def caveats(self) -> list[str]:
        return []

    def claim(self, request: ClaimRequest) -> Claimed:
        with self._open() as db:
            return Claimer(db, request, self._fair).claim()

    def take(self, queue_name: str, task_name: str, token: int, consumer: str) -> TaskRecord | None:
        with self._open() as db:
            return self._taker.take(db, queue_name, task_name, token, consumer)

    def apply(self, steps: Mapping[str, Transition], /) -> list[Update]:
        with self._open() as db:
            return _apply(db, steps)

    def settle(self, outcomes: Sequence[Outcome], *, keep: bool = True) -> set[str]:
        with self._open() as db:
            if not keep and len(outcomes) == 1 and jobs.complete_without_trace(db, outcomes[0]):
                return {outcomes[0].id}
            completions = [each for each in outcomes if each.transition == COMPLETE]
            if applied := transitions.complete(db, completions):
                follow_up(db, bounded=True)
                db.ring(DONE, WORK)
            steps = settling(each for each in outcomes if each.id not in applied)
            applied.update(update.task.id for update in _apply(db, steps))
            if not keep:
                pruning.delete(db, list(applied))
            return applied

    def inputs(self, ids: Sequence[str], size: int = ANY_SIZE) -> dict[str, list[Input]]:
        with self._open() as db:
            return parents.inputs(db, ids, size)

    def held(self, by: HeldBy = "id", values: Sequence[str] | None = None) -> list[Held]:
        with self._open() as db:
            return reading.held(db, by, values)

    def overdue(self, limit: int) -> list[str]:
        with self._open() as db:
            return reading.overdue(db, limit)

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        with self._open() as db:
            return scope.has_work(db, request, alive_since)

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        with self._open() as db:
            return pruning.prune(db, retention, limit)


class MongoRecords:
    def __init__(self, connection: Connection) -> None:
        self._open = connection.open

    def read(self, kind: type[R], keys: Sequence[str] | None = None) -> list[R]:
        with self._open() as db:
            return records.read(db, kind, keys)

    def write(self, given: Sequence[R], /) -> None:
        with self._open() as db:
            if given:
                records.write(db, given)
                db.ring(*hints_after(type(given[0])))

    def swap(self, old: R | None, new: R, tasks: Sequence[NewTask] = ()) -> bool:
        with self._open() as db:
            if not tasks:
                if swapped := records.swap(db, old, new):
                    db.ring(*hints_after(type(new)))
                return swapped
            assert isinstance(new, ScheduleRecord) and isinstance(old, ScheduleRecord | None)  # noqa: S101
            if swapped := enqueue.ticks(db, old, new, tasks):
                db.ring(WORK)
            return swapped

    def remove(self, given: Sequence[R], /) -> int:
        with self._open() as db:
            if removed := len(given) and records.remove(db, given):
                db.ring(*hints_after(type(given[0])))
            return removed


def _apply(db: Collections, steps: Mapping[str, Transition]) -> list[Update]:
    updates = transitions.apply(db, steps)
    # One that stands behind a parent may only be missing that parent's news.
    stands = any(each.task.has_ended and not each.change for each in updates)
    if stands and follow_up(db, for_all=True):
        again = {each.task.id: steps[each.task.id] for each in updates if not each.change}
        latest = {each.task.id: each for each in updates + transitions.apply(db, again)}
        updates = list(latest.values())
    now = db.clock.now()
    if refunds := [each.task.rate_key for each in updates if each.refunds_start(now)]:
        LimitStates(db, now, {}).refund_oldest(Counter(filter(None, refunds)))
    hints = state.hints_after(updates)
    if any(u.stage != u.task.stage or u.blames_another for u in updates) and follow_up(db):
        hints |= {DONE, WORK}
    db.ring(*hints)
    return updates
