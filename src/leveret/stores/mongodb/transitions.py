"""Applies transitions with no lock: read, let core decide, and write if nothing has changed.

The write also leaves the marks for what must follow, which `edges.follow_up` works off.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from bson import ObjectId
from pymongo import UpdateMany
from pymongo.collection import Collection

from leveret.core.graph import Parents
from leveret.core.outcomes import Outcome
from leveret.core.records import BLOCKED, COMPLETED, RESERVED, RUNNING
from leveret.core.state import TaskState, Transition, Update, is_job
from leveret.stores.mongodb.database import (
    Collections,
    Document,
    among,
    chunks,
    ids_of,
    looked_up,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import (
    NOT_SET,
    OF_A_LIFE,
    OF_A_RUN,
    REMOVE,
    VISIBLE,
    to_fields,
    to_state,
    without_none,
)
from leveret.stores.mongodb.parents import parents_of

# Every write that bears on a transition changes one of these.
_GUARD = (
    *("stage", "token", "cancel_requested", "generation", "review", "key_slot"),
    *("attempts", "scheduled_at", "expires_at", "extras"),
)
FIELDS = [*{*TaskState._fields, *_GUARD, "ended", "unresolved", "has_parents", "handler"}]
_COMPLETIONS_A_STATEMENT = 100
_SMALL_RESULT = 10_000

_Fields = tuple[tuple[str, Any], ...]


def apply(db: Collections, steps: Mapping[str, Transition]) -> list[Update]:
    return [
        update for ids in chunks(steps) for update in apply_to(db, _read(db, ids), steps, db.tasks)
    ]


def apply_to(
    db: Collections,
    documents: Sequence[Document],
    steps: Mapping[str, Transition],
    tasks: Collection[Document],
) -> list[Update]:
    """For documents that were read with `FIELDS`. `tasks` says how durable the writes must be."""
    applied: list[Update] = []
    while documents:
        parents, now = parents_of(db, list(filter(_may_wait, documents))), db.clock.now()
        stamp, writes = ObjectId(), []
        for document in documents:
            task = to_state(document, parents.get(document["_id"], Parents()))
            if (change := steps[task.id](task, now)) is not None:
                update = Update(task, change)
                if fields := _marked(update, document, stamp):
                    writes.append((update, document, fields))
                else:
                    applied.append(update)
        written, overtaken = _write(tasks, writes, stamp)
        applied += [update for update, _, _ in writes if update.task.id in written]
        documents = _read(db, overtaken) if overtaken else []
    return applied


def complete(db: Collections, completions: Sequence[Outcome]) -> set[str]:
    """`transitions.complete` without the read. Those that share a statement are twice as fast."""
    alike = defaultdict(list)
    for each in completions:
        is_large = len(each.result or "") > _SMALL_RESULT
        alike[each.token, each.progress, is_large and each.id].append(each)
    stamp = ObjectId()
    ending = {"stage": COMPLETED, "completed_at": db.clock.now(), "ended": True, "news": stamp}
    ending |= {"stamp": stamp} | dict.fromkeys([*OF_A_LIFE, "error"], REMOVE)
    requests = []
    for (token, progress, _), group in alike.items():
        for part in chunks(group, _COMPLETIONS_A_STATEMENT):
            ids = [each.id for each in part]
            fields = ending | ({"progress": {"$literal": progress}} if progress else {})
            fields["run_seconds"] = looked_up("_id", {each.id: each.seconds for each in part})
            fields["result"] = looked_up("_id", {each.id: each.result for each in part})
            where = {"_id": among(ids), "token": token, "cancel_requested": NOT_SET}
            requests.append(UpdateMany(where, [{"$set": fields}], hint="_id_"))
    ids = [each.id for each in completions]
    if not ids or db.tasks.bulk_write(requests, ordered=False).matched_count == len(ids):
        return set(ids)
    return _stamped(db.tasks, ids, stamp)


def _read(db: Collections, ids: Sequence[str]) -> list[Document]:
    return list(db.tasks.find({"_id": among(ids)} | VISIBLE, FIELDS, hint="_id_"))


def _may_wait(document: Document) -> bool:
    may_be_held = document["ended"] or document["stage"] == BLOCKED or is_job(document["task_name"])
    return may_be_held and "has_parents" in document


def _marked(update: Update, document: Document, stamp: ObjectId) -> Document:
    """The fields that change, with the marks for what must follow."""
    fields, stage = to_fields(update.change), update.stage
    if update.follows_predecessors:  # The review adds those edges.
        fields["stage"] = stage = BLOCKED
    if stage == update.task.stage:
        fields.pop("stage", None)
    else:
        fields |= {"parked": None, "review": stamp if stage == BLOCKED else None}
    if update.change.keys() & {"concurrency_key", "rate_key"}:
        fields["parked"] = None
    if update.ends:
        fields |= dict.fromkeys(OF_A_LIFE) | {"ended": True, "news": stamp}
    elif update.revives or update.blames_another:
        fields |= {"ended": not update.revives, "news": stamp}
        fields["generation"] = document["generation"] + 1
    elif stage != RUNNING:
        fields |= dict.fromkeys(OF_A_RUN)
    elif "started_at" in fields:  # Only a job's lock is taken or renewed by a transition.
        fields["locked_at"] = fields["started_at"]
    known = fields.keys() & FIELDS
    return {k: v for k, v in fields.items() if k not in known or v != document.get(k)}


def _write(
    tasks: Collection[Document],
    writes: Sequence[tuple[Update, Document, Document]],
    stamp: ObjectId,
) -> tuple[set[str], list[str]]:
    """Returns the ids written, and those that another write overtook. The rest lost their key."""
    alike: dict[tuple[_Fields, _Fields, object], list[str]] = defaultdict(list)
    for update, document, fields in writes:
        as_read = tuple((name, document.get(name)) for name in _GUARD)
        # A refused key stops its statement, which must not hold up others.
        apart = bool(fields.get("key_slot")) and update.task.id
        alike[as_read, tuple(fields.items()), apart].append(update.task.id)
    groups, requests = list(alike.values()), []
    for (guard, changed, _), ids in alike.items():
        change = {"$set": without_none(dict(changed)) | {"stamp": stamp}}
        change["$unset"] = {name: "" for name, value in changed if value is None}
        if str(change["$set"].get("lane")).endswith(RESERVED) and "pins" not in change["$unset"]:
            change["$push"] = {"pins": {"$each": []}}  # Leveret 1.0 may have read its old lane.
        requests.append(UpdateMany({"_id": among(ids), **dict(guard)}, change, hint="_id_"))
    refused, matched = write_unless_taken(tasks, requests)
    tried = [each for n, ids in enumerate(groups) if n not in refused for each in ids]
    written = set(tried) if matched == len(tried) else _stamped(tasks, tried, stamp)
    return written, [each for each in tried if each not in written]


def _stamped(tasks: Collection[Document], ids: Sequence[str], stamp: ObjectId) -> set[str]:
    return set(ids_of(tasks.find({"_id": among(ids), "stamp": stamp}, ["_id"], hint="_id_")))
