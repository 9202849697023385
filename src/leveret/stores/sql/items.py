"""`stores.protocol.Items` over any `Database`."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from leveret.core.batches import Group
from leveret.core.records import Claim
from leveret.stores.sql.database import Database, Rows, Session


class SqlItems:
    def __init__(self, database: Database) -> None:
        self._database = database

    def groups(self, names: Sequence[str]) -> tuple[float, list[Group]]:
        groups = list(map(Group._make, self._database.read("item_groups", names=names)))
        return self._database.read("time")[0][0] if groups else 0.0, groups

    def due(self, key: str, skip: int, limit: int) -> list[tuple[str, float]]:
        return self._database.read("due_items", key=key, skip=skip, limit=limit)

    def take(self, leaders: Sequence[Claim], each: int, size: int, worker_id: str) -> list[Claim]:
        ids, key, token = [leader.id for leader in leaders], leaders[0].batch_key, -leaders[0].token

        def work(session: Session) -> Rows:
            session.send("mark_leaders", ids=ids)
            claim = {"token": token, "worker_id": worker_id, "longest": size}
            bounds = {"limit": each * len(ids), "each": max(each, 1), "size": size}
            return session.later("take_items", key=key, ids=ids, **claim, **bounds)

        claims = map(Claim._make, self._database.atomically(work)())
        return sorted(claims, key=attrgetter("scheduled_at", "id"))
