"""Brings up what has become due, ahead of a claim."""

from __future__ import annotations

from bson import ObjectId
from pymongo.errors import DuplicateKeyError

from leveret.core import specs
from leveret.core.errors import LeveretError
from leveret.core.records import BLOCKED, CANCELLED, FAILED, READY, SCHEDULED, UNRESOLVED
from leveret.core.specs import Catalog, TaskSpec
from leveret.core.text import storable
from leveret.stores.mongodb import batches, edges, unique
from leveret.stores.mongodb.database import Collections, Document, among, distinct, ids_of
from leveret.stores.mongodb.documents import REMOVE, ending, enter, literal, to_document

_PROMOTED_A_STEP = 2000
_RESOLVED_A_STEP = 200


def finish_steps(db: Collections, now: float) -> bool:
    """Whatever another process began and left. True if that may have ended or freed a task."""
    batches.recover(db, now)
    return edges.follow_up(db)


def promote(db: Collections, now: float) -> float | None:
    """Make due tasks ready. Returns when the next is due: by `now`, if there were too many."""
    if (due_at := _next_due(db)) is None or due_at > now:
        return due_at
    due = {"stage": SCHEDULED, "scheduled_at": {"$lte": now}}
    ids = ids_of(db.tasks.find(due, ["_id"], hint="stage", limit=_PROMOTED_A_STEP))
    ready = {"$set": {"stage": READY}}
    db.unflushed(db.tasks).update_many({"_id": among(ids)} | due, ready, hint="_id_")
    return _next_due(db)


def resolvable(db: Collections, catalog: Catalog) -> list[tuple[TaskSpec, Document]]:
    """Each spec that unresolved tasks wait for, with a query for them."""
    found = []
    for name in distinct(db.tasks, "task_name", {"stage": UNRESOLVED}, "unresolved"):
        if name in catalog.spellings:
            named = {"stage": UNRESOLVED, "task_name": name}
            for module in distinct(db.tasks, "module_path", named, "unresolved"):
                if spec := catalog.find(name, module):
                    found.append((spec, named | {"module_path": module}))
    return found


def resolve(db: Collections, catalog: Catalog, now: float) -> int:
    """Give unresolved tasks their options and keys. Returns how many it dealt with."""
    count = 0
    for spec, where in resolvable(db, catalog):
        for task in list(db.tasks.find(where, hint="unresolved", limit=_RESOLVED_A_STEP)):
            _resolve(db, spec, task, now)
            count += 1
    return count


def _next_due(db: Collections) -> float | None:
    first = db.tasks.find_one({"stage": SCHEDULED}, ["scheduled_at"], hint="stage")
    return float(first["scheduled_at"]) if first else None


def _resolve(db: Collections, spec: TaskSpec, task: Document, now: float) -> None:
    tasks = db.unflushed(db.tasks)
    as_read = {"_id": task["_id"], "stage": UNRESOLVED}
    try:
        given = (task["args"], task["kwargs"], task.get("extras"), task.get("flow_id"))
        resolved = to_document(specs.resolve(spec, task["_id"], *given), task["created_at"])
    except (LeveretError, ValueError) as error:
        tasks.update_one(as_read, [{"$set": ending(FAILED, now, storable(str(error)))}])
        return
    resolved["scheduled_at"] = max(resolved["scheduled_at"], task["scheduled_at"])
    if task["generation"]:  # A requeue lifts the expiry.
        resolved.pop("expires_at", None)
    kept = ("_id", "attempts", "crashes", "generation")
    fields = {name: literal(value) for name, value in enter(resolved).items() if name not in kept}
    fields |= {"unresolved": REMOVE, "extras": literal(resolved.get("extras"))}
    fields |= {"stage": BLOCKED, "review": ObjectId()}  # The review finds its stage.
    while True:
        try:
            tasks.update_one(as_read, [{"$set": fields}])
            return
        except DuplicateKeyError:
            if holder_id := unique.yield_to_holder(db, resolved):
                reason = f"Not run: it is a duplicate of {holder_id}."
                tasks.update_one(as_read, [{"$set": ending(CANCELLED, now, reason)}])
                return
