"""Promotes what has become due, ahead of a claim."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

from leveret.core import resolution
from leveret.core.admission import Dropped
from leveret.core.records import READY, SCHEDULED, UNRESOLVED, NewTask
from leveret.core.resolution import Unresolved
from leveret.core.specs import Catalog, TaskSpec
from leveret.stores.mongodb import batches, edges, transitions, unique
from leveret.stores.mongodb.database import Collections, Document, among, distinct, ids_of
from leveret.stores.mongodb.documents import to_document

_PROMOTED_A_STEP = 2000
_RESOLVED_A_STEP = 200
_LATEST = 100


def finish_steps(
    db: Collections, now: float, *, bounded: bool = False, for_all: bool = False
) -> bool:
    """Whatever another process began and left. True if that may have ended or freed a task."""
    batches.recover(db, now)
    return edges.follow_up(db, bounded=bounded, for_all=for_all)


def promote(db: Collections, now: float) -> float | None:
    """Make due tasks ready. Returns when the next is due: by `now`, if there were too many."""
    if (due_at := _next_due(db)) is None or due_at > now:
        return due_at
    due = {"stage": SCHEDULED, "scheduled_at": {"$lte": now}}
    ids = ids_of(db.tasks.find(due, ["_id"], hint="stage", limit=_PROMOTED_A_STEP))
    if len(ids) == _PROMOTED_A_STEP:
        ids += _urgent(db, due)
    ready = {"$set": {"stage": READY}}
    db.unflushed(db.tasks).update_many({"_id": among(ids)} | due, ready, hint="_id_")
    return _next_due(db)


def resolvable(db: Collections, catalog: Catalog) -> list[tuple[TaskSpec, Document]]:
    """Each spec that unresolved tasks wait for, with a query for them."""
    found = []
    for name in distinct(db.tasks, "task_name", {"stage": UNRESOLVED}, "unresolved"):
        if catalog.find(name) or catalog.has_function(name):
            named = {"stage": UNRESOLVED, "task_name": name}
            for module in distinct(db.tasks, "module_path", named, "unresolved"):
                if spec := catalog.find(name, module):
                    found.append((spec, named | {"module_path": module}))
    return found


def resolve(db: Collections, catalog: Catalog, now: float) -> tuple[int, list[Dropped]]:
    """Give unresolved tasks their options and keys. Returns how many, and those that failed."""

    def meet_holders(calls: Sequence[NewTask]) -> dict[str, str]:
        return unique.meet_holders(db, [to_document(call, now) for call in calls])

    count, failed, fields = 0, [], Unresolved._fields[1:]
    for spec, where in resolvable(db, catalog):
        found = db.tasks.find(where, fields, hint="unresolved", limit=_RESOLVED_A_STEP)
        tasks = [Unresolved._make([task["_id"], *map(task.get, fields)]) for task in found]
        failed += resolution.resolve(spec, tasks, partial(transitions.apply, db), meet_holders)
        count += len(tasks)
    return count, failed


def _urgent(db: Collections, due: Document) -> list[str]:
    """It will take many steps, which must not hold up another queue, priority or fair key."""
    queues = distinct(db.tasks, "queue_name", {"stage": SCHEDULED}, "due")
    share = max(_PROMOTED_A_STEP // 4 // max(len(queues), 1), 1)
    firsts = (
        db.tasks.find(due | {"queue_name": q}, ["_id"], hint="due", limit=share) for q in queues
    )
    latest = db.tasks.find(due, ["fair_key"], hint="stage", limit=_LATEST).sort("scheduled_at", -1)
    fair = [task for task in latest if "fair_key" in task]
    return ids_of([*chain.from_iterable(firsts), *fair])


def _next_due(db: Collections) -> float | None:
    first = db.tasks.find_one({"stage": SCHEDULED}, ["scheduled_at"], hint="stage")
    return float(first["scheduled_at"]) if first else None
