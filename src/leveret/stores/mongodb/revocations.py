"""Revocations, by target. `aim` is the target until a once-only one has been spent on a task."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from leveret.core import revocation as rules
from leveret.core.admission import Admission, Candidate, revocation_targets
from leveret.core.records import CANCELLED, Revocation
from leveret.stores.mongodb.database import Collections, Document, among, chunks

_UNSPENT = {"$expr": {"$eq": ["$_id", "$aim"]}}


def put(db: Collections, revocation: Revocation) -> None:
    fields = {"aim": revocation.target, "until": revocation.until, "once": revocation.once}
    db.revocations.replace_one({"_id": revocation.target}, fields, upsert=True)


def remove(db: Collections, target: str) -> bool:
    return bool(db.revocations.delete_one({"_id": target, "aim": target}).deleted_count)


def stored(db: Collections, targets: Sequence[str] | None = None) -> list[Revocation]:
    parts = [{}] if targets is None else [{"_id": among(part)} for part in chunks(targets)]
    return [each for where in parts for each in _find(db, where | _UNSPENT)]


def aimed_at(db: Collections, tasks: Iterable[Candidate]) -> list[Revocation]:
    targets = {target for task in tasks for target in revocation_targets(task.id, task.task_name)}
    return _find(db, {"aim": among(targets)})


def spend(
    db: Collections, admission: Admission, tasks: Sequence[Candidate], found: Sequence[Revocation]
) -> list[str] | None:
    """Aim each once-only revocation at the one task that it stops, so that a crash changes nothing.

    Returns those aims, to `forget` once the tasks have ended; None if another worker was first.
    """
    stopped = {task.id for task in admission.dropped if task.status == CANCELLED}
    by_id = {each.target for each in found}
    aims = []
    for target in admission.spent:
        aim = target
        named = [t for t in tasks if t.id in stopped and rules.task_target(t.task_name) == target]
        if named:
            own = [rules.id_target(task.id) for task in sorted(named)]
            aim = next((each for each in own if each not in by_id), own[0])
            once = {"aim": target, "once": True}
            if not db.revocations.update_one(once, {"$set": {"aim": aim}}).matched_count:
                return None
        aims.append(aim)
    return aims


def forget(db: Collections, aims: Sequence[str]) -> None:
    if aims:
        db.revocations.delete_many({"aim": among(aims), "once": True})


def _find(db: Collections, where: Document) -> list[Revocation]:
    found = db.revocations.find(where)
    return [Revocation(each["aim"], each["until"], each["once"]) for each in found]
