"""Revocations at a claim. `aim` is the target until a once-only one has been spent on a task."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from leveret.core import revocation as rules
from leveret.core.admission import Admission, Candidate, revocation_targets
from leveret.core.records import CANCELLED, Revocation
from leveret.core.specs import Catalog
from leveret.stores.mongodb import records
from leveret.stores.mongodb.database import Collections, among


def aimed_at(db: Collections, tasks: Iterable[Candidate], catalog: Catalog) -> list[Revocation]:
    targets = {each for t in tasks for each in revocation_targets(t.id, t.task_name, catalog)}
    return records.read(db, Revocation, list(targets))


def spend(
    db: Collections,
    admission: Admission,
    tasks: Sequence[Candidate],
    found: Sequence[Revocation],
    catalog: Catalog,
) -> list[str] | None:
    """Aim each once-only revocation at the one task that it stops, so that a crash changes nothing.

    Returns those aims, to `forget` once the tasks have ended; None if another worker was first.
    """
    cancelled = {task.id for task in admission.dropped if task.status == CANCELLED}
    stopped = [task for task in tasks if task.id in cancelled]
    by_id = {each.target for each in found}
    aims = []
    for target in admission.spent:
        aim = target
        named = [t for t in stopped if target in revocation_targets(t.id, t.task_name, catalog)[1:]]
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
