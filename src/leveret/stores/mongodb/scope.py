"""Which tasks one worker may take."""

from __future__ import annotations

from typing import Any

from bson import Regex

from leveret.core.admission import ClaimRequest
from leveret.core.joins import JOIN
from leveret.core.options import PULL_PREFIX
from leveret.core.records import AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT, READY, RUNNING, SCHEDULED
from leveret.core.scope import Scope
from leveret.stores.mongodb import arrivals, limits
from leveret.stores.mongodb.database import Collections, Document, among, distinct, ids_of
from leveret.stores.mongodb.documents import SEPARATOR

_NOT_PULLED: Document = {"$not": Regex(f"^{PULL_PREFIX}")}


def served(scope: Scope) -> Document:
    """`Scope.serves` as a query."""
    queues: dict[str, Any] = _NOT_PULLED if scope.queues is None else among(scope.queues)
    return {"queue_name": queues | {"$nin": list(scope.paused)}}


def ready_lanes(db: Collections, scope: Scope) -> list[str]:
    lanes = distinct(db.tasks, "lane", {"stage": READY}, "ready")
    return [lane for lane in lanes if scope.includes(*lane.split(SEPARATOR))]


def lines(db: Collections, scope: Scope, stage: str) -> list[limits.Line]:
    every = limits.lines(db, stage)
    return [line for line in every if scope.includes(line.queue_name, line.task_name)]


def has_work(db: Collections, request: ClaimRequest, alive_since: float) -> bool:
    now = db.clock.read()
    arrivals.finish_steps(db, now, for_all=True)
    scope = Scope(request, ids_of(db.pauses.find()), ())  # A task that is held back for now counts.
    ours = served(scope) | {"task_name": among([*request.catalog.names, JOIN])}
    silent = ids_of(db.workers.find({"heartbeat_at": {"$lt": alive_since}}, ["_id"]))

    def exists(where: Document, index: str) -> bool:
        return db.tasks.find_one(ours | where, ["_id"], hint=index) is not None

    # In the order in which a task moves, so that one on the move is seen somewhere.
    return bool(
        exists({"stage": RUNNING, "worker_id": among(silent)}, "stage")
        or arrivals.resolvable(db, request.catalog)
        or exists({"stage": SCHEDULED, "scheduled_at": {"$lte": now}}, "stage")
        or ready_lanes(db, scope)
        or lines(db, scope, AT_CONCURRENCY_LIMIT)
        or lines(db, scope, AT_RATE_LIMIT)
    )
