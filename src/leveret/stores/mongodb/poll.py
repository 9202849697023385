"""One command that says which of a claim's reads would find anything. Most would not."""

from __future__ import annotations

from typing import NamedTuple

from pymongo.collection import Collection

from leveret.core.admission import ClaimRequest
from leveret.core.records import AT_CONCURRENCY_LIMIT, READY, SCHEDULED, UNRESOLVED, Hold
from leveret.core.scope import Scope
from leveret.stores.mongodb import batches, edges, limits
from leveret.stores.mongodb.database import Collections, Document, ids_of


class Poll(NamedTuple):
    scope: Scope
    next_due: float | None
    needs_upkeep: bool
    has_ready: bool
    has_lines: bool

    def outdated(self) -> Poll:
        """Once the claim has moved tasks, they may be anywhere."""
        return self._replace(has_ready=True, has_lines=True)


def poll(db: Collections, request: ClaimRequest, now: float) -> Poll:
    def read(kind: str, collection: Collection[Document], where: Document, *rest: Document) -> None:
        fields = {"kind": kind, "until": 1, "scheduled_at": 1}
        pipeline = [{"$match": where}, *rest, {"$project": fields}]
        steps.append({"$unionWith": {"coll": collection.name, "pipeline": pipeline}})

    steps: list[Document] = [{"$set": {"kind": "pause"}}]
    first: Document = {"$limit": 1}
    read("hold", db.holds, {"until": {"$gt": now}})
    read("scheduled", db.tasks, {"stage": SCHEDULED}, {"$sort": {"scheduled_at": 1}}, first)
    read("upkeep", db.tasks, {"stage": UNRESOLVED}, first)
    read("upkeep", db.tasks, edges.with_news(for_all=False), first)
    read("upkeep", db.tasks, edges.to_review(for_all=False), first)
    read("upkeep", db.batches, batches.overdue(now), first)
    read("ready", db.tasks, {"stage": READY}, first)
    read("line", db.tasks, limits.parked_at(AT_CONCURRENCY_LIMIT), first)
    read("line", db.alarms, {}, first)

    found: dict[str, list[Document]] = {}
    for each in db.pauses.aggregate(steps):
        found.setdefault(each["kind"], []).append(each)
    holds = [Hold(each["_id"], each["until"]) for each in found.get("hold", ())]
    next_due = float(found["scheduled"][0]["scheduled_at"]) if "scheduled" in found else None
    return Poll(
        Scope(request, ids_of(found.get("pause", ())), holds),
        next_due,
        needs_upkeep="upkeep" in found or (next_due is not None and next_due <= now),
        has_ready="ready" in found,
        has_lines="line" in found,
    )
