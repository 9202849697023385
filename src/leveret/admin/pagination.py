"""Listings in pages, newest first, and the cursors that continue them."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from leveret.core.errors import InvalidValue
from leveret.core.text import clip, to_id
from leveret.stores.queries import END_OF_TIME, LOWEST_ID, Position, Queries, Scan, TaskFilter

_DAY_MS = 86_400_000


class Cursor(NamedTuple):
    """Ids are time-ordered, but those imported from elsewhere are random, and nearly all of them
    would sort as newer than anything. So ids from `horizon` up come last, once it has `wrapped`."""

    position: Position
    horizon: str
    wrapped: bool = False

    @classmethod
    def start(cls, where: TaskFilter) -> Cursor:
        tomorrow = f"{int(time.time() * 1000) + _DAY_MS:012x}"
        horizon = to_id(tomorrow.ljust(32, "0"))
        if where.by_ending:
            return cls(Position(), LOWEST_ID, wrapped=True)
        return cls(Position(id=horizon), horizon)

    @classmethod
    def parse(cls, text: str) -> Cursor:
        try:
            completed_at, task_id, horizon, wrapped = text.strip().split("_")
            if not (math.isfinite(at := float(completed_at)) and 0 <= at <= END_OF_TIME):
                raise ValueError(completed_at)
            return cls(Position(at, to_id(task_id)), to_id(horizon), wrapped == "1")
        except ValueError:
            raise InvalidValue(
                f"cursor must be one that an earlier page gave, not {clip(text, 80)!r}."
            ) from None

    def __str__(self) -> str:
        completed_at, task_id = self.position
        return f"{completed_at!r}_{task_id}_{self.horizon}_{self.wrapped:d}"

    def after(self, scan: Scan) -> Cursor | None:
        if scan.resume:
            return self._replace(position=scan.resume)
        return None if self.wrapped else Cursor(Position(), self.horizon, wrapped=True)


def step(
    queries: Queries, where: TaskFilter, limit: int, cursor: Cursor
) -> tuple[list[str], Cursor | None]:
    above = cursor.horizon if cursor.wrapped else LOWEST_ID
    scan = queries.scan(where, limit, cursor.position, above)
    return scan.ids, cursor.after(scan)


def page(
    queries: Queries, where: TaskFilter, limit: int, cursor: Cursor, seconds: float
) -> tuple[list[str], Cursor | None]:
    """Search until `limit` are found, or for about this long once matches prove to be rare."""
    deadline = time.monotonic() + seconds
    ids: list[str] = []
    following: Cursor | None = cursor
    while following and len(ids) < limit:
        was_wrapped = following.wrapped
        found, following = step(queries, where, limit - len(ids), following)
        ids += found
        if following and following.wrapped == was_wrapped and time.monotonic() > deadline:
            break
    return ids, following


def batches(queries: Queries, where: TaskFilter, size: int) -> Iterator[list[str]]:
    """Every match once. Tasks that come to match behind the cursor are left, so this ends."""
    cursor: Cursor | None = Cursor.start(where)
    while cursor:
        ids, cursor = step(queries, where, size, cursor)
        if ids:
            yield ids
