"""A stored task as transitions see it, and the changes that they make to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypedDict

from leveret.core.graph import Parents
from leveret.core.options import PULL_PREFIX
from leveret.core.records import (
    BLOCKED,
    CONTROL,
    DONE,
    ENDINGS,
    GATHERING,
    READY,
    RESERVED,
    RUNNING,
    SCHEDULED,
    UNRESOLVED,
    WORK,
    Hint,
    NewTask,
)


class TaskState(NamedTuple):
    id: str
    task_name: str
    queue_name: str
    stage: str  # a live stage or an ending
    token: int  # 0 unless it is running
    attempts: int
    crashes: int
    created_at: float
    scheduled_at: float
    expires_at: float | None
    error: str | None
    failures: str | None
    extras: str | None
    unique_key: str | None
    concurrency_key: str | None
    rate_key: str | None
    rate_window: int | None
    started_at: float | None
    max_attempts: int
    batch_key: str | None
    cancel_requested: bool
    resolved: bool
    debounced: bool
    holds_key: bool  # a debounced task gives its unique key up when it first starts
    skipped: bool  # it was cancelled for a parent's sake, and returns with that parent
    parents: Parents = Parents()

    @property
    def has_ended(self) -> bool:
        return self.stage in ENDINGS

    @property
    def is_pending(self) -> bool:
        return self.stage != RUNNING and not self.has_ended


class Change(TypedDict, total=False):
    """New values for some of a task's fields. None clears one."""

    stage: str
    waiting: int
    scheduled_at: float
    expires_at: float | None
    # Of a run.
    token: int
    worker_id: str | None
    started_at: float | None
    cancel_requested: bool
    attempts: int
    crashes: int
    error: str | None
    failures: str | None
    progress: str | None
    state: str | None
    # Of an ending.
    completed_at: float | None
    run_seconds: float | None
    result: str | None
    skipped: bool
    # Of the call.
    task_name: str
    module_path: str
    queue_name: str
    priority: int
    max_attempts: int
    args: str
    kwargs: str
    extras: str | None
    resolved: bool
    debounced: bool
    unique_key: str | None
    holds_key: bool  # True takes the key. If another task holds it, nothing changes at all.
    concurrency_key: str | None
    concurrency: int | None
    rate_key: str | None
    rate_starts: int | None
    rate_window: int | None
    fair_key: str | None
    fair_weight: float | None
    batch_key: str | None


# Given a task and the time: None if it does not apply, else what changes, which may be nothing.
# A store may call it more than once.
Transition = Callable[[TaskState, float], Change | None]


class Update(NamedTuple):
    """A change to a task as it was, and what must follow."""

    task: TaskState
    change: Change

    @property
    def stage(self) -> str:
        return self.change.get("stage", self.task.stage)

    @property
    def ends(self) -> bool:
        """Its edges close, and its children wake."""
        return self.stage in ENDINGS and not self.task.has_ended

    @property
    def revives(self) -> bool:
        """The edges that it broke open, and its children wake."""
        return self.task.has_ended and self.stage not in ENDINGS

    @property
    def blames_another(self) -> bool:
        """It stays skipped for a new reason, and so its children wake."""
        return self.task.has_ended and not self.revives and "error" in self.change

    @property
    def frees_permit(self) -> bool:
        """The tasks that wait for its concurrency key wake."""
        return bool(self.task.concurrency_key) and self.task.stage == RUNNING != self.stage

    def refunds_start(self, now: float) -> bool:
        """It was handed back unrun, while its start still counts against its rate key."""
        task = self.task
        is_unrun = task.stage == RUNNING and self.change.get("run_seconds", 0) is None
        return (
            is_unrun and task.token > 0 and (task.started_at or 0) + (task.rate_window or 0) > now
        )

    @property
    def follows_predecessors(self) -> bool:
        """It must wait for the debounced tasks that had its key before."""
        is_debounced = self.change.get("debounced", self.task.debounced)
        return is_debounced and self.change.get("holds_key", False)


# Runs a transition on each task, by id. Returns the updates that took place.
Apply = Callable[[Mapping[str, Transition]], list[Update]]


def hints_after(updates: Iterable[Update]) -> set[Hint]:
    hints: set[Hint] = set()
    for update in updates:
        if is_job(update.task.task_name):  # Nobody waits for those.
            continue
        if update.ends:
            hints.add(DONE)
        if update.frees_permit or update.change.get("stage") in (
            READY,
            SCHEDULED,
            UNRESOLVED,
            GATHERING,
        ):
            hints.add(WORK)
        if update.change.get("cancel_requested"):
            hints.add(CONTROL)
    return hints


def is_job(task_name: str) -> bool:
    return task_name.startswith(PULL_PREFIX)


def wait_of(
    due: float, now: float, *, waiting: int = 0, resolved: bool = True, batched: bool = False
) -> str:
    """The stage of a pending task is the first thing that it waits for. Each wait has a key that
    wakes it: a parent's id, its own name, its batch, a time, and then, at a claim, the key of a
    limit."""
    if waiting:
        return BLOCKED
    if not resolved:
        return UNRESOLVED
    if batched:
        return GATHERING
    return SCHEDULED if due > now else READY


def initial(task: NewTask, now: float) -> Change:
    """The fields that a call gives its task."""
    options = task.options
    due = now + options.delay if options.scheduled_at is None else options.scheduled_at
    return {
        "stage": wait_of(due, now, resolved=options.resolved, batched=bool(task.batch_key)),
        "scheduled_at": due,
        "expires_at": None if options.ttl is None else now + options.ttl,
        "task_name": options.task_name + RESERVED if options.reserved else options.task_name,
        "module_path": options.module_path,
        "queue_name": options.queue_name,
        "priority": options.priority,
        "max_attempts": options.max_attempts,
        "args": task.args,
        "kwargs": task.kwargs,
        "extras": task.extras,
        "resolved": options.resolved,
        "debounced": options.debounced and task.unique_key is not None,
        "unique_key": task.unique_key,
        "concurrency_key": task.concurrency_key,
        "concurrency": options.concurrency,
        "rate_key": task.rate_key,
        "rate_starts": options.rate_starts,
        "rate_window": options.rate_window,
        "fair_key": task.fair_key,
        "fair_weight": options.fair_weight,
        "batch_key": task.batch_key,
    }
