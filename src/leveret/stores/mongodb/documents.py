"""A task as a document.

Beside the fields of `TaskRecord`, which are left out when None, a document may have:

    lane        its queue and name: workers look only at the lanes that they serve. It
                may end in `records.RESERVED`
    ended       whether `stage` is an ending
    token       of its claim
    stamp       of the last write that had to know which tasks it changed
    generation  how often it has been requeued, or has blamed another parent
    parked      the line that it waits in, at a limit           (limits)
    permit      which of its concurrency key's places it has    (limits)
    key_slot    KEY_HELD, or its id once it has given its key up (unique)
    pins        transactions that it may not start before       (transaction)
                Even an empty list keeps Leveret 1.0 from starting it.
    batch       the enqueue that has not finished with it       (batches)
    awaited     it has children; with `news`, they have yet to be told (edges)
    has_parents with `review`, it has yet to look at them       (edges)
    skipped     it was cancelled for a parent's sake            (edges)
    locked_at   when a pull-queue consumer last renewed its lock (jobs)
"""

from __future__ import annotations

from typing import Any, cast

from bson import ObjectId

from leveret.core.graph import Parents
from leveret.core.records import (
    AT_CONCURRENCY_LIMIT,
    AT_RATE_LIMIT,
    BLOCKED,
    ENDINGS,
    GATHERING,
    READY,
    RESERVED,
    RUNNING,
    SCHEDULED,
    UNRESOLVED,
    Claim,
    NewTask,
    TaskRecord,
)
from leveret.core.state import Change, TaskState, initial
from leveret.stores.mongodb.database import Document

# Stages in which a document is not a task: not yet, not after all, or no longer.
STAGED = "staged"
DUPLICATE = "duplicate"
DELETED = "deleted"
HIDDEN = (STAGED, DUPLICATE, DELETED)

DUE = (READY, AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT)
WAITING = (*DUE, GATHERING, SCHEDULED, BLOCKED, UNRESOLVED)
KEY_HELD = "held"
SEPARATOR = "\0"  # which no name or key contains
QUEUE_ORDER = [("priority", -1), ("scheduled_at", 1), ("_id", 1)]
IS_SET = {"$exists": True}
NOT_SET = {"$exists": False}
UNPINNED = {"pins.0": NOT_SET}
REMOVE = "$$REMOVE"
SIZE = {"$add": [{"$strLenBytes": {"$ifNull": [f"${n}", ""]}} for n in ("args", "kwargs", "state")]}
CLAIM_FIELDS: Document = dict.fromkeys(Claim._fields[1:], True) | {"size": SIZE}

# A staged task takes its key only once it is committed, and may then be named as an original.
VISIBLE: Document = {"$or": [{"stage": {"$nin": HIDDEN}}, {"key_slot": KEY_HELD}]}

# What a task has only during a run, or only while it is live.
OF_A_RUN = ("token", "permit", "cancel_requested", "locked_at")
OF_A_LIFE = (*OF_A_RUN, "parked", "key_slot", "pins", "review", "batch", "position")
_LEFT_OUT_IF_FALSE = ("token", "cancel_requested", "debounced", "skipped")


def lane_of(queue_name: str, task_name: str) -> str:
    return f"{queue_name}{SEPARATOR}{task_name}"


def to_document(task: NewTask, now: float) -> Document:
    document = to_fields(initial(task, now))
    document |= {"_id": task.id, "ended": False, "created_at": now, "flow_id": task.flow_id}
    return without_none(document) | {"attempts": 0, "crashes": 0, "generation": 0}


def to_fields(change: Change) -> Document:
    """As they are stored, where None stands for a field that is left out."""
    fields: Document = {**change}
    for name in fields.keys() & _LEFT_OUT_IF_FALSE:
        fields[name] = fields[name] or None
    fields.pop("waiting", None)  # The edges say that.
    if "resolved" in fields:
        fields["unresolved"] = not fields.pop("resolved") or None
    if fields.pop("holds_key", False):
        fields["key_slot"] = KEY_HELD
    if "task_name" in fields:
        fields["lane"] = lane_of(fields["queue_name"], fields["task_name"])
        fields["task_name"] = fields["task_name"].removesuffix(RESERVED)
    return fields


def to_call(document: Document) -> Change:
    """The `initial` fields of a task that has not entered the queue."""
    return cast("Change", document)


def to_state(document: Document, parents: Parents) -> TaskState:
    known = {name: document.get(name) for name in TaskState._fields}
    fields: Document = known | {name: name in document for name in _LEFT_OUT_IF_FALSE}
    fields |= {"id": document["_id"], "token": int(document.get("token", 0)), "parents": parents}
    fields["resolved"] = "unresolved" not in document
    fields["holds_key"] = document.get("key_slot") == KEY_HELD
    if document["stage"] == STAGED:  # Its batch will put it in the queue.
        fields["stage"] = BLOCKED
    return TaskState(**fields)


def to_record(document: Document, **known: Any) -> TaskRecord:
    stored = {name: document.get(name) for name in TaskRecord._fields}
    fields: Document = stored | {"id": document["_id"], "waiting": 0, "paused": False} | known
    fields["cancel_requested"] = "cancel_requested" in document
    return TaskRecord(**fields)


def claiming(token: int, worker_id: str, now: float, **more: object) -> Document:
    """The update that makes a due task run."""
    run = {"stage": RUNNING, "token": token, "worker_id": worker_id, "started_at": now}
    return {"$set": run | more, "$inc": {"attempts": 1}, "$unset": {"parked": ""}}


def to_claim(document: Document) -> Claim:
    # The driver has an integer type of its own for the token.
    return Claim(document["_id"], int(document["token"]), *map(document.get, Claim._fields[2:]))  # type: ignore[arg-type]


def from_record(record: TaskRecord) -> Document:
    derived = dict.fromkeys(["id", "last_heartbeat", "waiting", "paused", "cancel_requested"])
    ours = {
        "_id": record.id,
        "ended": record.stage in ENDINGS,
        "lane": lane_of(record.queue_name, record.task_name),
        "generation": 0,
        "unresolved": True,  # It has no keys, so a worker must look it up before it can run.
    }
    return without_none(record._asdict() | derived | ours)


def without_none(document: Document) -> Document:
    return {name: value for name, value in document.items() if value is not None}


def entering(now: float) -> Document:
    """Pipeline fields that put a task in the queue; by way of a review, if it may have to wait."""
    may_wait = {"$or": ["$has_parents", "$debounced"]}
    by_time = {"$cond": [{"$gt": ["$scheduled_at", now]}, SCHEDULED, READY]}
    by_time = {"$cond": ["$batch_key", GATHERING, by_time]}
    return {
        "stage": {"$cond": [may_wait, BLOCKED, {"$cond": ["$unresolved", UNRESOLVED, by_time]}]},
        "review": {"$cond": [may_wait, ObjectId(), REMOVE]},
    }


def enters_by_review(document: Document) -> bool:
    return bool(document.get("has_parents") or document.get("debounced"))


def enter(document: Document, mark: ObjectId | None = None) -> Document:
    """`entering`, for a document that is about to be inserted, and with its unique key."""
    if enters_by_review(document):
        document = document | {"stage": BLOCKED, "review": mark or ObjectId()}
    return document | ({"key_slot": KEY_HELD} if "unique_key" in document else {})
