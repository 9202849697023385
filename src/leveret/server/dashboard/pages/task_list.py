"""The list of tasks. An open one keeps its rows, goes on searching, and counts what is new."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from leveret.core.errors import InvalidValue
from leveret.core.records import TaskRecord
from leveret.core.text import to_id
from leveret.runtime import pagination, reasons
from leveret.runtime.filters import parse_filter
from leveret.runtime.pagination import Cursor
from leveret.server.dashboard.view import View, Visit
from leveret.stores.queries import TaskFilter

_SIZE = 50
_MOST_NEW = 1000
_SEARCH_SECONDS = 0.05


@dataclass
class Rows:
    """As text, these go with the page, so that its socket carries on with the same."""

    ids: list[str]
    cursor: str | None
    is_looking: bool

    def __str__(self) -> str:
        return " ".join([self.cursor or "-", f"{self.is_looking:d}", *self.ids])

    @classmethod
    def parse(cls, text: str) -> Rows | None:
        with suppress(ValueError):
            cursor, is_looking, *ids = text.split()
            following = None if cursor == "-" else str(Cursor.parse(cursor))
            return cls(list(map(to_id, ids[:_SIZE])), following, is_looking == "1")
        return None


def task_list(visit: Visit) -> View:
    where, start = parse_filter(visit.query), visit.query.get("cursor") or None
    held = Rows.parse(visit.memory.get("held", ""))
    rows = held or Rows([], start, is_looking=True)
    records = pagination.fetch(visit.store, rows.ids)
    new: list[str] = []
    if rows.is_looking:
        records += _look_further(visit, where, rows, records)
    elif not start:
        new = _new_matches(visit, where, rows)
    if new and not rows.ids:  # There is nothing to hold still.
        rows, new = Rows([], None, is_looking=True), []
        records = _look_further(visit, where, rows, [])
    visit.memory["held"] = str(rows)
    now = visit.store.now()
    values = {
        "rows": rows,
        "records": {record.id: record for record in records},
        "reasons": {each.id: reasons.waiting_for(each, now, visit.fleet) for each in records},
        "lost": {each.id for each in records if reasons.has_lost_worker(each, visit.fleet)},
        "new": len(new),
        "most_new": _MOST_NEW,
        "is_looking": rows.is_looking,
    }
    title = f"{where.status.title()} tasks" if where.status else "Tasks"
    return View("tasks", f"{title}: {where.text}" if where.text else title, values)


def _look_further(
    visit: Visit, where: TaskFilter, rows: Rows, known: list[TaskRecord]
) -> list[TaskRecord]:
    found, cursor = _with_this_id(visit, where), None
    if not found:
        found, cursor = visit.admin.tasks(
            where, _SIZE - len(rows.ids), rows.cursor, seconds=_SEARCH_SECONDS
        )
    found = [each for each in found if each.id not in rows.ids]
    rows.ids += [each.id for each in found]
    is_full = len(rows.ids) >= _SIZE or pagination.fills_a_page([*known, *found])
    rows.cursor, rows.is_looking = cursor, bool(cursor) and not is_full
    return found


def _with_this_id(visit: Visit, where: TaskFilter) -> list[TaskRecord]:
    """A whole id, with no other filter, finds its task at once."""
    with suppress(InvalidValue):
        if where == TaskFilter(text=where.text):
            return visit.store.fetch([to_id(where.text)])
    return []


def _new_matches(visit: Visit, where: TaskFilter, rows: Rows) -> list[str]:
    fresh, _ = pagination.step(visit.store.queries, where, _MOST_NEW + _SIZE, Cursor.start(where))
    held = set(rows.ids)
    if rows.cursor and (still := [each for each in fresh if each in held]):
        fresh = list(takewhile(still[-1].__ne__, fresh))  # The rest are on later pages.
    return [each for each in fresh if each not in held]
