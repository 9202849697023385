"""Every change of a stored task other than a claim: its outcome, a cancel, a requeue, expiry."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bson import ObjectId
from pymongo import UpdateMany, UpdateOne

from leveret.core import outcomes as rules
from leveret.core.admission import Dropped, dropped_error
from leveret.core.records import CANCELLED, EXPIRED, PENDING, RUNNING, Outcome, Report
from leveret.stores.mongodb import edges
from leveret.stores.mongodb.database import (
    Collections,
    Document,
    among,
    chunks,
    ids_of,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import (
    HIDDEN,
    IS_SET,
    NOT_SET,
    OF_A_RUN,
    REMOVE,
    WAITING,
    ending,
    literal,
    removed,
    reviving,
    stage_when_free,
)

_OUTCOMES_A_STATEMENT = 100
_SMALL_RESULT = 10_000


def change(db: Collections, ids: Sequence[str], where: Document, fields: Document) -> list[str]:
    """Set pipeline fields on those that match. Returns their ids."""
    changed: list[str] = []
    for part in chunks(ids):
        stamp = {"stamp": ObjectId()}
        these = {"_id": among(part)}
        count = db.tasks.update_many(these | where, [{"$set": fields | stamp}], hint="_id_")
        if count.matched_count == len(part):
            changed += part
        elif count.matched_count:
            changed += ids_of(db.tasks.find(these | stamp, ["_id"]))
    return changed


def settle(db: Collections, outcomes: Sequence[Outcome]) -> set[str]:
    stamp = {"stamp": ObjectId()}
    if _apply(db, outcomes, NOT_SET, stamp) == len(outcomes):
        return {outcome.id for outcome in outcomes}
    _apply(db, map(rules.overruled_by_cancel, outcomes), IS_SET, stamp)
    these = {"_id": among(outcome.id for outcome in outcomes)}
    return set(ids_of(db.tasks.find(these | stamp, ["_id"])))


def outcome_fields(outcome: Outcome, now: float) -> list[Document]:
    """The update pipeline for an outcome."""
    fields: Document = {}
    for name in ("state", "progress"):
        if getattr(outcome, name) is not None:
            fields[name] = literal(getattr(outcome, name))
    if outcome.failure:
        fields["failures"] = {"$concat": [{"$ifNull": ["$failures", ""]}, literal(outcome.failure)]}
    if outcome.refund:
        fields["attempts"] = {"$subtract": ["$attempts", 1]}
    if outcome.crashed:
        fields["crashes"] = {"$add": ["$crashes", 1]}
    if outcome.seconds is not None:
        fields |= {"run_seconds": outcome.seconds, "expires_at": REMOVE}
    if outcome.status != PENDING:
        fields |= ending(outcome.status, now, outcome.error) | {"result": literal(outcome.result)}
        return [{"$set": fields}]
    if outcome.error is not None:
        fields["error"] = literal(outcome.error)
    if outcome.scheduled_at is not None:
        fields["scheduled_at"] = outcome.scheduled_at
    elif outcome.delay is not None:
        fields["scheduled_at"] = now + outcome.delay
    fields |= removed([*OF_A_RUN, "worker_id", "started_at"])
    return [{"$set": fields}, {"$set": {"stage": stage_when_free(now)}}]


def report(db: Collections, reports: Sequence[Report]) -> None:
    requests = [
        UpdateOne({"_id": each.id, "token": each.token}, {"$set": {"progress": each.progress}})
        for each in reports
    ]
    if requests:
        db.tasks.bulk_write(requests, ordered=False)


def cancel(db: Collections, ids: Sequence[str], running: bool) -> list[str]:
    fields = ending(CANCELLED, db.clock.now(), rules.CANCELLED_ON_REQUEST)
    affected: set[str] = set()
    left = list(dict.fromkeys(ids))
    while left:
        affected.update(change(db, left, {"stage": among(WAITING)}, fields))
        left = [each for each in left if each not in affected]
        if not running:
            break
        affected.update(change(db, left, {"stage": RUNNING}, {"cancel_requested": True}))
        # Those that went back from running to pending between the two writes.
        left = _matching(db, set(left) - affected, {"stage": among([*WAITING, RUNNING])})
    return [each for each in dict.fromkeys(ids) if each in affected]


def requeue(db: Collections, ids: Sequence[str]) -> list[str]:
    edges.follow_up(db)
    is_ended = {"ended": True, "stage": {"$nin": HIDDEN}}
    fields = ["generation", "handler", "skipped", "requeued_by"]
    this_call = ObjectId()
    waiting = [
        task
        for part in chunks(dict.fromkeys(ids))
        for task in db.tasks.find({"_id": among(part)} | is_ended, fields, hint="_id_")
    ]
    revived: set[str] = set()
    while waiting:  # Again while it helps, since a parent's return may clear the way for a child.
        for part in chunks(waiting):
            _revive(db, part, is_ended, this_call)
        edges.follow_up(db)
        before = {task["_id"]: task for task in waiting}
        back = {
            task["_id"]
            for part in chunks(before)
            for task in db.tasks.find({"_id": among(part)}, fields)
            if task["generation"] > before[task["_id"]]["generation"]
            and (task.get("requeued_by") == this_call or "skipped" in before[task["_id"]])
        }
        revived |= back
        waiting = [task for task in waiting if back and task["_id"] not in back]
    return [each for each in dict.fromkeys(ids) if each in revived]


def drop(db: Collections, tasks: Sequence[Dropped], now: float) -> list[Dropped]:
    """End pending tasks unrun. Returns those that were still pending."""
    ended: set[str] = set()
    for status in {task.status for task in tasks}:
        where: Document = {"stage": among(WAITING)}
        if status == EXPIRED:
            where["expires_at"] = {"$lte": now}
        ids = [task.id for task in tasks if task.status == status]
        ended.update(change(db, ids, where, ending(status, now, dropped_error(status))))
    return [task for task in tasks if task.id in ended]


def expire(db: Collections, limit: int) -> list[Dropped]:
    now = db.clock.read()
    where = {"expires_at": {"$lte": now}, "ended": False, "stage": among(WAITING)}
    overdue = ids_of(db.tasks.find(where, ["_id"], hint="expiry", limit=limit))
    return drop(db, [Dropped(task_id, EXPIRED) for task_id in overdue], now)


def _apply(db: Collections, outcomes: Iterable[Outcome], cancel: Document, stamp: Document) -> int:
    """Outcomes that differ only in result and run time share a statement: it's twice as fast."""
    alike: dict[Outcome, list[Outcome]] = {}
    for outcome in outcomes:
        is_small = outcome.result is not None and len(outcome.result) < _SMALL_RESULT
        shape = outcome._replace(
            id="",
            result="" if is_small else outcome.result,
            seconds=None if outcome.seconds is None else 0.0,
        )
        alike.setdefault(shape, []).append(outcome)
    now = db.clock.now()
    requests = []
    for shape, group in alike.items():
        for part in chunks(group, _OUTCOMES_A_STATEMENT):
            ids = [outcome.id for outcome in part]
            first, *rest = outcome_fields(shape, now)
            fields = first["$set"] | stamp
            if shape.seconds is not None:
                fields["run_seconds"] = _own(ids, [outcome.seconds for outcome in part])
            if shape.result == "":
                fields["result"] = _own(ids, [outcome.result for outcome in part])
            where = {"_id": among(ids), "token": shape.token, "cancel_requested": cancel}
            requests.append(UpdateMany(where, [{"$set": fields}, *rest], hint="_id_"))
    return db.tasks.bulk_write(requests, ordered=False).matched_count if requests else 0


def _own(ids: list[str], values: list[object]) -> object:
    """An expression that gives each task the value at its place."""
    if len(set(values)) == 1:
        return literal(values[0])
    return {"$arrayElemAt": [literal(values), {"$indexOfArray": [literal(ids), "$_id"]}]}


def _matching(db: Collections, ids: Iterable[str], where: Document) -> list[str]:
    found = (db.tasks.find({"_id": among(part)} | where, ["_id"]) for part in chunks(ids))
    return [task_id for tasks in found for task_id in ids_of(tasks)]


def _revive(db: Collections, tasks: Sequence[Document], is_ended: Document, by: ObjectId) -> None:
    verdicts = edges.outlook(db, tasks)
    now = db.clock.now()
    steps = [{"$set": {"scheduled_at": now, "requeued_by": by}}, {"$set": reviving(now)}]
    requests = [
        UpdateOne({"_id": task["_id"], "generation": task["generation"]} | is_ended, steps)
        for task in tasks
        if not isinstance(verdicts[task["_id"]], str)
    ]
    write_unless_taken(db.tasks, requests)
