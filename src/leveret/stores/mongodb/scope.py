"""Which tasks one worker may take."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bson import Regex

from leveret.core.admission import ClaimRequest
from leveret.core.options import PULL_PREFIX
from leveret.core.records import AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT, READY, RUNNING, SCHEDULED
from leveret.stores.mongodb import arrivals, limits
from leveret.stores.mongodb.database import Collections, Document, among, distinct, ids_of
from leveret.stores.mongodb.documents import SEPARATOR

NOT_PULLED: Document = {"$not": Regex(f"^{PULL_PREFIX}")}


class Scope:
    def __init__(self, db: Collections, request: ClaimRequest) -> None:
        self._db = db
        self._names = set(request.catalog.names)
        self._queues = request.queues
        self._paused = set(ids_of(db.pauses.find()))

    def includes(self, queue_name: str, task_name: str) -> bool:
        if self._queues is None:
            served = not queue_name.startswith(PULL_PREFIX)
        else:
            served = queue_name in self._queues
        return served and task_name in self._names and queue_name not in self._paused

    def where(self, names: Iterable[str] | None = None) -> Document:
        """`includes` as a query."""
        served: dict[str, Any] = NOT_PULLED if self._queues is None else among(self._queues)
        return {
            "queue_name": served | {"$nin": list(self._paused)},
            "task_name": among(self._names if names is None else names),
        }

    def ready_lanes(self) -> list[str]:
        lanes = distinct(self._db.tasks, "lane", {"stage": READY}, "ready")
        return [lane for lane in lanes if self.includes(*lane.split(SEPARATOR))]

    def lines(self, stage: str) -> list[limits.Line]:
        every = limits.lines(self._db, stage)
        return [line for line in every if self.includes(line.queue_name, line.task_name)]


def has_work(db: Collections, request: ClaimRequest, alive_since: float) -> bool:
    now = db.clock.read()
    arrivals.finish_steps(db, now)
    scope = Scope(db, request)
    silent = ids_of(db.workers.find({"heartbeat_at": {"$lt": alive_since}}, ["_id"]))

    def exists(where: Document, index: str) -> bool:
        return db.tasks.find_one(scope.where() | where, ["_id"], hint=index) is not None

    # In the order in which a task moves, so that one on the move is seen somewhere.
    return bool(
        exists({"stage": RUNNING, "worker_id": among(silent)}, "stage")
        or arrivals.resolvable(db, request.catalog)
        or exists({"stage": SCHEDULED, "scheduled_at": {"$lte": now}}, "stage")
        or scope.ready_lanes()
        or scope.lines(AT_CONCURRENCY_LIMIT)
        or scope.lines(AT_RATE_LIMIT)
    )
