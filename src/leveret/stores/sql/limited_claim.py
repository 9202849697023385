"""A claim that puts each candidate before `core.admission`, one worker at a time."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from leveret.core import admission
from leveret.core.admission import Candidate, Claimed, ClaimRequest
from leveret.core.codec import to_json
from leveret.core.limits import LimitState
from leveret.core.records import Claim, Revocation
from leveret.core.transitions import dropping
from leveret.stores.queries import LOWEST_ID
from leveret.stores.sql import transitions
from leveret.stores.sql.database import Row, Session
from leveret.stores.sql.poll import ForeignKeys, Poll, runnable

_WIDEST_WINDOW = 2000
_KEYS_A_CLAIM = 100


def place_of(claim: Claim | None) -> dict[str, object]:
    """The values with which `ready_heads` resumes after a claim, or starts at the head."""
    if claim is None:
        return {"rank": -(2**31), "due": 0.0, "after": LOWEST_ID}
    return {"rank": -claim.priority, "due": claim.scheduled_at, "after": claim.id}


def in_order(rows: Sequence[Row]) -> list[Claim]:
    claims = list(map(Claim._make, rows))
    claims.sort(key=attrgetter("scheduled_at", "id"))
    claims.sort(key=attrgetter("priority"), reverse=True)
    return claims


class LimitedClaim:
    def __init__(
        self, session: Session, request: ClaimRequest, poll: Poll, foreign: ForeignKeys
    ) -> None:
        self._session = session
        self._request = request
        self._poll = poll
        self._foreign = foreign
        self._limits: dict[str, LimitState] = {}
        self._with_parked: set[str] = set()
        self._fruitless: set[str] = set()  # keys with room, and no waiting task for this worker
        self._claimed = Claimed(next_in=poll.next_in)
        self._now = poll.now
        self.all_plain = True  # so the next claim may well do without all this

    def take(self) -> Claimed:
        session, claimed = self._session, self._claimed
        session.send("pass_turnstile")
        [(self._now, any_revoked)] = session.run("any_revocation")
        open_keys: list[Row] = []
        most_keys = max(self._request.limit, _KEYS_A_CLAIM)
        if self._poll.is_past(self._poll.wake):
            open_keys = session.run("open_keys", foreign=self._poll.foreign, limit=most_keys)
        window = self._request.limit
        # Tasks that get parked or dropped make no claims, so look further each time.
        while self._round(window, dict(open_keys), any_revoked):
            if window >= _WIDEST_WINDOW:
                claimed.more = True
                break
            window = min(window * 8, _WIDEST_WINDOW)
        claimed.more |= len(open_keys) == most_keys and not claimed.needs_free_slot
        if self._limits:
            self._save_limits()
        return claimed

    def _round(self, window: int, open_keys: Mapping[str, int], any_revoked: bool) -> bool:
        """Returns whether the claim is short, with more candidates to be seen."""
        session, claimed, taken = self._session, self._claimed, len(self._claimed.claims)
        request = replace(
            self._request, limit=self._request.limit - taken, free=self._request.free - taken
        )
        candidates, cut_short = self._candidates(window, open_keys)
        self.all_plain &= not any_revoked and all(map(Candidate.is_plain, candidates))
        revocations = self._revocations(candidates) if any_revoked else []
        decided = admission.admit(candidates, request, self._limits, revocations, self._now)
        for stage, ids in decided.parked.items():
            session.send("park", stage=stage, ids=ids)
        if decided.spent:
            session.send("spend_revocations", targets=decided.spent)
        if decided.started:
            claim = {"token": request.token, "worker_id": request.worker_id}
            claimed.claims += in_order(session.run("start", ids=decided.started, **claim))
        transitions.apply(session, dropping(decided.dropped))
        claimed.dropped += decided.dropped
        claimed.needs_free_slot = decided.needs_free_slot
        if len(decided.started) == request.limit or decided.needs_free_slot:
            return False
        # A waiting task that was dropped, or that waits for its other key now, left room unused.
        return cut_short or bool(self._with_parked and (decided.dropped or len(decided.full) > 1))

    def _candidates(
        self, window: int, open_keys: Mapping[str, int]
    ) -> tuple[list[Candidate], bool]:
        ready: list[Candidate] = []
        if lanes := self._poll.lanes:
            names = self._request.catalog.names
            head = place_of(None)
            rows = self._session.run("ready_heads", lanes=lanes, names=names, limit=window, **head)
            ready = list(map(Candidate._make, rows))
        self._lock_limits({**open_keys, **_capacities(ready)})
        parked, more_parked = self._parked_heads(window)
        self._lock_limits(_capacities(parked))
        # Past the end of a list that was cut short, an unseen task may come first.
        cut = [(ready, len(ready) == window), (parked, more_parked)]
        horizons = [max(tasks) for tasks, is_cut in cut if is_cut and tasks]
        if parked and horizons:
            horizon = min(horizons)
            return [task for task in ready + parked if task <= horizon], True
        return ready + parked, bool(horizons)

    def _parked_heads(self, window: int) -> tuple[list[Candidate], bool]:
        rooms = {key: self._limits[key].room() for key in self._with_parked}
        keys = [(key, min(room, window)) for key, room in rooms.items() if room > 0]
        if not keys:
            return [], False
        scope = runnable(self._request, self._poll.paused)
        heads = dict(self._session.run("parked_heads", keys=keys, limit=window, **scope))
        if len(heads) < window:
            self._fruitless = {key for key, _ in keys}.difference(heads.values())
        rows = self._session.run("lock_parked", ids=list(heads)) if heads else []
        return list(map(Candidate._make, rows)), len(heads) == window

    def _lock_limits(self, capacities: Mapping[str, int]) -> None:
        new = sorted(capacities.keys() - self._limits.keys())
        if not new:
            return
        stored = self._session.run("lock_keys", keys=[(key, capacities[key]) for key in new])
        running = dict(self._session.run("count_permits", keys=new))
        for key, starts, parked in stored:
            log = [] if starts == "[]" else json.loads(starts)
            self._limits[key] = LimitState(key, capacities[key], running.get(key, 0), log)
            self._limits[key].forget_before(self._now)
            if parked:
                self._with_parked.add(key)

    def _revocations(self, candidates: Sequence[Candidate]) -> list[Revocation]:
        targets = {t for c in candidates for t in admission.revocation_targets(c.id, c.task_name)}
        return [Revocation(*row) for row in self._session.run("lock_revocations", targets=targets)]

    def _save_limits(self) -> None:
        now, claimed = self._now, self._claimed
        rows = [
            (key, limit.capacity, to_json(limit.starts), limit.idle_at(now), limit.opens_at(now))
            for key, limit in self._limits.items()
        ]
        wakes = {key: at for key, at in self._session.finish("save_keys", keys=rows) if at}
        foreign = [key for key, at in wakes.items() if at <= now and key in self._fruitless]
        self._foreign.update(list(self._limits), foreign)
        waits = [at - now for at in wakes.values() if at > now]
        if waits:
            claimed.next_in = min(*waits, claimed.next_in or max(waits))


def _capacities(candidates: Sequence[Candidate]) -> dict[str, int]:
    return {
        key: capacity
        for task in candidates
        if task.concurrency_key or task.rate_key
        for _, key, capacity in task.limits()
    }
