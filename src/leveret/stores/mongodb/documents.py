"""A task as a document, and the changes that several steps make to one.

Beside the fields of `TaskRecord`, which are left out when None, a document may have:

    lane        its queue and name: workers look only at the lanes that they serve
    ended       whether `stage` is an ending
    token       of its claim
    stamp       of the last write that had to know which tasks it changed
    generation  how often it has been requeued; last by the call `requeued_by`
    parked      the line that it waits in, at a limit           (limits)
    permit      which of its concurrency key's places it has    (limits)
    key_slot    KEY_HELD, or its id once it has given its key up (unique)
    pins        transactions that it may not start before       (transaction)
    batch       the enqueue that has not finished with it       (batches)
    awaited     it has children; with `news`, they have yet to be told (edges)
    has_parents with `review`, it has yet to look at them       (edges)
    skipped     it was cancelled for a parent's sake            (edges)
    locked_at   when a pull-queue consumer last renewed its lock (jobs)
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bson import ObjectId

from leveret.core.records import (
    AT_CONCURRENCY_LIMIT,
    AT_RATE_LIMIT,
    BLOCKED,
    ENDINGS,
    READY,
    SCHEDULED,
    UNRESOLVED,
    Claim,
    NewTask,
    TaskRecord,
)
from leveret.stores.mongodb.database import Document

# Stages in which a document is not a task: not yet, not after all, or no longer.
STAGED = "staged"
DUPLICATE = "duplicate"
DELETED = "deleted"
HIDDEN = (STAGED, DUPLICATE, DELETED)

DUE = (READY, AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT)
WAITING = (*DUE, SCHEDULED, BLOCKED, UNRESOLVED)
KEY_HELD = "held"
SEPARATOR = "\0"  # which no name or key contains
QUEUE_ORDER = [("priority", -1), ("scheduled_at", 1), ("_id", 1)]
IS_SET = {"$exists": True}
NOT_SET = {"$exists": False}
REMOVE = "$$REMOVE"
# A staged task takes its key only once it is committed, and may then be named as an original.
VISIBLE: Document = {"$or": [{"stage": {"$nin": HIDDEN}}, {"key_slot": KEY_HELD}]}

# What a task has only during a run, or only while it is live.
OF_A_RUN = ("token", "permit", "cancel_requested", "locked_at")
OF_A_LIFE = (*OF_A_RUN, "parked", "key_slot", "pins", "review")


def lane_of(queue_name: str, task_name: str) -> str:
    return f"{queue_name}{SEPARATOR}{task_name}"


def to_document(task: NewTask, now: float) -> Document:
    options = task.options
    due = now + options.delay if options.scheduled_at is None else options.scheduled_at
    document = {
        "_id": task.id,
        "stage": (SCHEDULED if due > now else READY) if options.resolved else UNRESOLVED,
        "ended": False,
        "lane": lane_of(options.queue_name, options.task_name),
        "queue_name": options.queue_name,
        "task_name": options.task_name,
        "module_path": options.module_path,
        "args": task.args,
        "kwargs": task.kwargs,
        "extras": task.extras,
        "priority": options.priority,
        "attempts": 0,
        "max_attempts": options.max_attempts,
        "crashes": 0,
        "generation": 0,
        "created_at": now,
        "scheduled_at": due,
        "expires_at": None if options.ttl is None else now + options.ttl,
        "unresolved": None if options.resolved else True,
        "debounced": True if options.debounced and task.unique_key else None,
        "unique_key": task.unique_key,
        "concurrency_key": task.concurrency_key,
        "concurrency": options.concurrency,
        "rate_key": task.rate_key,
        "rate_starts": options.rate_starts,
        "rate_window": options.rate_window,
        "flow_id": task.flow_id,
    }
    return without_none(document)


def to_record(document: Document, **known: Any) -> TaskRecord:
    stored = {name: document.get(name) for name in TaskRecord._fields}
    fields: Document = stored | {"id": document["_id"], "waiting": 0, "paused": False} | known
    return TaskRecord(**fields)


def to_claim(document: Document) -> Claim:
    # The driver has an integer type of its own for the token.
    return Claim(document["_id"], int(document["token"]), *map(document.get, Claim._fields[2:]))  # type: ignore[arg-type]


def from_record(record: TaskRecord) -> Document:
    derived = dict.fromkeys(["id", "last_heartbeat", "waiting", "paused"])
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


def literal(value: Any) -> Any:
    """A value for an update pipeline, where text that starts with $ would name a field."""
    return REMOVE if value is None else {"$literal": value}


def removed(names: Iterable[str]) -> Document:
    return dict.fromkeys(names, REMOVE)


def ending(status: str, now: float, error: str | None) -> Document:
    """Pipeline fields that end a task."""
    changes = {"stage": status, "ended": True, "completed_at": now, "news": ObjectId()}
    return changes | {"error": literal(error)} | removed(OF_A_LIFE)


def stage_when_free(now: float) -> Document:
    """An expression for the stage of a task that waits for no other."""
    by_time = {"$cond": [{"$gt": ["$scheduled_at", now]}, SCHEDULED, READY]}
    return {"$cond": ["$unresolved", UNRESOLVED, by_time]}


def entering(now: float) -> Document:
    """Pipeline fields that put a task in the queue; by way of a review, if it may have to wait."""
    may_wait = {"$or": ["$has_parents", "$debounced"]}
    return {
        "stage": {"$cond": [may_wait, BLOCKED, stage_when_free(now)]},
        "review": {"$cond": [may_wait, ObjectId(), REMOVE]},
    }


def enter(document: Document) -> Document:
    """`entering`, for a document that is about to be inserted, and with its unique key."""
    if document.get("has_parents") or document.get("debounced"):
        document = document | {"stage": BLOCKED, "review": ObjectId()}
    return document | ({"key_slot": KEY_HELD} if "unique_key" in document else {})


def reviving(now: float) -> Document:
    """Pipeline fields that give an ended task a new life. A taken unique key refuses them."""
    return {
        **entering(now),
        "ended": False,
        "attempts": 0,
        "crashes": 0,
        "generation": {"$add": ["$generation", 1]},
        "news": ObjectId(),
        "key_slot": {"$cond": ["$unique_key", KEY_HELD, REMOVE]},
        **removed(["result", "error", "expires_at", "skipped", "progress", "worker_id"]),
        **removed(["started_at", "completed_at", "run_seconds"]),
    }
