"""What Leveret asks of a database.

Stores are synchronous, and safe across threads and forks. Making one opens no connection. Every
write is durable before it returns. A store that can't be reached raises `StoreUnavailable`; one
that refuses a request raises `StoreError`. The rules are in `leveret.core`: a store applies them
atomically and adds none.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from leveret.core.admission import Claimed, ClaimRequest, Dropped
from leveret.core.graph import Edge, Input
from leveret.core.records import (
    Claim,
    Ending,
    Held,
    Hint,
    LockHolder,
    NewTask,
    Outcome,
    Report,
    Revocation,
    ScheduleRecord,
    TaskRecord,
    WorkerRecord,
)
from leveret.core.specs import TaskSpec
from leveret.stores.jobs import Jobs
from leveret.stores.queries import Queries


class Listener(Protocol):
    """Hears that something may have changed. Hints can be merged or lost, so also poll."""

    def wait(self, timeout: float) -> set[Hint]:
        """The hints since the last call; none if the time ran out.

        The first call, and the first after an error, connects and returns every hint.
        """

    def close(self) -> None: ...


class Gateway(Protocol):
    """What a program that enqueues needs: a store, or a server in front of one."""

    @property
    def description(self) -> str:
        """Where it is, with no password."""

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        """Store all or nothing. Returns, for each duplicate's id, the id of the task it repeats.

        A task is a duplicate while a live one holds its `unique_key`. If it is debounced, it
        replaces the holder's arguments and restarts its delay; a debounced task gives up its key
        when it first starts, and the next one waits for it on an AFTER edge. A duplicate's edges
        are dropped.

        An edge's parent is among `tasks` or already stored, else `TaskNotFound`. One that has
        ended counts at once. `connection` is the caller's, whose transaction is joined.
        """

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        """Those that exist, in any order."""

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        """Those that exist, in any order."""

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        """End pending tasks, and ask the workers of running ones to. Returns those affected."""

    def requeue(self, ids: Sequence[str]) -> list[str]:
        """Make ended tasks pending, with no attempts, crashes or expiry. Returns those that were.

        Edges that they broke open again, and the children skipped for it come back. A task stays
        ended if `graph.waiting_after_requeue` says so, or if another holds its unique key.
        """

    def set_paused(self, queue_name: str, paused: bool) -> None: ...

    def revoke(self, revocation: Revocation) -> None:
        """Add or replace the revocation of a target."""

    def restore(self, target: str) -> bool:
        """Remove a revocation; False if there was none."""

    def revocations(self, targets: Sequence[str]) -> list[Revocation]: ...

    def listen(self) -> Listener: ...

    def close(self) -> None:
        """Close idle connections. A later call opens new ones."""


class Store(Gateway, Protocol):
    """What workers and servers need as well."""

    @property
    def queries(self) -> Queries: ...

    @property
    def jobs(self) -> Jobs: ...

    def migrate(self) -> list[str]:
        """Apply the missing migrations, safely beside other processes. Returns their names."""

    def migration_script(self, after: int = 0) -> str:
        """The migrations after a version as text, for an administrator. Opens no connection."""

    def schema_version(self) -> int: ...

    def now(self) -> float: ...

    def uptime(self) -> float:
        """Seconds for which the database has been up; infinite where that has no meaning."""

    def vacuum_blocker(self, older_than: float = ...) -> str | None:
        """What has kept the database from cleaning up for this many seconds, as advice."""

    def claim(self, request: ClaimRequest) -> Claimed:
        """Take due tasks, highest priority first and then longest due, spending an attempt.

        First brings up whatever has become due: scheduled tasks, unresolved ones in the catalog,
        children of parents that have ended. Paused queues give nothing. `admission.admit` decides
        on each candidate; a concurrency permit is the claim itself, so it ends with it.
        """

    def settle(self, outcomes: Sequence[Outcome]) -> set[str]:
        """Apply the outcomes whose token still holds, and advance their children.

        Returns the ids applied. No id appears twice. Repeating a call is harmless. A task with a
        cancel request gets `outcomes.overruled_by_cancel`. One that started can no longer expire.
        """

    def report(self, reports: Sequence[Report]) -> None:
        """Store the progress of those whose token still holds."""

    def inputs(self, task_id: str) -> list[Input]:
        """A task's closed VALUE edges by position, then the ERROR edges that triggered it."""

    def held(self, worker_id: str) -> list[Held]: ...

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        """Whether a task that this worker could run is due, waits for a limit, or is held by a
        worker with no heartbeat since `alive_since`. Paused queues don't count."""

    def heartbeat(self, worker: WorkerRecord) -> None:
        """Add the worker or renew its lease. A lease of 0 says that it has left."""

    def workers(self) -> list[WorkerRecord]:
        """Those whose lease holds."""

    def abandoned(self, observed: float, limit: int) -> list[tuple[str, Claim]]:
        """Claims, each with its worker's id, whose worker's lease has run out.

        Only leases no longer than `observed` count: the seconds for which the caller knows the
        store to have been reachable.
        """

    def expire(self, limit: int) -> list[Dropped]:
        """End pending tasks that are past their expiry."""

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        """Delete up to `limit` tasks of each ending that are older than its retention in seconds.

        Also clears idle limit keys, long-dead workers and revocations that can't apply any more.
        Returns the number of tasks deleted.
        """

    def publish(self, specs: Sequence[TaskSpec]) -> None: ...

    def specs(self) -> list[TaskSpec]: ...

    def schedules(self) -> list[ScheduleRecord]: ...

    def advance_schedule(
        self, schedule: ScheduleRecord, expected: float | None, tasks: Sequence[NewTask]
    ) -> bool:
        """Store the schedule and enqueue its ticks, if its watermark is still `expected`.

        `expected` is None for a schedule that is not stored yet.
        """

    def acquire_lock(self, name: str, holder: LockHolder) -> bool:
        """Take a lock that is free or whose holder is gone, or renew this holder's lease."""

    def release_lock(self, name: str, holder_id: str | None) -> bool:
        """Free the lock if this holder has it; whoever has it, given None."""

    def is_locked(self, name: str) -> bool: ...
