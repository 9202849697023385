"""Reading and changing schedules, of both sources alike."""

from __future__ import annotations

import heapq
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol

from leveret.core import schedules
from leveret.core.codec import to_json
from leveret.core.records import ScheduleRecord
from leveret.core.schedules import API, CODE, Edit, ScheduleFilter, StoredSchedule

if TYPE_CHECKING:
    from leveret.stores.protocol import Store

_ALL = 2**31 - 1


class Schedules(Protocol):
    """In a store, or behind a server. Those that change one return whether it existed."""

    def put(
        self, name: str, task_name: str, rule: str, call: str, connection: Any = None
    ) -> bool: ...

    def remove(self, name: str, connection: Any = None) -> bool: ...

    def set_paused(self, name: str, paused: bool, if_missing: StoredSchedule | None = None) -> bool:
        """`if_missing` is for a periodic task that no worker has started yet."""

    def note_run(self, name: str, task_id: str) -> bool: ...

    def page(self, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        """By name. A periodic task's comes under that task's present name."""


class StoreSchedules:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, name: str, task_name: str, rule: str, call: str, connection: Any = None) -> bool:
        given = StoredSchedule(name, API, task_name, rule, call)
        return self._edit(name, partial(schedules.put, given=given), connection)

    def remove(self, name: str, connection: Any = None) -> bool:
        return self._edit(name, schedules.remove, connection)

    def set_paused(self, name: str, paused: bool, if_missing: StoredSchedule | None = None) -> bool:
        def change(old: StoredSchedule | None, now: float) -> StoredSchedule | None:
            return schedules.set_paused(old or if_missing, now, paused)

        return self._edit(name, change) or if_missing is not None

    def note_run(self, name: str, task_id: str) -> bool:
        return self._edit(
            name, lambda old, now: old and old._replace(last_at=now, last_task_id=task_id)
        )

    def page(self, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        of_code = [each for each in self._of_code_after(after) if each.name.startswith(prefix)]
        return _merged(of_code, self._store.schedules.page(API, prefix, after, limit), limit)

    def search(
        self, where: ScheduleFilter, after: str, limit: int
    ) -> tuple[list[StoredSchedule], int]:
        """As `page`, and how many match from there on."""
        of_code = list(filter(where.matches, self._of_code_after(after)))
        made, count = self._store.schedules.search(where, after, limit)
        return _merged(of_code, made, limit), count + len(of_code)

    def _of_code_after(self, after: str) -> list[StoredSchedule]:
        named = (each._replace(name=each.task_name) for each in self._of_code())
        return sorted(each for each in named if each.name > after)

    def _edit(self, name: str, change: Edit, connection: Any = None) -> bool:
        known = next((each for each in self._of_code() if each.task_name == name), None)

        def edit(old: StoredSchedule | None, now: float) -> StoredSchedule | None:
            return change(old or known, now)

        return bool(
            self._store.schedules.edit(known.name if known else name, edit, connection) or known
        )

    def _of_code(self) -> list[StoredSchedule]:
        """With those that only Leveret 1.0 has run."""
        found = {each.name: each for each in self._store.schedules.page(CODE, "", "", _ALL)}
        for name, label, _, next_at, last_at, task_id in self._store.records.read(ScheduleRecord):
            stored = found.get(name) or StoredSchedule(name, CODE, name, to_json({"label": label}))
            if (last_at or 0) > (stored.last_at or 0):
                stored = stored._replace(last_at=last_at, last_task_id=task_id)
            found[name] = stored._replace(next_at=next_at)
        return list(found.values())


def _merged(
    one: list[StoredSchedule], other: list[StoredSchedule], limit: int
) -> list[StoredSchedule]:
    return list(islice(heapq.merge(one, other, key=lambda each: each.name), limit))


def find(within: Schedules, name: str) -> StoredSchedule | None:
    return next((each for each in within.page(name, "", 1) if each.name == name), None)
