"""Transitions that a user, a parent, an event or the time brings about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import cast

from leveret.core import outcomes
from leveret.core.admission import Dropped, dropped_error
from leveret.core.jobs import is_spent
from leveret.core.records import (
    BLOCKED,
    CANCELLED,
    COMPLETED,
    EXPIRED,
    FAILED,
    GATHERING,
    READY,
    RUNNING,
    SCHEDULED,
    UNRESOLVED,
    NewTask,
)
from leveret.core.state import Change, TaskState, Transition, initial, wait_of
from leveret.core.steps import durable_of, with_durable
from leveret.core.transitions.common import MOST_ARRIVALS, forgetting, queued, rebatched

# What a later debounced call replaces.
_OF_A_CALL = (
    *("args", "kwargs", "extras", "scheduled_at", "expires_at"),
    *("concurrency_key", "concurrency", "rate_key", "rate_starts", "rate_window"),
    *("fair_key", "fair_weight"),
)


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


def resume(task: TaskState, now: float, event: str) -> Change | None:
    """An event has been stored for it. A run that starts later will find that by itself."""
    durable = durable_of(task.extras) or {}
    if task.stage == SCHEDULED and event in durable.get("wakes_on", ()):
        return queued(task, now, now)
    arrived = durable.get("arrived", [])
    if task.stage != RUNNING or event in arrived or len(arrived) >= MOST_ARRIVALS:
        return None
    return {"extras": with_durable(task.extras, durable | {"arrived": [*arrived, event]})}


def requeue(task: TaskState, now: float, from_position: int | None = None) -> Change | None:
    """A new life, with only the record of failures kept, and its steps unless it completed. While
    a parent stands in the way, all that changes is which one it names."""
    if not task.has_ended:
        return None
    if obstacle := task.parents.obstacle():
        is_outdated = task.skipped and task.error not in (obstacle, *task.parents.stopped_steps())
        return {"error": obstacle} if is_outdated else {}
    due = max(task.scheduled_at, now) if task.skipped else now
    cleared = ("result", "error", "progress", "state", "worker_id", "expires_at")
    times = ("started_at", "completed_at", "run_seconds")
    change = cast("Change", dict.fromkeys(cleared + times)) | queued(task, now, due)
    change = rebatched(task, change | {"attempts": 0, "crashes": 0, "skipped": False})
    if (durable := durable_of(task.extras)) is not None:
        cut = 0 if from_position is None and task.stage == COMPLETED else from_position
        change["extras"] = with_durable(task.extras, forgetting(durable, cut))
    return change | {"holds_key": True} if task.unique_key else change


def refill(task: TaskState, now: float) -> Change | None:
    """A job that has used all its attempts gets them back. Those after it go on waiting."""
    if not (task.is_pending and is_spent(task.task_name, task.scheduled_at)):
        return None
    return queued(task, now, now) | {"attempts": 0}


def revive_caller(
    task: TaskState, now: float, child_id: str, step: tuple[str, int]
) -> Change | None:
    """A child of one of its steps has been requeued."""
    failed = (durable_of(task.extras) or {}).get("failed")
    if task.stage != FAILED or not failed:
        return None
    is_the_cause = failed["culprit"] == child_id or (failed["name"], failed["number"]) == step
    return requeue(task, now) if is_the_cause else None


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
    return queued(task, now, due)


def enter(task: TaskState, now: float) -> Change | None:
    """A task that was held back in case it had to wait for another has no parent after all."""
    return queued(task, now, task.scheduled_at) if task.stage == BLOCKED else None


def lead(task: TaskState, now: float) -> Change | None:
    """An item's batch is ripe, and it is the first."""
    return {"stage": READY} if task.stage == GATHERING else None


def debounce(task: TaskState, now: float, call: Change) -> Change | None:
    """A later call, given as its `initial` fields, replaces that of the task with its key."""
    if not (task.holds_key and task.debounced):
        return None
    change = cast("Change", {name: call.get(name) for name in _OF_A_CALL})
    if (durable := durable_of(task.extras)) is not None:  # Those steps were another call's.
        change["extras"] = with_durable(change["extras"], forgetting(durable, 0))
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
    change["stage"] = wait_of(change["scheduled_at"], now, batched=bool(call.batch_key))
    return change | {"holds_key": True} if call.unique_key else change
