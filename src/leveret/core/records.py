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
GATHERING: Final = "gathering"  # see `core.batches`
BLOCKED: Final = "blocked"  # on a parent
AT_CONCURRENCY_LIMIT: Final = "concurrency"
AT_RATE_LIMIT: Final = "rate"
UNRESOLVED: Final = "unresolved"  # enqueued by a name that no worker had published

# Leveret 1.0 takes only the names that it knows. So a task that it would run wrongly is reserved
# for later releases by this character, after the name under which workers look for it.
RESERVED: Final = "\x1f"

Hint = Literal["work", "done", "control"]
WORK: Final = "work"  # something may be claimable
DONE: Final = "done"  # something has ended
CONTROL: Final = "control"  # a cancel, a revocation or a pause
HINTS: Final[tuple[Hint, ...]] = (WORK, DONE, CONTROL)

Key = tuple[str, int]  # a task's id, and the token of one claim on it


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
    fair_weight: float | None = None
    resolved: bool = True
    reserved: bool = False  # see `RESERVED`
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
    fair_key: str | None = None
    flow_id: str | None = None
    batch_key: str | None = None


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
    size: int = 0  # of `args`, `kwargs` and `state`. See `ClaimRequest.longest`.
    batch_key: str | None = None

    @property
    def key(self) -> Key:
        return self.id, self.token

    def is_plain(self) -> bool:
        """It has no inputs, steps, options of its own, time to start by, or other items."""
        return not (self.extras or self.rate_window or self.batch_key)


class Held(NamedTuple):
    """A claim as the store sees it."""

    id: str
    token: int
    worker_id: str
    task_name: str
    queue_name: str
    attempts: int
    crashes: int
    started_at: float
    cancel_requested: bool

    @property
    def key(self) -> Key:
        return self.id, self.token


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
    batch_id: str | None = None  # the first item of the batch that it last ran in
    cancel_requested: bool = False
    rate_key: str | None = None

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


# The small records, which `Store.records` keeps. The first field of each is its key.


class Pause(NamedTuple):
    queue_name: str


class Hold(NamedTuple):
    """Until then nothing starts that has this rate key, or whose `revocation.task_target` it is."""

    target: str
    until: float


class PublishedSpec(NamedTuple):
    name: str
    spec: str  # see `TaskSpec.dumps`


class Revocation(NamedTuple):
    target: str  # see `core.revocation`
    until: float | None = None
    once: bool = False
    created_at: float | None = None


class WorkerRecord(NamedTuple):
    id: str
    host: str
    pid: int
    queues: Sequence[str] | None  # None for all
    tasks: Sequence[str]
    concurrency: int
    lease: float  # dead after this long without a heartbeat; 0 once it has left
    started_at: float = 0.0
    heartbeat_at: float = 0.0


class Lease(NamedTuple):
    """The part of a `WorkerRecord` that changes, without its thousands of task names."""

    id: str
    lease: float
    heartbeat_at: float


class WorkerProblem(NamedTuple):
    """Why a worker can't do its job, for as long as that lasts."""

    id: str
    problem: str


class ScheduleRecord(NamedTuple):
    task_name: str
    rule: str  # for people, and to notice that the code has changed it
    watermark: float  # every tick up to here has been dealt with
    next_at: float
    last_at: float | None = None
    last_task_id: str | None = None


class LockRecord(NamedTuple):
    """A lock lasts as long as its holder's claim or, outside a task, until it expires."""

    name: str
    holder_id: str  # of this one acquisition
    task_id: str | None = None
    token: int | None = None
    expires_at: float | None = None


class Logout(NamedTuple):
    """A dashboard login that was ended, kept for as long as its cookie would have lasted."""

    session: str
    until: float


Record = (
    Pause
    | Hold
    | PublishedSpec
    | Revocation
    | WorkerRecord
    | Lease
    | WorkerProblem
    | ScheduleRecord
    | LockRecord
    | Logout
)


def hints_after(kind: type) -> tuple[Hint, ...]:
    """What workers must hear when a record of this kind comes or goes."""
    return (CONTROL, WORK) if kind in (Pause, Hold, Revocation) else ()
