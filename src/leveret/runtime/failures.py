"""What follows when a run raises or times out: another attempt, a snooze, or the end."""

from __future__ import annotations

import logging
import random
import signal
import traceback

from leveret.core import outcomes
from leveret.core.errors import (
    CancelExecution,
    LeveretError,
    RetryTask,
    StepError,
    TaskLockedException,
)
from leveret.core.extras import load_extras
from leveret.core.options import RUN_OPTIONS, Options, from_stored
from leveret.core.outcomes import Outcome
from leveret.core.records import Claim
from leveret.core.specs import NO_OPTIONS
from leveret.core.times import to_seconds, to_timestamp
from leveret.runtime.context import RunningTask
from leveret.runtime.definition import Definition

logger = logging.getLogger("leveret.task")


def options_of(definition: Definition, claim: Claim) -> Options:
    """The task's options, under those of this call that apply to a run."""
    if not claim.extras:
        return definition.options
    stored = from_stored({**load_extras(claim.extras)})
    given = {name: value for name, value in stored.items() if name in RUN_OPTIONS}
    return Options.parse(given).over(definition.options) if given else definition.options


def failed_attempt(
    definition: Definition, claim: Claim, error: str, trace: str | None, seconds: float
) -> Outcome:
    def delay_after(attempt: int) -> float:
        try:
            return _retry_delay(definition, claim)
        except (Exception, SystemExit):
            logger.exception("retry_delay of %s raised; using the default.", definition.name)
            return NO_OPTIONS.delay_after(attempt)

    return outcomes.after_failure(claim, error, trace, seconds, delay_after)


def after_exception(
    task: RunningTask,
    error: BaseException,
    seconds: float,
    described: tuple[str, str] | None = None,
) -> Outcome:
    """`described` saves describing it again, for each item of a batch."""
    claim, definition = task._claim, task._definition
    if isinstance(error, RetryTask):
        try:
            outcome = _snoozed(task, error, seconds)._replace(pauses_key=bool(error.pause_key))
        except Exception as refusal:
            return failed_for_good(claim, refusal, seconds)
        if not error.spend_attempt:
            return outcome
        if task.retries:
            return outcomes.retried(outcome)
        last = failed_for_good(claim, _without_our_frames(error), seconds)
        return outcome._replace(transition=last.transition, error=last.error, failure=last.failure)
    if isinstance(error, CancelExecution) and not error.retry:
        return outcomes.cancelled(claim.key, outcomes.describe(error)[0], seconds)
    if isinstance(error, SystemExit) and _comes_from_a_stop_signal(error):
        return outcomes.released(claim.key, seconds)
    described = described or outcomes.describe(_without_our_frames(error))
    may_pass = (CancelExecution, TaskLockedException, *definition.retry_on)
    if isinstance(error, may_pass) and not isinstance(error, StepError):
        return failed_attempt(definition, claim, *described, seconds)
    return outcomes.failed(claim.key, claim.attempts, *described, seconds)


def failed_for_good(claim: Claim, error: BaseException, seconds: float) -> Outcome:
    return outcomes.failed(claim.key, claim.attempts, *outcomes.describe(error), seconds)


def _retry_delay(definition: Definition, claim: Claim) -> float:
    options = options_of(definition, claim)
    share = random.uniform(-1, 1) * (options.retry_jitter or 0)  # noqa: S311
    return options.delay_after(claim.attempts) * (1 + share)


def _snoozed(task: RunningTask, retry: RetryTask, seconds: float) -> Outcome:
    claim, definition, state = task._claim, task._definition, None
    if retry.state is not None:
        state = definition.signature.codec.dumps(retry.state, "The state of RetryTask")
    if retry.eta is not None and retry.delay is not None:
        raise LeveretError("Give RetryTask either delay or eta, not both.")
    if retry.eta is not None:
        return outcomes.snoozed(
            claim.key, seconds, until=to_timestamp(retry.eta, "eta"), state=state
        )
    if retry.delay is None:
        delay = _retry_delay(definition, claim)
    else:
        delay = to_seconds(retry.delay, "delay")
    return outcomes.snoozed(claim.key, seconds, delay=delay, state=state)


def _comes_from_a_stop_signal(error: SystemExit) -> bool:
    """Code that a task imports may install a handler that exits. That is not the task's failure."""
    handlers = map(signal.getsignal, (signal.SIGTERM, signal.SIGINT))
    codes = {getattr(handler, "__code__", None) for handler in handlers}
    return any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__))


def _without_our_frames(error: BaseException) -> BaseException:
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return error.with_traceback(frames)
