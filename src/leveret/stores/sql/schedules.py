"""`stores.protocol.Schedules` over any `Database`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from leveret.core.records import WORK, NewTask
from leveret.core.schedules import Edit, ScheduleFilter, StoredSchedule, new_version
from leveret.stores.sql import enqueue
from leveret.stores.sql.database import Database, Row, Session


class SqlSchedules:
    def __init__(self, database: Database) -> None:
        self._database = database

    def edit(self, name: str, change: Edit, connection: Any = None) -> StoredSchedule | None:
        def work(session: Session) -> StoredSchedule | None:
            while True:  # Another may add it between the look and the insert.
                found, clock = session.later("lock_schedule", name=name), session.later("time")
                old = next(map(_load, found()), None)
                if (new := change(old, clock()[0][0])) == old:
                    return old
                session.hints.add(WORK)
                if old:
                    session.send("delete_schedule", name=name)
                if not new or session.run(
                    "add_schedule", rows=[new._replace(version=new_version())]
                ):
                    return old

        if connection is None:
            return self._database.atomically(work)
        return self._database.joining(connection, work)

    def page(self, source: str, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        span: dict[str, Any] = {
            "after": after,
            "prefix": prefix,
            "beyond": f"{prefix}\U0010ffff",
            "limit": limit,
        }
        return list(map(_load, self._database.read(f"{source}_schedules", **span)))

    def search(
        self, where: ScheduleFilter, after: str, limit: int
    ) -> tuple[list[StoredSchedule], int]:
        read = partial(self._database.read, by_index=False, after=after, **where._asdict())
        [(count,)] = read("count_schedules")
        return list(map(_load, read("search_schedules", limit=limit))) if count else [], count

    def next_wake(self) -> tuple[float, float | None]:
        [(now, wake_at)] = self._database.read("next_wake")
        return now, wake_at

    def take(self, limit: int, seconds: float) -> list[StoredSchedule]:
        given = {"limit": limit, "seconds": seconds, "version": new_version()}
        return list(map(_load, self._database.write("take_schedules", **given)))

    def advance(self, moves: Sequence[tuple[StoredSchedule, Sequence[NewTask]]]) -> dict[str, str]:
        rows = [
            (
                s.name,
                s.version,
                s.watermark,
                s.next_at,
                s.wake_at,
                s.last_at,
                s.last_task_id,
                s.problem,
                s.owed,
            )
            for s, _ in moves
        ]

        def work(session: Session) -> dict[str, str]:
            won = set(session.column("advance_schedules", moves=rows, version=new_version()))
            lost = {task.id: "" for each, tasks in moves if each.name not in won for task in tasks}
            ticks = [task for each, tasks in moves if each.name in won for task in tasks]
            return lost | enqueue.enqueue(session, ticks)

        # A tick's unique key may be held by a caller's open transaction.
        has_keys = any(task.unique_key for _, tasks in moves for task in tasks)
        return self._database.atomically(work, patient=not has_keys)


def _load(row: Row) -> StoredSchedule:
    stored = StoredSchedule._make(row)
    if type(stored.paused) is bool:
        return stored
    return stored._replace(paused=bool(stored.paused), has_left=bool(stored.has_left))
