"""The part of `TaskQueue` that finds tasks."""

from __future__ import annotations

import heapq
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, TypedDict, Unpack

from leveret.app.task import Task
from leveret.app.task_info import TaskInfo, infos_of
from leveret.core.errors import InvalidType
from leveret.core.options import to_integer
from leveret.core.times import to_datetime
from leveret.runtime.engine import Engine
from leveret.runtime.filters import parse_filter, refuse_blanks
from leveret.runtime.threads import in_thread, iterate_in_thread
from leveret.stores.queries import TaskFilter

_PAGE = 200


class Filters(TypedDict, total=False):
    status: str | None
    task: Task[..., Any] | str | None
    queue: str | None
    error: str | None
    since: datetime | timedelta | str | None
    until: datetime | timedelta | str | None


class Search:
    _engine: Engine

    def find(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> Iterator[TaskInfo]:
        """The tasks that meet every filter, newest first, read from the store as you go.

        `error` is text in the error. `since` and `until` bound the time of the enqueue; each is a
        time, or an age such as a `timedelta` or "2h".
        """
        limit = None if limit is None else to_integer(limit, "limit", 0)
        scopes = self._scopes(filters)
        found = heapq.merge(
            *(self._infos(where, min(limit or _PAGE, _PAGE)) for where in scopes),
            key=lambda info: (scopes[0].by_ending and info.completed_at, info.id),
            reverse=True,
        )
        return islice(found, limit)

    def afind(
        self, *, limit: int | None = None, **filters: Unpack[Filters]
    ) -> AsyncIterator[TaskInfo]:
        return iterate_in_thread(self.find(limit=limit, **filters))

    def count(self, **filters: Unpack[Filters]) -> int:
        """Exactly how many `find` would give."""
        return sum(map(self._engine.gateway.count, self._scopes(filters)))

    async def acount(self, **filters: Unpack[Filters]) -> int:
        return await in_thread(lambda: self.count(**filters))

    def _infos(self, where: TaskFilter, size: int) -> Iterator[TaskInfo]:
        records, cursor = self._engine.gateway.find(where, size, None)
        yield from infos_of(self._engine, records)
        while cursor:
            records, cursor = self._engine.gateway.find(where, size, cursor)
            yield from infos_of(self._engine, records)

    def _scopes(self, filters: Filters) -> list[TaskFilter]:
        """One for each name that the task has had."""
        if unknown := filters.keys() - Filters.__optional_keys__:
            known = ", ".join(Filters.__annotations__)
            raise InvalidType(f"{min(unknown)!r} is not a filter. The filters are: {known}.")
        texts = {name: _as_text(value, name) for name, value in filters.items()}
        refuse_blanks(texts)
        where = parse_filter(texts)
        if where.task_name is None:
            return [where]
        return [replace(where, task_name=n) for n in self._engine.catalog.names_of(where.task_name)]


def _as_text(value: object, name: str) -> str | None:
    if isinstance(value, Task):
        return value.name
    if isinstance(value, timedelta):
        value = to_datetime(time.time() - value.total_seconds())
    if isinstance(value, datetime):
        return value.isoformat()
    if not isinstance(value, str | None):
        raise InvalidType(f"The filter {name} can't be {value!r}.")
    return value
