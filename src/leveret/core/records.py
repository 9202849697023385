"""What passes between the app, the worker and a store.

Times are seconds since the epoch, on the store's clock. Arguments, results and other values are
JSON text that no store looks into.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

Status = Literal["pending", "running", "completed", "failed", "cancelled", "expired"]
PENDING: Final = "pending"
RUNNING: Final = "running"
COMPLETED: Final = "completed"
FAILED: Final = "failed"
CANCELLED: Final = "cancelled"
EXPIRED: Final = "expired"
ENDINGS: Final = (COMPLETED, FAILED, CANCELLED, EXPIRED)
STATUSES: Final = (PENDING, RUNNING, *ENDINGS)

# The stages of a live task. All but RUNNING show as `pending`.
READY: Final = "ready"
SCHEDULED: Final = "scheduled"
BLOCKED: Final = "blocked"  # on a parent
AT_CONCURRENCY_LIMIT: Final = "concurrency"
AT_RATE_LIMIT: Final = "rate"
UNRESOLVED: Final = "unresolved"  # enqueued by a name that no worker had published

Hint = Literal["work", "done", "control"]
WORK: Final = "work"  # something may be claimable
DONE: Final = "done"  # something has ended
CONTROL: Final = "control"  # a cancel, a revocation or a pause
HINTS: Final[tuple[Hint, ...]] = (WORK, DONE, CONTROL)


class InsertOptions(NamedTuple):
    """What the tasks of one bulk enqueue have in common."""

    task_name: str
    module_path: str
    queue_name: str
    priority: int
    max_attempts: int
    delay: float = 0.0
    scheduled_at: float | None = None  # overrides `delay`
    ttl: float | None = None
    debounced: bool = False
    concurrency: int | None = None
    rate_starts: int | None = None
    rate_window: int | None = None
    resolved: bool = True
    # The options given, as JSON, for a store that hands the task on to a server.
    given: str = "{}"


class NewTask(NamedTuple):
    id: str
    options: InsertOptions
    args: str
    kwargs: str
    extras: str | None = None  # see `core.extras`
    unique_key: str | None = None
    concurrency_key: str | None = None
    rate_key: str | None = None
    flow_id: str | None = None


class Claim(NamedTuple):
    """A task that one worker holds. Every write about it must show the token."""

    id: str
    token: int
    task_name: str
    queue_name: str
    args: str
    kwargs: str
    attempts: int  # this one included
    max_attempts: int
    crashes: int
    priority: int
    scheduled_at: float
    extras: str | None
    state: str | None  # from RetryTask
    concurrency_key: str | None
    rate_window: int | None


class Outcome(NamedTuple):
    """What became of a claim. `core.outcomes` makes these; a store only applies them."""

    id: str
    token: int
    status: str  # an ending, or PENDING to run again
    result: str | None = None
    seconds: float | None = None  # how long it ran; None if it never started
    error: str | None = None
    failure: str | None = None  # a line to append to the task's `failures`
    refund: bool = False  # give the attempt back
    crashed: bool = False  # count a crash
    delay: float | None = None  # with neither this nor `scheduled_at`, it keeps its place
    scheduled_at: float | None = None
    state: str | None = None  # None keeps the stored one, and so for `progress`
    progress: str | None = None


class Held(NamedTuple):
    """A claim as the store sees it."""

    id: str
    token: int
    cancel_requested: bool


class Report(NamedTuple):
    id: str
    token: int
    progress: str


class TaskRecord(NamedTuple):
    """Everything stored about a task, live or finished."""

    id: str
    queue_name: str
    task_name: str
    module_path: str
    args: str
    kwargs: str
    stage: str  # a live stage or an ending
    result: str | None
    error: str | None
    failures: str | None  # a JSON object a line
    attempts: int
    max_attempts: int
    crashes: int
    priority: int
    created_at: float
    scheduled_at: float
    started_at: float | None
    completed_at: float | None
    last_heartbeat: float | None  # of its worker, while it runs
    expires_at: float | None
    run_seconds: float | None
    worker_id: str | None
    progress: str | None
    state: str | None
    extras: str | None
    flow_id: str | None
    waiting: int  # parents that it still waits for
    paused: bool  # its queue is

    @property
    def status(self) -> str:
        return self.stage if self.stage in STATUSES else PENDING


class Ending(NamedTuple):
    """As much of a task as a waiter needs. `status` is None until it has ended."""

    id: str
    task_name: str
    status: str | None
    result: str | None
    error: str | None
    failures: str | None


class Revocation(NamedTuple):
    target: str  # see `core.revocation`
    until: float | None = None
    once: bool = False


class WorkerRecord(NamedTuple):
    id: str
    host: str
    pid: int
    queues: Sequence[str] | None  # None for all
    tasks: Sequence[str]
    concurrency: int
    lease: float  # dead after this long without a heartbeat
    started_at: float = 0.0  # the store sets this and `heartbeat_at`
    heartbeat_at: float = 0.0


class ScheduleRecord(NamedTuple):
    task_name: str
    rule: str  # for people, and to notice that the code has changed it
    watermark: float  # every tick up to here has been dealt with
    next_at: float
    last_at: float | None = None
    last_task_id: str | None = None


class LockHolder(NamedTuple):
    """A lock lasts as long as its holder's claim or, outside a task, its lease."""

    id: str  # of this one acquisition
    task_id: str | None = None
    token: int | None = None
    lease: float | None = None
