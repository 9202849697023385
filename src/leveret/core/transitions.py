"""Every change of a stored task, other than its claim, as a pure function of the task and the time.

Each returns None if it does not apply, and else a `Change`. A store makes that atomic, and sees to
what `Update` says must follow. Further arguments are bound with `functools.partial`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

from leveret.core import outcomes
from leveret.core.admission import Dropped, dropped_error
from leveret.core.outcomes import Outcome
from leveret.core.records import (
    BLOCKED,
    CANCELLED,
    COMPLETED,
    EXPIRED,
    FAILED,
    RUNNING,
    UNRESOLVED,
    NewTask,
)
from leveret.core.state import Change, TaskState, Transition, initial, wait_of

# What a later debounced call replaces.
_OF_A_CALL = (
    *("args", "kwargs", "extras", "scheduled_at", "expires_at"),
    *("concurrency_key", "concurrency", "rate_key", "rate_starts", "rate_window"),
    *("fair_key", "fair_weight"),
)


# After a run. `settle` has checked the claim.


def complete(task: TaskState, now: float, outcome: Outcome) -> Change:
    return _ended_run(task, now, outcome, COMPLETED) | {"result": outcome.result}


def fail(task: TaskState, now: float, outcome: Outcome) -> Change:
    return _ended_run(task, now, outcome, FAILED)


def abort(task: TaskState, now: float, outcome: Outcome) -> Change:
    return _ended_run(task, now, outcome, CANCELLED)


def retry(task: TaskState, now: float, outcome: Outcome) -> Change:
    """Run again, having spent an attempt."""
    due = task.scheduled_at if outcome.delay is None else now + outcome.delay
    if outcome.scheduled_at is not None:
        due = outcome.scheduled_at
    change = _after_run(task, outcome) | _queued(task, now, due) | {"token": 0, "worker_id": None}
    if outcome.error is not None:
        change["error"] = outcome.error
    if outcome.seconds is not None:  # It has started, so it can no longer expire.
        change["expires_at"] = None
    return change


def snooze(task: TaskState, now: float, outcome: Outcome) -> Change:
    """Run again, with the attempt given back."""
    return retry(task, now, outcome) | {"attempts": task.attempts - 1}


def release(task: TaskState, now: float, outcome: Outcome) -> Change:
    """As `snooze`, in its old place."""
    return snooze(task, now, outcome._replace(delay=None, scheduled_at=None))


_AFTER_A_RUN: dict[str, Callable[[TaskState, float, Outcome], Change]] = {
    each.__name__: each for each in (complete, fail, abort, retry, snooze, release)
}


def settle(task: TaskState, now: float, outcome: Outcome) -> Change | None:
    if not _is_held(task, outcome.token):
        return None
    if task.cancel_requested:
        outcome = outcomes.overruled_by_cancel(outcome)
    return _AFTER_A_RUN[outcome.transition](task, now, outcome)


def settling(batch: Iterable[Outcome]) -> dict[str, Transition]:
    return {outcome.id: partial(settle, outcome=outcome) for outcome in batch}


# During a run.


def check_claim(task: TaskState, now: float, token: int) -> Change | None:
    return {} if _is_held(task, token) else None


def report(task: TaskState, now: float, token: int, progress: str) -> Change | None:
    return {"progress": progress} if _is_held(task, token) else None


def seize(task: TaskState, now: float, token: int, consumer: str) -> Change | None:
    """Lock a pull queue's job, whoever holds it and whatever it waits for."""
    if task.has_ended:
        return None
    change: Change = {"stage": RUNNING, "token": token, "worker_id": consumer, "started_at": now}
    return change | {"attempts": task.attempts + task.is_pending}


def renew(task: TaskState, now: float, token: int, progress: str) -> Change | None:
    """A job's consumer sends no heartbeat, so its lock is as old as its `started_at`."""
    if not _is_held(task, token) or task.cancel_requested:
        return None
    return {"progress": progress, "started_at": now}


# From outside.


def cancel(task: TaskState, now: float, running: bool = True) -> Change | None:
    """A running task is only asked to stop, and not even that unless `running`."""
    if task.stage == RUNNING and running:
        return {"cancel_requested": True}
    return drop(task, now, CANCELLED, outcomes.CANCELLED_ON_REQUEST)


def drop(task: TaskState, now: float, status: str, error: str) -> Change | None:
    """End a pending task unrun."""
    return {"stage": status, "completed_at": now, "error": error} if task.is_pending else None


def expire(task: TaskState, now: float) -> Change | None:
    if task.expires_at is None or task.expires_at > now:
        return None
    return drop(task, now, EXPIRED, dropped_error(EXPIRED))


def dropping(tasks: Iterable[Dropped]) -> dict[str, Transition]:
    return {
        task_id: expire
        if status == EXPIRED
        else partial(drop, status=status, error=dropped_error(status))
        for task_id, status in tasks
    }


def requeue(task: TaskState, now: float) -> Change | None:
    """A new life, with only the record of failures kept. Nothing changes while a parent stands in
    the way."""
    if not task.has_ended:
        return None
    if task.parents.obstacle():
        return {}
    due = max(task.scheduled_at, now) if task.skipped else now
    cleared = ("result", "error", "progress", "state", "worker_id", "expires_at")
    times = ("started_at", "completed_at", "run_seconds")
    change = cast("Change", dict.fromkeys(cleared + times)) | _queued(task, now, due)
    change |= {"attempts": 0, "crashes": 0, "skipped": False}
    return change | {"holds_key": True} if task.unique_key else change


def wake(task: TaskState, now: float) -> Change | None:
    """A parent has ended or has come back."""
    if task.skipped:
        return requeue(task, now)
    if task.stage == RUNNING:  # a job that was seized while it waited
        return {"waiting": task.parents.waiting}
    if task.stage != BLOCKED:
        return None
    if obstacle := task.parents.obstacle():
        return {"stage": CANCELLED, "completed_at": now, "error": obstacle, "skipped": True}
    due = task.scheduled_at if task.parents.waiting else max(task.scheduled_at, now)
    return _queued(task, now, due)


def enter(task: TaskState, now: float) -> Change | None:
    """A task that was held back in case it had to wait for another has no parent after all."""
    return _queued(task, now, task.scheduled_at) if task.stage == BLOCKED else None


def debounce(task: TaskState, now: float, call: Change) -> Change | None:
    """A later call, given as its `initial` fields, replaces that of the task with its key."""
    if not (task.holds_key and task.debounced):
        return None
    change = cast("Change", {name: call.get(name) for name in _OF_A_CALL})
    if task.stage != BLOCKED:
        change["stage"] = wait_of(call["scheduled_at"], now)
    return change


def resolve(task: TaskState, now: float, call: NewTask) -> Change | None:
    """A task that was enqueued by a name alone gets the options and keys of its definition."""
    if task.stage != UNRESOLVED:
        return None
    change = initial(call, task.created_at)
    # After a requeue, or a wait for its parents, a definition's ttl counts from then.
    late_by = max(task.scheduled_at - change["scheduled_at"], 0)
    if change["expires_at"] is not None:
        change["expires_at"] = task.expires_at or change["expires_at"] + late_by
    change["scheduled_at"] = max(change["scheduled_at"], task.scheduled_at)
    change["stage"] = wait_of(change["scheduled_at"], now)
    return change | {"holds_key": True} if call.unique_key else change


def _is_held(task: TaskState, token: int) -> bool:
    return task.stage == RUNNING and task.token == token


def _queued(task: TaskState, now: float, due: float) -> Change:
    waiting = task.parents.waiting
    stage = wait_of(due, now, waiting=waiting, resolved=task.resolved)
    return {"stage": stage, "waiting": waiting, "scheduled_at": due}


def _after_run(task: TaskState, outcome: Outcome) -> Change:
    change: Change = {}
    if outcome.seconds is None:
        change |= {"attempts": task.attempts - 1, "run_seconds": None}
        if task.attempts == 1 and not task.crashes:
            change["started_at"] = None
    if outcome.crashed:
        change |= {"attempts": task.attempts - 1, "crashes": task.crashes + 1}
    if outcome.failure:
        change["failures"] = outcomes.add_failure(task.failures, outcome.failure)
    if outcome.state is not None:
        change["state"] = outcome.state
    if outcome.progress is not None:
        change["progress"] = outcome.progress
    return change


def _ended_run(task: TaskState, now: float, outcome: Outcome, status: str) -> Change:
    change: Change = {"stage": status, "completed_at": now, "run_seconds": outcome.seconds}
    return _after_run(task, outcome) | change | {"error": outcome.error}
