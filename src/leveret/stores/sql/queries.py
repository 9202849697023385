"""`stores.queries.Queries` over any `Database`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from leveret.core.graph import Edge
from leveret.core.jobs import NEVER
from leveret.core.records import ENDINGS, PENDING, RUNNING, WORK, TaskRecord
from leveret.stores.queries import (
    CAPACITIES,
    END_OF_TIME,
    LOWEST_ID,
    Backlog,
    Durations,
    FailureGroup,
    KeyBacklog,
    KeyKind,
    Position,
    Scan,
    Tally,
    TaskFilter,
)
from leveret.stores.sql import transitions
from leveret.stores.sql.database import Database, Row, Session
from leveret.stores.sql.steps import delete_with

_WINDOW = 10_000  # rows that one scan looks at
_SOURCES: dict[str | None, Sequence[str]] = {
    None: ["live", "history"],
    PENDING: ["live"],
    RUNNING: ["running"],
    **dict.fromkeys(ENDINGS, ("ending",)),
}


class SqlQueries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def scan(self, where: TaskFilter, limit: int, below: Position, above: str = LOWEST_ID) -> Scan:
        values: dict[str, Any] = {"at": below.completed_at, "below": below.id, "above": above}
        values |= _values(where) | {"limit": limit, "window": max(_WINDOW, limit)}
        found: list[Row] = []
        edges: list[Row] = []  # how far each source that has more was searched
        for source in _SOURCES[where.status]:
            rows = self._database.read(f"scan_{source}", **values)
            found += rows
            if len(rows) == limit:
                edges += sorted(rows)[:1]
            elif source != "running":
                edges += self._database.read(f"edge_of_{source}", **values)
        edge = max(edges, default=None)
        found = sorted({row for row in found if edge is None or row >= edge}, reverse=True)
        if len(found) > limit:
            found, edge = found[:limit], found[limit - 1]
        return Scan([task_id for _, task_id in found], Position(*edge) if edge else None)

    def count(self, where: TaskFilter, cap: int) -> int:
        total, values = 0, _values(where) | {"cap": cap}
        if not where.by_ending:
            total += self._aggregate("count_live", **values)[0][0]
        if statuses := [status for status in ENDINGS if where.status in (None, status)]:
            total += self._aggregate("count_history", statuses=statuses, **values)[0][0]
        return min(total, cap)

    def backlog(self, task_name: str | None = None) -> list[Backlog]:
        rows = self._aggregate("backlog", task_name=task_name, never=NEVER)
        return list(map(Backlog._make, rows))

    def keys(self, queue_name: str, kind: KeyKind) -> list[KeyBacklog]:
        pending = "FILTER (WHERE stage <> 'running')"
        statement = (
            f"SELECT {kind}_key, min({{name}}), count(*) {pending}, count(*) - count(*) {pending}, "
            f"count(*) FILTER (WHERE stage = '{kind}'), min(scheduled_at) {pending}, "
            f"coalesce(max({CAPACITIES[kind]}), 1) FROM leveret_live "
            f"WHERE queue_name = :queue_name AND {kind}_key IS NOT NULL "
            f"GROUP BY 1 HAVING count(*) {pending} > 0"
        )
        return list(map(KeyBacklog._make, self._aggregate(statement, queue_name=queue_name)))

    def ended_since(self, since: float, limit: int) -> list[str]:
        rows = self._database.read("ended_since", since=since, until=END_OF_TIME, limit=limit)
        return [row[0] for row in rows]

    def ended(self, since: float, until: float, step: float) -> list[Tally]:
        read = self._database.read if since else self._aggregate
        return list(map(Tally._make, read("ended", since=since, until=until, step=step)))

    def durations(self, since: float, until: float, bounds: Sequence[float]) -> list[Durations]:
        table = [(float(bound),) for bound in bounds]
        rows = self._database.read("durations", since=since, until=until, bounds=table)
        return list(map(Durations._make, rows))

    def failure_groups(self, limit: int) -> list[FailureGroup]:
        return list(map(FailureGroup._make, self._aggregate("failure_groups", limit=limit)))

    def flow(self, flow_id: str, limit: int, status: str | None = None) -> list[str]:
        rows = self._aggregate("flow", flow_id=flow_id, limit=limit, status=status)
        return [row[0] for row in rows]

    def flow_stages(self, flow_id: str) -> dict[str, int]:
        return {row[0]: row[1] for row in self._aggregate("flow_stages", flow_id=flow_id)}

    def edges(self, ids: Sequence[str], limit: int) -> list[Edge]:
        return list(map(Edge._make, self._database.read("edges", ids=ids, limit=limit)))

    def delete(self, ids: Sequence[str]) -> list[str]:
        return self._database.atomically(lambda session: delete_ended(session, ids))

    def insert(self, records: Sequence[TaskRecord]) -> list[str]:
        def work(session: Session) -> list[str]:
            taken = set(session.column("existing", ids=[record.id for record in records]))
            new = [record for record in records if record.id not in taken]
            session.hints.add(WORK)
            live = session.column("copy_live", records=[r for r in new if r.stage not in ENDINGS])
            ended = session.column("copy_ended", records=[r for r in new if r.stage in ENDINGS])
            return live + ended

        return self._database.atomically(work)

    def _aggregate(self, name: str, /, **values: Any) -> list[Row]:
        """A read over much of a table, where the planner knows best."""
        return self._database.read(name, by_index=False, **values)


def _values(where: TaskFilter) -> dict[str, Any]:
    return vars(where) | {"quoted_text": where.quoted_text, "id_part": where.id_part}


def delete_ended(session: Session, ids: Sequence[str]) -> list[str]:
    transitions.wake_children(session, ids)  # on edges that were unchecked, or left open
    deleted = session.column("delete_ended", ids=ids)
    delete_with(session, deleted)
    return deleted
