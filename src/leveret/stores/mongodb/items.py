"""The items of batch tasks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from pymongo import UpdateMany

from leveret.core.batches import Group
from leveret.core.records import GATHERING, Claim
from leveret.stores.mongodb.connection import Connection
from leveret.stores.mongodb.database import Document, among
from leveret.stores.mongodb.documents import (
    CLAIM_FIELDS,
    DUE,
    IS_SET,
    SIZE,
    UNPINNED,
    claiming,
    to_claim,
)

_WAITS = {"stage": among([GATHERING, *DUE])}
_ORDER = [("scheduled_at", 1), ("_id", 1)]


class MongoItems:
    def __init__(self, connection: Connection) -> None:
        self._open = connection.open

    def groups(self, names: Sequence[str]) -> tuple[float, list[Group]]:
        with self._open() as db:
            now = db.clock.read()

            def if_due(value: object, otherwise: object = None) -> Document:
                return {"$cond": [{"$lte": ["$scheduled_at", now]}, value, otherwise]}

            group = {
                "_id": "$batch_key",
                "queue_name": {"$min": "$queue_name"},
                "due": {"$sum": if_due(1)},
                "size": {"$sum": if_due(SIZE)},
                "leaders": {"$sum": {"$toInt": {"$ne": ["$stage", GATHERING]}}},
                "oldest": {"$min": if_due("$scheduled_at")},
                "first_id": {"$min": if_due("$_id")},
                "next_at": {"$min": if_due(None, "$scheduled_at")},
            }
            where = _WAITS | {"batch_key": IS_SET, "task_name": among(names)}
            rows = db.tasks.aggregate([{"$match": where}, {"$group": group}], hint="items")
            return now, [Group(row.pop("_id"), **row) for row in rows]

    def due(self, key: str, skip: int, limit: int) -> list[tuple[str, float]]:
        with self._open() as db:
            where = _WAITS | {"batch_key": key, "scheduled_at": {"$lte": db.clock.read()}}
            found = db.tasks.find(where, ["scheduled_at"], skip, limit, sort=_ORDER, hint="items")
            return [(each["_id"], each["scheduled_at"]) for each in found]

    def take(self, leaders: Sequence[Claim], each: int, size: int, worker_id: str) -> list[Claim]:
        token, wanted = -leaders[0].token, each * len(leaders)
        with self._open() as db:
            now, claims = db.clock.read(), list[Claim]()
            free = _WAITS | UNPINNED
            where = free | {"batch_key": leaders[0].batch_key, "scheduled_at": {"$lte": now}}
            where["expires_at"] = {"$not": {"$lte": now}}
            start = claiming(token, worker_id, now)
            while left := wanted - len(claims):  # Another worker may get some of them first.
                found = list(
                    db.tasks.find(where, {"size": SIZE}, 0, left, sort=_ORDER, hint="items")
                )
                totals = zip(found, accumulate(item["size"] for item in found), strict=True)
                if not (chosen := [item["_id"] for item, total in totals if total <= size]):
                    break
                db.tasks.update_many({"_id": among(chosen)} | free, start, hint="_id_")
                ours = {"_id": among(chosen), "token": token}
                claimed = db.tasks.find(ours, CLAIM_FIELDS, hint="_id_", batch_size=left + 1)
                taken = list(map(to_claim, claimed))
                claims += sorted(taken, key=lambda claim: (claim.scheduled_at, claim.id))
                size -= sum(claim.size for claim in taken)
            marks = []
            for n, leader in enumerate(leaders):
                batch = among(item.id for item in [leader, *claims[n * each : (n + 1) * each]])
                marks.append(
                    UpdateMany({"_id": batch}, {"$set": {"batch_id": leader.id}}, hint="_id_")
                )
            db.unflushed(db.tasks).bulk_write(marks, ordered=False)
            return claims
