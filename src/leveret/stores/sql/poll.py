"""The poll that comes before a claim, and promoting whatever it finds to be due."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from leveret.core import resolution, specs
from leveret.core.admission import ClaimRequest
from leveret.core.options import PULL_PREFIX
from leveret.core.records import WORK
from leveret.stores.sql import enqueue, transitions
from leveret.stores.sql.database import Database, Session

_STEP = 2000
_FOREIGN_FOR = 2.0


@dataclass
class Poll:
    now: float = 0.0
    lanes: list[str] = field(default_factory=list)  # this worker's queues that have ready tasks
    other_lanes: list[str] = field(default_factory=list)  # with ready tasks for other workers
    paused: list[str] = field(default_factory=list)
    scheduled: float | None = None  # when the next scheduled task is due
    wake: float | None = None  # when the next limit key opens
    unchecked: float | None = None  # set if an edge is
    unresolved: list[tuple[specs.TaskSpec, str, str]] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)  # see `ForeignKeys`

    def is_past(self, moment: float | None) -> bool:
        return moment is not None and moment <= self.now

    @property
    def needs_upkeep(self) -> bool:
        return bool(self.unchecked or self.unresolved or self.is_past(self.scheduled))

    @property
    def next_in(self) -> float | None:
        ahead = [at - self.now for at in (self.scheduled, self.wake) if at and at > self.now]
        return min(ahead, default=None)


class ForeignKeys:
    """Open limit keys whose waiting tasks are all for other workers, left alone for a while."""

    def __init__(self) -> None:
        self._scope: dict[str, Any] = {}
        self._until: dict[str, float] = {}

    def current(self) -> list[str]:
        now = time.monotonic()
        self._until = {key: until for key, until in self._until.items() if until > now}
        return list(self._until)

    def hold_for(self, scope: dict[str, Any]) -> bool:
        """Forget them if what the worker may run has changed. Returns whether they still hold."""
        holds = scope == self._scope or not self._until
        self._scope, self._until = scope, self._until if holds else {}
        return holds

    def update(self, seen: list[str], foreign: list[str]) -> None:
        kept = {key: self._until[key] for key in self._until.keys() - seen}
        self._until = kept | dict.fromkeys(foreign, time.monotonic() + _FOREIGN_FOR)


def runnable(request: ClaimRequest, paused: list[str]) -> dict[str, Any]:
    """The values for the `runnable` condition."""
    return {
        "names": request.catalog.names,
        "queues": request.queues or [],
        "every_queue": request.queues is None,
        "paused": paused,
        "pull": PULL_PREFIX,
    }


def take_poll(database: Database, request: ClaimRequest, foreign: ForeignKeys) -> Poll:
    poll = Poll(foreign=foreign.current())
    found = database.read("poll", foreign=poll.foreign, spellings=request.catalog.spellings)
    lanes = []
    for kind, name, module, moment in found:
        if kind == "lane":
            poll.now = moment
            lanes += [name] if name else []
        elif kind == "paused":
            poll.paused.append(name)
        elif kind != "unresolved":
            setattr(poll, kind, moment)
        elif spec := request.catalog.find(name, module):
            poll.unresolved.append((spec, name, module))
    if not foreign.hold_for(runnable(request, poll.paused)):
        return take_poll(database, request, foreign)
    for lane in lanes:
        wanted = lane in request.queues if request.queues else not lane.startswith(PULL_PREFIX)
        if not wanted:
            poll.other_lanes.append(lane)
        elif lane not in poll.paused:
            poll.lanes.append(lane)
    return poll


def promote_due(session: Session, poll: Poll) -> bool:
    """Returns whether more is due than one step could take."""
    more = bool(poll.unchecked) and transitions.check_edges(session, _STEP)
    for spec, name, module in poll.unresolved:
        more |= _resolve(session, spec, name, module)
    if poll.is_past(poll.scheduled):
        promoted = session.run("promote", limit=_STEP)
        more |= len(promoted) == _STEP
        session.hints.update([WORK] if promoted else [])
    return more


def _resolve(session: Session, spec: specs.TaskSpec, name: str, module: str) -> bool:
    found = session.run("unresolved_tasks", name=name, module=module, limit=_STEP)
    apply, meet = partial(transitions.apply, session), partial(enqueue.meet_holders, session)
    resolution.resolve(spec, map(resolution.Unresolved._make, found), apply, meet)
    return len(found) == _STEP
