"""Why the supervisor stops a task, how long that has to clean up, and what becomes of it."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from leveret.core import outcomes
from leveret.core.outcomes import Outcome
from leveret.core.records import Claim
from leveret.runtime.definition import Definition
from leveret.runtime.engine import Engine
from leveret.runtime.failures import failed_attempt, options_of
from leveret.runtime.signals import signals_after
from leveret.signals import SIGNAL_CANCELED, SIGNAL_INTERRUPTED, SIGNAL_TIMEOUT
from leveret.worker import system
from leveret.worker.announcer import Announcer
from leveret.worker.logs import about
from leveret.worker.options import WorkerOptions
from leveret.worker.settler import Settler
from leveret.worker.wire import Job

logger = logging.getLogger("leveret.worker")


class StopRequest(NamedTuple):
    reason: str  # as in `TaskInterrupted`
    message: str
    outcome: Callable[[Claim], Outcome] | None = None  # None if it is lost, or for a timeout
    signals: Sequence[str] = ()
    most_grace: float = math.inf


# Decides on a running job, given how long it has run and whether it holds a lock.
StopRule = Callable[[Job, float, bool], StopRequest | None]

LOST = StopRequest("lost", "Stopped: this worker no longer holds the task.")
RESTARTED = StopRequest(
    "lost",
    f"{outcomes.RESTARTED} It spends no attempt.",
    outcomes.after_restart,
    [SIGNAL_INTERRUPTED],
)


def cancelled(seconds: float) -> StopRequest:
    message = outcomes.CANCELLED_ON_REQUEST
    return StopRequest(
        "cancel",
        message,
        lambda claim: outcomes.cancelled(claim.key, message, seconds),
        [SIGNAL_CANCELED],
    )


def for_shutdown(grace: float) -> StopRule:
    return lambda *_: _handed_back("shutdown", "the shutdown", grace)


def for_lapsing_lease(seconds_left: float) -> StopRule:
    """Past its lease, a worker's permits and locks may have gone to others."""
    request = _handed_back(
        "lost", "losing touch with the database while under a limit", seconds_left
    )
    return lambda job, _, holds_lock: request if job.claim.concurrency_key or holds_lock else None


def _handed_back(reason: str, why: str, grace: float) -> StopRequest:
    message = f"Interrupted because of {why}. It will run again, and spends no attempt."
    return StopRequest(
        reason,
        message,
        lambda claim: outcomes.released(claim.key, 0.0),
        [SIGNAL_INTERRUPTED],
        grace,
    )


class Stops:
    def __init__(
        self, engine: Engine, options: WorkerOptions, settler: Settler, announcer: Announcer
    ) -> None:
        self._engine = engine
        self._options = options
        self._settler = settler
        self._announcer = announcer

    def if_timed_out(self, job: Job, seconds: float, holds_lock: bool) -> StopRequest | None:
        if seconds <= (timeout := self._timeout(job.claim)):
            return None
        error = f"TimeoutError: the task timed out after {timeout:g} s, and was stopped."
        return StopRequest("timeout", error, signals=[SIGNAL_TIMEOUT])

    def grace(self, claim: Claim, request: StopRequest) -> float:
        own = options_of(self._definition(claim), claim).grace
        return min(self._options.grace if own is None else own, request.most_grace)

    def is_coroutine(self, claim: Claim) -> bool:
        return self._definition(claim).is_async

    def conclude(self, job: Job, request: StopRequest) -> None:
        """Call it once the task's code is gone."""
        for claim in job.claims:
            if request.reason != "timeout":
                logger.warning("%s", request.message, extra=about(claim))
                self._announcer.announce(request.signals, claim)
                self._settler.add([request.outcome(claim)] if request.outcome else [])
            elif callable(self._definition(claim).options.retry_delay):  # That may be slow.
                self._settler.add_later(claim.key, partial(self._after_timeout, claim, request))
            else:
                self._settler.add(self._after_timeout(claim, request))

    def crashed(self, job: Job, code: int) -> None:
        for claim in job.claims:
            outcome = outcomes.after_crash(claim, f"its process {system.describe_exit(code)}.")
            self._announcer.failed(claim, outcome)
            self._settler.add([outcome])

    def _after_timeout(self, claim: Claim, request: StopRequest) -> list[Outcome]:
        definition, seconds = self._definition(claim), self._timeout(claim)
        outcome = failed_attempt(definition, claim, request.message, None, seconds)
        self._announcer.announce([*request.signals, *signals_after(outcome)], claim)
        cause = TimeoutError(request.message.removeprefix("TimeoutError: "))
        self._announcer.failed(claim, outcome, cause)
        return [outcome]

    def _timeout(self, claim: Claim) -> float:
        return options_of(self._definition(claim), claim).timeout or self._options.task_timeout

    def _definition(self, claim: Claim) -> Definition:
        definition = self._engine.find(claim.task_name)
        assert definition  # noqa: S101
        return definition
