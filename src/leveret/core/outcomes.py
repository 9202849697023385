"""What follows each way that a run can end."""

from __future__ import annotations

import json
import time
import traceback
from collections.abc import Callable
from typing import Any

from leveret.core.codec import to_json
from leveret.core.errors import TaskFailed
from leveret.core.records import CANCELLED, FAILED, PENDING, Claim, Outcome
from leveret.core.text import clip, storable

MAX_CRASHES = 5
CANCELLED_ON_REQUEST = "Cancelled on request."
CANCELLED_FROM_WITHIN = "Cancelled: code in its process cancelled its coroutine."
_LONGEST_ERROR = 8_000
_LONGEST_TRACEBACK = 32_000


def after_failure(
    claim: Claim,
    error: str,
    trace: str | None,
    seconds: float,
    delay_after: Callable[[int], float] | None,
) -> Outcome:
    """Another attempt if one is left; `delay_after` is None for a failure that no retry mends."""
    error, failure = failure_of(claim.attempts, error, trace)
    outcome = Outcome(claim.id, claim.token, FAILED, None, seconds, error, failure)
    if delay_after is None or claim.attempts >= claim.max_attempts:
        return outcome
    return outcome._replace(status=PENDING, delay=delay_after(claim.attempts))


def failure_of(attempt: int, error: str, trace: str | None) -> tuple[str, str]:
    """An outcome's `error` and `failure`."""
    error = _tidy(error)
    return error, _failure_line(attempt, "error", error, trace)


def after_crash(claim: Claim, cause: str) -> Outcome:
    """A crash may not be the task's doing, so it spends no attempt; but the fifth ends it."""
    error = _tidy(f"Crashed: {cause}")
    failure = _failure_line(claim.attempts, "crash", error, None)
    outcome = Outcome(claim.id, claim.token, PENDING, None, 0.0, error, failure, True, True)
    if claim.crashes + 1 < MAX_CRASHES:
        return outcome
    return outcome._replace(status=FAILED, error=f"{error} It crashed {MAX_CRASHES} times.")


def after_restart(claim: Claim) -> Outcome:
    """Its process was killed to stop another task. That counts as a crash, so that its next run
    has a process to itself; but it never ends the task."""
    error = "Restarted: its process was killed to stop another task."
    failure = _failure_line(claim.attempts, "crash", error, None)
    return handed_back(claim.id, claim.token, 0.0)._replace(
        error=error, failure=failure, crashed=True
    )


def handed_back(task_id: str, token: int, seconds: float | None = None) -> Outcome:
    return Outcome(task_id, token, PENDING, seconds=seconds, refund=True)


def cancelled(claim: Claim, reason: str, seconds: float | None) -> Outcome:
    return Outcome(claim.id, claim.token, CANCELLED, None, seconds, _tidy(reason))


def overruled_by_cancel(outcome: Outcome) -> Outcome:
    """Once `cancel()` has said yes, the task ends cancelled whatever its run came to."""
    return outcome._replace(
        status=CANCELLED, result=None, error=CANCELLED_ON_REQUEST, refund=outcome.seconds is None
    )


def unwritable(outcome: Outcome, reason: str) -> Outcome:
    """What to store in place of an outcome that the store refused."""
    error = _tidy(f"The task's outcome could not be stored: {reason}")
    error = error.encode("ascii", "backslashreplace").decode()
    return Outcome(outcome.id, outcome.token, FAILED, None, outcome.seconds, error)


def describe(exception: BaseException) -> tuple[str, str]:
    """An exception as a summary and a traceback, even if its `__str__` raises."""
    summary = traceback.TracebackException.from_exception(exception, limit=0)
    text = str(summary)
    name = type(exception).__name__
    return f"{name}: {text}" if text else name, "".join(traceback.format_exception(exception))


def load_failures(failures: str | None) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (failures or "").split("\n") if line]


def as_task_failed(
    task_id: str, status: str, error: str | None, failures: str | None
) -> TaskFailed:
    last = load_failures(failures)[-1:]
    trace = last[0]["traceback"] if last and last[0]["error"] == error else None
    return TaskFailed(error or status, status, trace, task_id)


def _tidy(error: str) -> str:
    return storable(clip(error, _LONGEST_ERROR))


def _failure_line(attempt: int, kind: str, error: str, trace: str | None) -> str:
    trace = trace and storable(clip(trace, _LONGEST_TRACEBACK))
    line = {"attempt": attempt, "kind": kind, "at": time.time(), "error": error, "traceback": trace}
    return to_json(line) + "\n"
