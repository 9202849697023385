"""The poll that comes before a claim."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from leveret.core.admission import ClaimRequest
from leveret.core.options import PULL_PREFIX
from leveret.core.records import Hold
from leveret.core.scope import Scope
from leveret.core.specs import TaskSpec
from leveret.core.turns import Line
from leveret.stores.sql.database import Row, Session

_FOREIGN_FOR = 2.0
_SPARE_KEYS = 100


class FairLine(NamedTuple):
    line: Line
    rank: int  # of its first task
    cut_rank: int | None  # of the first that one claim could not take


@dataclass
class Poll:
    scope: Scope
    now: float = 0.0
    scheduled: float | None = None  # when the next scheduled task is due
    wake: float | None = None  # when the next limit key opens
    open_keys: dict[str, int] = field(default_factory=dict)  # with tasks waiting; their capacities
    fair_lines: list[FairLine] = field(default_factory=list)
    has_fair_tasks: bool = False  # for any worker
    unchecked: bool = False  # whether an edge is
    unresolved: list[tuple[TaskSpec, str, str]] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # the other names that are unresolved

    @property
    def has_due_tasks(self) -> bool:
        return self.scheduled is not None and self.scheduled <= self.now

    @property
    def needs_upkeep(self) -> bool:
        return bool(self.unchecked or self.unresolved or self.has_due_tasks)

    @property
    def next_in(self) -> float | None:
        moments = [self.scheduled, self.wake, *self.scope.holds.values()]
        return min((at - self.now for at in moments if at and at > self.now), default=None)


class ForeignKeys:
    """Open limit keys whose waiting tasks are all for other workers, left alone for a while."""

    def __init__(self) -> None:
        self._scope: object = None
        self._until: dict[str, float] = {}

    def current(self) -> list[str]:
        now = time.monotonic()
        self._until = {key: until for key, until in self._until.items() if until > now}
        return list(self._until)

    def hold_for(self, scope: Scope) -> bool:
        """Forget them if what the worker may run has changed. Returns whether they still hold."""
        now = (scope.catalog, scope.queues, scope.paused, scope.held_names)
        holds = now == self._scope or not self._until
        self._scope, self._until = now, self._until if holds else {}
        return holds

    def update(self, seen: Iterable[str], foreign: Iterable[str]) -> None:
        kept = {key: self._until[key] for key in self._until.keys() - set(seen)}
        self._until = kept | dict.fromkeys(foreign, time.monotonic() + _FOREIGN_FOR)


def most_keys(request: ClaimRequest) -> int:
    return request.limit + _SPARE_KEYS


def served(scope: Scope) -> dict[str, Any]:
    """The values for the `served` condition."""
    return {
        "queues": scope.queues or [],
        "every_queue": scope.queues is None,
        "paused": sorted(scope.paused),
        "pull": PULL_PREFIX,
    }


def begin_poll(session: Session, request: ClaimRequest, foreign: list[str]) -> Callable[[], Poll]:
    keys = {"foreign": foreign, "most_keys": most_keys(request)}
    found = session.later("poll", **keys)
    lines = session.later("fair_lines", limit=request.limit, **keys)
    return lambda: _to_poll(request, found(), lines())


def _to_poll(request: ClaimRequest, found: list[Row], lines: list[Row]) -> Poll:
    paused = [name for kind, name, _, _ in found if kind == "paused"]
    holds = [Hold(name, until) for kind, name, _, until in found if kind == "hold"]
    poll = Poll(Scope(request, paused, holds), has_fair_tasks=bool(lines))
    for kind, name, module, number in found:
        if kind in ("now", "scheduled", "wake"):
            setattr(poll, kind, number)
        elif kind == "open":
            poll.open_keys[name] = int(number)
        elif kind == "unchecked":
            poll.unchecked = True
        elif kind == "unresolved" and (spec := request.catalog.find(name, module)):
            poll.unresolved.append((spec, name, module))
        elif kind == "unresolved":
            poll.unknown.append(name)
    poll.fair_lines = [
        FairLine(Line(parked_on, queue_name), *ranks)
        for parked_on, queue_name, *ranks in lines
        if poll.scope.serves(queue_name)
    ]
    return poll
