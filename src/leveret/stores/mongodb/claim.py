"""A claim, in rounds: read the head of the queue, let core decide, and write what it decided.

Nothing is locked in between. Each write names the state that was read, and a round that loses a
race to another worker is followed by one that reads again.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pymongo import UpdateMany

from leveret.core import turns
from leveret.core.admission import Candidate, Claimed, ClaimRequest, admit
from leveret.core.records import AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT, DONE, READY, Claim
from leveret.core.transitions import dropping
from leveret.stores.mongodb import arrivals, edges, revocations, scope, transaction, transitions
from leveret.stores.mongodb.database import Collections, Document, among, chunks, write_unless_taken
from leveret.stores.mongodb.documents import (
    CLAIM_FIELDS,
    DUE,
    QUEUE_ORDER,
    SIZE,
    UNPINNED,
    claiming,
    to_claim,
)
from leveret.stores.mongodb.fair import FairTasks, Source, ready_source
from leveret.stores.mongodb.limits import LimitStates, Line
from leveret.stores.mongodb.poll import poll

_ROUNDS = 6
_WIDEST_WINDOW = 2000
_LANES_A_QUERY = 150  # The server merges at most 200 index ranges; beyond that it would sort.
_ALARMS_A_ROUND = 100
_PINNED_RETRY, _PASSED_RETRY = 0.1, 0.01
_CANDIDATE_FIELDS = [*Candidate._fields[3:], "priority", "scheduled_at", "lane", "parked", "pins"]
_VALUES = {"args": "", "kwargs": "", "state": None}


class Claimer:
    def __init__(self, db: Collections, request: ClaimRequest, fair: FairTasks) -> None:
        self._fair = fair
        self._db = db
        self._request = request
        self._now = db.clock.read()
        self._poll = poll(db, request, self._now)
        self._scope = self._poll.scope
        self._claimed = Claimed()
        self._window = request.limit
        self._pinned: list[str] = []

    def claim(self) -> Claimed:
        db, claimed = self._db, self._claimed
        moved = self._poll.needs_upkeep and self._do_upkeep()
        for moment in [self._poll.next_due, *self._scope.holds.values()]:
            if moment is not None:
                self._wake_at(moment)
        unfinished = self._request.limit > 0 and all(self._round() for _ in range(_ROUNDS))
        short = len(claimed.claims) < self._request.limit and not claimed.needs_free_slot
        claimed.more = short and (unfinished or moved or claimed.next_in == 0)
        if claimed.dropped:
            claimed.more |= edges.follow_up(db) and short
        if claimed.dropped or moved:
            db.ring(DONE)
        return claimed

    def _do_upkeep(self) -> bool:
        """True if it may have ended or freed a task."""
        db, catalog = self._db, self._request.catalog
        resolved, self._claimed.unresolvable = arrivals.resolve(db, catalog, self._now)
        finished = arrivals.finish_steps(db, self._now, bounded=True)
        if finished:  # What it freed is due by the clock of that moment.
            self._now = db.clock.now()
        self._poll = self._poll.outdated()._replace(next_due=arrivals.promote(db, self._now))
        return resolved > 0 or finished

    def _round(self) -> bool:
        """True if another round may give more."""
        db, claimed = self._db, self._claimed
        limits = LimitStates(db, self._now, self._scope.holds)
        documents, seen_all = self._heads(limits)
        self._poll = self._poll.outdated()
        if not documents:
            self._fair.turns.charge([], is_full=False)
            return False
        pinned = [task for task in documents.values() if task.get("pins")]
        held_back = [task["_id"] for task in pinned if not transaction.unpin(db, task)]
        if held_back:
            self._pinned += held_back
            self._wake_at(self._now + _PINNED_RETRY)
        tasks = {
            key: _to_candidate(task) for key, task in documents.items() if key not in held_back
        }
        limits.load(limit for task in tasks.values() for limit in task.limits())
        revoked = revocations.aimed_at(db, tasks.values(), self._request.catalog)
        got = len(claimed.claims)
        request = replace(
            self._request, limit=self._request.limit - got, free=max(self._request.free - got, 0)
        )
        admission = admit(
            self._fair.turns.order(tasks.values()), request, limits.by_key, revoked, self._now
        )

        spent = revocations.spend(db, admission, list(tasks.values()), revoked, request.catalog)
        if spent is None:
            return True
        ended = {each.task.id for each in transitions.apply(db, dropping(admission.dropped))}
        claimed.dropped += [each for each in admission.dropped if each.id in ended]
        revocations.forget(db, spent)
        starting = limits.reserve([tasks[task_id] for task_id in admission.started])
        claims = self._start(starting, limits)
        limits.refund([task for task in starting if task.id not in claims])
        claimed.claims += [claims[task.id] for task in starting if task.id in claims]
        is_full = len(admission.started) == request.limit or admission.needs_free_slot
        self._fair.turns.charge([task for task in starting if task.id in claims], is_full=is_full)
        claimed.in_turn |= any(task.fair_key for task in starting)
        if len(claims) < len(admission.started):
            # The limits counted starts that did not happen, so whom they turned away is in doubt.
            self._window = min(self._window * 2, _WIDEST_WINDOW)
            return True
        for opens_at in limits.park(admission, documents):
            self._wake_at(opens_at)
        if admission.parked or admission.dropped:
            self._window = min(self._window * 8, _WIDEST_WINDOW)
        claimed.needs_free_slot = admission.needs_free_slot
        if admission.passed:
            self._wake_at(self._now + _PASSED_RETRY)
        return not (seen_all or is_full or admission.passed)

    def _heads(self, limits: LimitStates) -> tuple[dict[str, Document], bool]:
        """The first tasks of the ready lanes and the open lines, and whether those are all."""
        window = max(self._window, self._request.limit)
        db, found = self._db, []
        ready = scope.ready_lanes(db, self._scope) if self._poll.has_ready else []
        fair_lanes = self._fair.lanes(db).intersection(ready) if ready else set()
        for lanes in chunks([lane for lane in ready if lane not in fair_lanes], _LANES_A_QUERY):
            found += self._first({"stage": READY, "lane": among(lanes)}, "ready", window)
        fair: dict[turns.Line, tuple[list[Source], int]] = {}
        for source in map(ready_source, sorted(fair_lanes)):
            fair.setdefault(source.line, ([], window))[0].append(source)
        alarms, lines = {}, []
        if self._poll.has_lines:
            alarms = self._due_alarms()
            lines = [*scope.lines(db, self._scope, AT_CONCURRENCY_LIMIT), *alarms]
        fair_lines = self._fair.lines(db) if lines else set()
        limits.load((line.stage, line.key, line.capacity) for line in lines)
        seen_all = len(alarms) < _ALARMS_A_ROUND
        for line in lines:
            if (room := min(limits.room(line), window)) <= 0:
                continue
            if str(line) in fair_lines:
                source = Source(turns.Line(str(line), line.queue_name))
                fair[source.line] = [source], room
                continue
            parked = self._first({"parked": str(line)}, "parked", room)
            found += parked
            seen_all &= len(parked) < room
            if not parked and line in alarms and not self._pinned:
                limits.silence(alarms[line])
        in_turn, lowest = [], -math.inf
        for sources, count in fair.values():
            heads, priority = self._fair.heads(db, sources, count, _CANDIDATE_FIELDS)
            in_turn += [task for task in heads if task["_id"] not in self._pinned]
            lowest = max(lowest, -math.inf if priority is None else priority)
            for source in sources:
                found += self._fair.keyless(db, source, count, _CANDIDATE_FIELDS)
        closed = [line for line in lines if line.stage == AT_RATE_LIMIT and limits.room(line) <= 0]
        limits.set_alarms(closed)
        for line in closed:
            self._wake_at(limits.opens_at(line))
        if len(alarms) == _ALARMS_A_ROUND:
            self._wake_at(self._now)
        found.sort(key=lambda task: (-task["priority"], task["scheduled_at"], task["_id"]))
        if len(found) >= window:
            lowest = max(lowest, found[window - 1]["priority"])
        certain = [task for task in found[:window] + in_turn if task["priority"] >= lowest]
        seen_all = seen_all and len(found) < window and not fair
        return {task["_id"]: task for task in certain}, seen_all

    def _first(self, where: Document, index: str, limit: int) -> list[Document]:
        if self._pinned:
            where = where | {"_id": {"$nin": self._pinned}}
        options: dict[str, Any] = {"sort": QUEUE_ORDER, "hint": index, "batch_size": limit + 1}
        return list(self._db.tasks.find(where, _CANDIDATE_FIELDS, limit=limit, **options))

    def _due_alarms(self) -> dict[Line, Document]:
        due: dict[Line, Document] = {}
        where = scope.served(self._scope)
        for alarm in self._db.alarms.find(where, hint="wake", batch_size=_ALARMS_A_ROUND + 1):
            if len(due) == _ALARMS_A_ROUND:
                break
            if not self._scope.includes(alarm["queue_name"], alarm["task_name"]):
                continue
            if alarm["wake_at"] <= self._now:
                due[Line.parse(alarm["_id"])] = alarm
            elif not alarm["was_empty"]:
                self._wake_at(alarm["wake_at"])
                break
        return due

    def _start(self, tasks: Sequence[Candidate], limits: LimitStates) -> dict[str, Claim]:
        if not tasks:
            return {}
        request = self._request

        def start(where: Document, more: Document) -> UpdateMany:
            change = claiming(request.token, request.worker_id, self._now, **more)
            return UpdateMany(where | {"stage": among(DUE)} | UNPINNED, change, hint="_id_")

        plain = [task.id for task in tasks if not (task.concurrency_key or task.debounced)]
        requests = [start({"_id": among(plain)}, {})] if plain else []
        for task in tasks:
            own: Document = {"key_slot": task.id} if task.debounced else {}
            if task.concurrency_key:
                own["permit"] = limits.next_permit(task.concurrency_key)
            if own:
                requests.append(
                    start({"_id": task.id, "concurrency_key": task.concurrency_key}, own)
                )
        write_unless_taken(self._db.tasks, requests)
        ours = {"_id": among(task.id for task in tasks), "token": request.token}
        fields = dict(CLAIM_FIELDS)
        for name, empty in _VALUES.items():
            fields[name] = {"$cond": [{"$gt": [SIZE, request.longest]}, empty, f"${name}"]}
        found = self._db.tasks.find(ours, fields, hint="_id_", batch_size=len(tasks) + 1)
        return {task["_id"]: to_claim(task) for task in found}

    def _wake_at(self, moment: float) -> None:
        self._claimed.look_again_in(moment - self._now)


def _to_candidate(task: Document) -> Candidate:
    task = task | {"parked_on": task.get("parked")}
    limits: list[Any] = [task.get(name) for name in Candidate._fields[6:]]
    place = (-task["priority"], task["scheduled_at"], task["_id"])
    return Candidate(*place, task["task_name"], task["crashes"], "debounced" in task, *limits)
