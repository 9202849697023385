"""Chooses how to claim: with one statement while tasks are plain, and else carefully."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from leveret.core.admission import Claimed, ClaimRequest
from leveret.core.records import Claim
from leveret.stores.sql.database import Database, Session
from leveret.stores.sql.limited_claim import LimitedClaim, in_order, place_of
from leveret.stores.sql.poll import ForeignKeys, Poll, promote_due, take_poll

_LEAST_TO_RESUME = 100
_RESUME_FOR = 0.05
_LONGEST_RESUME = 0.5
_LOOK_AGAIN_IN = 0.05
_MOST_GUESSED_LANES = 4


class _Run(NamedTuple):
    """A deep queue that is being drained. Resuming skips the dead index entries at its head,
    which pile up under an old snapshot. Late commits and higher priorities wait for `until`."""

    worker_id: str
    poll: Poll
    last: Claim
    until: float


class _Guess(NamedTuple):
    """Where new work has lately come, so that an idle worker can claim it in one round trip."""

    queues: Sequence[str] | None
    lanes: list[str]
    other_lanes: list[str]


class Claimer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._foreign = ForeignKeys()
        self._expects_plain = False
        self._run: _Run | None = None
        self._guess: _Guess | None = None

    def claim(self, request: ClaimRequest) -> Claimed:
        run, self._run, began = self._run, None, time.monotonic()
        is_bulk = request.limit >= _LEAST_TO_RESUME
        resumes = run and is_bulk and run.worker_id == request.worker_id and began < run.until
        if run and resumes and (claimed := self._plain(request, run.poll, run.last, run.until)):
            claimed.more = len(claimed.claims) < request.limit
            return claimed
        if request.hinted and not is_bulk and (claims := self._on_a_guess(request)):
            return Claimed(claims)
        poll = first = take_poll(self._database, request, self._foreign)
        self._revise_guess(request, poll)
        # The look walks over the same dead entries, so its cost says how rarely to repeat it.
        until = began + min(max(20 * (time.monotonic() - began), _RESUME_FOR), _LONGEST_RESUME)
        more = False
        if first.needs_upkeep:
            more = self._database.atomically(lambda session: promote_due(session, first))
            poll = take_poll(self._database, request, self._foreign)
        claimed = self._take(request, poll, until)
        claimed.more |= more
        if poll.needs_upkeep:  # It came due just now, or someone else has it locked.
            claimed.next_in = min(claimed.next_in or _LOOK_AGAIN_IN, _LOOK_AGAIN_IN)
        return claimed

    def _on_a_guess(self, request: ClaimRequest) -> list[Claim]:
        guess = self._guess
        if not (guess and guess.lanes and guess.queues == request.queues and self._expects_plain):
            return []
        return self._write(
            "claim_on_a_guess",
            request,
            lanes=guess.lanes,
            expected=guess.lanes + guess.other_lanes,
            foreign=self._foreign.current(),
            spellings=request.catalog.spellings,
            **place_of(None),
        )

    def _revise_guess(self, request: ClaimRequest, poll: Poll) -> None:
        guess = self._guess
        before = guess.lanes if guess and guess.queues == request.queues else []
        lanes = list(dict.fromkeys(poll.lanes + before))[:_MOST_GUESSED_LANES]
        # The tasks in a paused queue would spoil every guess.
        self._guess = None if poll.paused else _Guess(request.queues, lanes, poll.other_lanes)

    def _take(self, request: ClaimRequest, poll: Poll, until: float) -> Claimed:
        keys_are_open = poll.is_past(poll.wake)
        if not (request.limit and (poll.lanes or keys_are_open)):
            return Claimed(next_in=poll.next_in)
        tries_plain = self._expects_plain and not keys_are_open
        if tries_plain and (claimed := self._plain(request, poll, None, until)):
            return claimed

        def carefully(session: Session) -> Claimed:
            claim = LimitedClaim(session, request, poll, self._foreign)
            claimed = claim.take()
            self._expects_plain = claim.all_plain
            return claimed

        return self._database.atomically(carefully)

    def _plain(
        self, request: ClaimRequest, poll: Poll, after: Claim | None, until: float
    ) -> Claimed | None:
        claims = self._write("claim_plain", request, lanes=poll.lanes, **place_of(after))
        if len(claims) == request.limit >= _LEAST_TO_RESUME:
            self._run = _Run(request.worker_id, poll, claims[-1], until)
        return Claimed(claims, next_in=poll.next_in) if claims else None

    def _write(self, name: str, request: ClaimRequest, **values: object) -> list[Claim]:
        values |= {"names": request.catalog.names, "limit": request.limit}
        values |= {"token": request.token, "worker_id": request.worker_id}
        return in_order(self._database.write(name, **values))
