"""Where a worker's ready tasks stand. A lane is the tasks of one queue and name with no fair key.

Finding the lanes takes a hop through an index for each, past whatever dead entries lie between.
That is cheap unless there are hundreds, or an old snapshot keeps the dead ones. Then it is done
rarely, and claims in between go on from where the last one stopped.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from leveret.core.records import RESERVED
from leveret.core.scope import Scope
from leveret.stores.queries import LOWEST_ID

Position = tuple[int, float, str]  # rank, time and id
Lane = tuple[str, str]  # a queue and a stored name

LAST_RANK = 2**31
_START: Position = (-LAST_RANK, 0.0, LOWEST_ID)
_MOST_MERGED = 32
_MOST_RECENT = 4
_CHEAP = 0.001  # seconds of effort
_REST_FACTOR, _LONGEST_REST = 50, 2.0
_CREDIT = 2.5  # how much rest may be owed for looks that a hint has asked for
_REST_IN_A_DRAIN = 0.05


class Choice(NamedTuple):
    """The lanes for one claim."""

    lanes: list[Lane]
    width: int  # how many the statement merges
    values: dict[str, Any]
    has_others: bool


class Lanes:
    def __init__(self) -> None:
        self._heads: dict[Lane, Position] = {}  # nothing of a lane was seen before this
        self._exhausted: set[Lane] = set()
        self._recent: list[Lane] = []
        self._costly_until = 0.0
        self._draining_until = 0.0

    @property
    def rest_left(self) -> float:
        """For how long they should not be looked for again."""
        return max(self._costly_until, self._draining_until) - time.monotonic()

    @property
    def is_costly(self) -> bool:
        return time.monotonic() < self._costly_until

    def expected(self, choice: Choice, scope: Scope) -> list[str]:
        """The lanes whose having tasks would not make this choice wrong."""
        foreign = [lane for lane in self._heads if not scope.includes(*lane)]
        # A pause may have ended, and is known only after a poll.
        foreign = [lane for lane in foreign if lane[0] not in scope.paused]
        return [RESERVED.join(lane) for lane in choice.lanes + foreign]

    def found(self, rows: Iterable[Sequence[Any]], effort: float) -> None:
        heads = {(queue, name): (rank, due, task_id) for rank, due, task_id, queue, name in rows}
        # New work tends to come where the last came.
        empty = {lane: self._heads[lane] for lane in self._recent if lane not in heads}
        self._heads, self._exhausted = heads | empty, set(empty)
        self._draining_until = 0.0
        if effort > _CHEAP:
            rest = min(_REST_FACTOR * effort, _LONGEST_REST)
            self._costly_until = max(self._costly_until, time.monotonic()) + rest
        else:
            self._costly_until = 0.0

    def end_drain(self) -> None:
        self._draining_until = 0.0

    def may_look_early(self) -> bool:
        return self._costly_until - time.monotonic() < _CREDIT

    def choose(self, scope: Scope, *, even_if_empty: bool) -> Choice | None:
        """The lanes whose heads come first. Beyond that many, order within a priority is rough."""
        ours = [lane for lane in self._heads if scope.includes(*lane)]
        ours.sort(key=lambda lane: (lane in self._exhausted, self._heads[lane]))
        if not even_if_empty:
            ours = [lane for lane in ours if lane not in self._exhausted]
        if not ours:
            return None
        chosen = ours[:_MOST_MERGED]
        others = [lane for lane in ours[_MOST_MERGED:] if lane not in self._exhausted]
        values: dict[str, Any] = {"worst_rank": self._heads[others[0]][0] if others else LAST_RANK}
        count = 1 << (len(chosen) - 1).bit_length()  # so that few statements need preparing
        resumes = self.rest_left > 0
        for n, lane in enumerate([*chosen, *[("", "")] * (count - len(chosen))]):
            rank, due, task_id = self._heads.get(lane, _START) if resumes else _START
            values |= {f"queue_{n}": lane[0], f"name_{n}": lane[1]}
            values |= {f"rank_{n}": rank, f"due_{n}": due, f"id_{n}": task_id}
        return Choice(chosen, count, values, bool(others))

    def took(self, choice: Choice, last: Position | None, *, is_full: bool, is_bulk: bool) -> None:
        """`last` is where the claim stopped, with nothing left behind it."""
        for lane in choice.lanes:
            if last:
                self._heads[lane] = max(self._heads[lane], last)
        if last:
            self._recent = list(dict.fromkeys(choice.lanes + self._recent))[:_MOST_RECENT]
        if not is_full:
            self._exhausted.update(choice.lanes)
            self._draining_until = 0.0
            if len(self._heads) > _MOST_MERGED and not choice.has_others:
                self._costly_until = 0.0  # What made it costly is gone.
        elif is_bulk and not self._draining_until:
            self._draining_until = time.monotonic() + _REST_IN_A_DRAIN
