"""A claim, in rounds: read the head of the queue, let core decide, and write what it decided.

Nothing is locked in between. Each write names the state that was read, and a round that loses a
race to another worker is followed by one that reads again.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pymongo import UpdateMany

from leveret.core.admission import Candidate, Claimed, ClaimRequest, admit
from leveret.core.records import AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT, DONE, READY, RUNNING, Claim
from leveret.core.transitions import dropping
from leveret.stores.mongodb import arrivals, edges, revocations, transaction, transitions
from leveret.stores.mongodb.database import (
    Collections,
    Document,
    among,
    chunks,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import DUE, NOT_SET, QUEUE_ORDER, to_claim
from leveret.stores.mongodb.limits import LimitStates, Line
from leveret.stores.mongodb.scope import Scope

_ROUNDS = 6
_WIDEST_WINDOW = 2000
_LANES_A_QUERY = 150  # The server merges at most 200 index ranges; beyond that it would sort.
_ALARMS_A_ROUND = 100
_PINNED_RETRY = 0.1
_CANDIDATE_FIELDS = [*Candidate._fields[3:], "priority", "scheduled_at", "queue_name", "pins"]
_CLAIM_FIELDS = Claim._fields[1:]


class Claimer:
    def __init__(self, db: Collections, request: ClaimRequest) -> None:
        self._db = db
        self._request = request
        self._now = db.clock.read()
        self._scope = Scope(db, request)
        self._claimed = Claimed()
        self._window = request.limit
        self._pinned: list[str] = []

    def claim(self) -> Claimed:
        db, claimed = self._db, self._claimed
        resolved = arrivals.resolve(db, self._request.catalog, self._now)
        finished = arrivals.finish_steps(db, self._now)
        if finished:  # What it freed is due by the clock of that moment.
            self._now = db.clock.now()
        if (due_at := arrivals.promote(db, self._now)) is not None:
            self._wake_at(due_at)
        unfinished = self._request.limit > 0 and all(self._round() for _ in range(_ROUNDS))
        short = len(claimed.claims) < self._request.limit and not claimed.needs_free_slot
        claimed.more = short and (unfinished or resolved > 0 or claimed.next_in == 0)
        if claimed.dropped:
            claimed.more |= edges.follow_up(db) and short
        if claimed.dropped or resolved or finished:
            db.ring(DONE)
        return claimed

    def _round(self) -> bool:
        """True if another round may give more."""
        db, claimed = self._db, self._claimed
        limits = LimitStates(db, self._now)
        documents, seen_all = self._heads(limits)
        if not documents:
            return False
        pinned = [task for task in documents.values() if "pins" in task]
        held_back = [task["_id"] for task in pinned if not transaction.unpin(db, task)]
        if held_back:
            self._pinned += held_back
            self._wake_at(self._now + _PINNED_RETRY)
        tasks = {
            key: _to_candidate(task) for key, task in documents.items() if key not in held_back
        }
        limits.load(limit for task in tasks.values() for limit in task.limits())
        revoked = revocations.aimed_at(db, tasks.values())
        got = len(claimed.claims)
        request = replace(
            self._request, limit=self._request.limit - got, free=max(self._request.free - got, 0)
        )
        admission = admit(tasks.values(), request, limits.by_key, revoked, self._now)

        spent = revocations.spend(db, admission, list(tasks.values()), revoked)
        if spent is None:
            return True
        ended = {each.task.id for each in transitions.apply(db, dropping(admission.dropped))}
        claimed.dropped += [each for each in admission.dropped if each.id in ended]
        revocations.forget(db, spent)
        starting = limits.reserve([tasks[task_id] for task_id in admission.started])
        claims = self._start(starting, limits)
        limits.refund([task for task in starting if task.id not in claims])
        claimed.claims += [claims[task.id] for task in starting if task.id in claims]
        if len(claims) < len(admission.started):
            # The limits counted starts that did not happen, so whom they turned away is in doubt.
            self._window = min(self._window * 2, _WIDEST_WINDOW)
            return True
        for opens_at in limits.park(admission, documents):
            self._wake_at(opens_at)
        if admission.parked or admission.dropped:
            self._window = min(self._window * 8, _WIDEST_WINDOW)
        claimed.needs_free_slot = admission.needs_free_slot
        return not (seen_all or admission.needs_free_slot or len(claims) == request.limit)

    def _heads(self, limits: LimitStates) -> tuple[dict[str, Document], bool]:
        """The first tasks of the ready lanes and the open lines, and whether those are all."""
        window = max(self._window, self._request.limit)
        found: list[Document] = []
        for lanes in chunks(self._scope.ready_lanes(), _LANES_A_QUERY):
            found += self._first({"stage": READY, "lane": among(lanes)}, "ready", window)
        alarms = self._due_alarms()
        lines = [*self._scope.lines(AT_CONCURRENCY_LIMIT), *alarms]
        limits.load((line.stage, line.key, line.capacity) for line in lines)
        seen_all = len(alarms) < _ALARMS_A_ROUND
        for line in lines:
            if (room := min(limits.room(line), window)) > 0:
                parked = self._first({"parked": str(line)}, "parked", room)
                found += parked
                seen_all &= len(parked) < room
                if not parked and line in alarms and not self._pinned:
                    limits.silence(alarms[line])
        closed = [line for line in lines if line.stage == AT_RATE_LIMIT and limits.room(line) <= 0]
        limits.set_alarms(closed)
        for line in closed:
            self._wake_at(limits.opens_at(line))
        if len(alarms) == _ALARMS_A_ROUND:
            self._wake_at(self._now)
        found.sort(key=lambda task: (-task["priority"], task["scheduled_at"], task["_id"]))
        return {task["_id"]: task for task in found[:window]}, seen_all and len(found) < window

    def _first(self, where: Document, index: str, limit: int) -> list[Document]:
        if self._pinned:
            where = where | {"_id": {"$nin": self._pinned}}
        options: dict[str, Any] = {"sort": QUEUE_ORDER, "hint": index, "batch_size": limit + 1}
        return list(self._db.tasks.find(where, _CANDIDATE_FIELDS, limit=limit, **options))

    def _due_alarms(self) -> dict[Line, Document]:
        due = {}
        where = self._scope.where()
        for alarm in list(self._db.alarms.find(where, limit=_ALARMS_A_ROUND, hint="wake")):
            if alarm["wake_at"] <= self._now:
                due[Line.parse(alarm["_id"])] = alarm
            elif not alarm["was_empty"]:
                self._wake_at(alarm["wake_at"])
        return due

    def _start(self, tasks: Sequence[Candidate], limits: LimitStates) -> dict[str, Claim]:
        if not tasks:
            return {}
        request = self._request
        run = {"stage": RUNNING, "token": request.token, "worker_id": request.worker_id}
        run["started_at"] = self._now

        def start(where: Document, more: Document) -> UpdateMany:
            change = {"$set": run | more, "$inc": {"attempts": 1}, "$unset": {"parked": ""}}
            return UpdateMany(where | {"stage": among(DUE), "pins": NOT_SET}, change, hint="_id_")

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
        found = self._db.tasks.find(ours, _CLAIM_FIELDS, hint="_id_", batch_size=len(tasks) + 1)
        return {task["_id"]: to_claim(task) for task in found}

    def _wake_at(self, moment: float) -> None:
        seconds = max(moment - self._now, 0.0)
        if self._claimed.next_in is None or seconds < self._claimed.next_in:
            self._claimed.next_in = seconds


def _to_candidate(task: Document) -> Candidate:
    limits: list[Any] = [task.get(name) for name in Candidate._fields[6:]]
    place = (-task["priority"], task["scheduled_at"], task["_id"])
    return Candidate(*place, task["task_name"], task["crashes"], "debounced" in task, *limits)
