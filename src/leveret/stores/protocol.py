"""What Leveret asks of a database.

Stores are synchronous, and safe across threads and forks. Making one opens no connection. Every
write is durable before it returns. A store that can't be reached raises `StoreUnavailable`; one
that refuses a request raises `StoreError`. The rules are in `leveret.core`: a store applies them
atomically and adds none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeVar

from leveret.core.admission import Claimed, ClaimRequest
from leveret.core.batches import Group
from leveret.core.graph import Edge, Input
from leveret.core.outcomes import Outcome
from leveret.core.records import Claim, Ending, Held, Hint, NewTask, Record, TaskRecord
from leveret.core.schedules import Edit, ScheduleFilter, StoredSchedule
from leveret.core.state import Transition, Update
from leveret.core.steps import Checkpoint, Event, Mailbox
from leveret.stores.queries import Queries

ANY_SIZE = 2**62

R = TypeVar("R", bound=Record)
HeldBy = Literal["id", "worker_id", "task_name"]


class Listener(Protocol):
    """Hears that something may have changed. Hints can be merged or lost, so also poll."""

    def wait(self, timeout: float) -> set[Hint]:
        """The hints since the last call; none if the time ran out.

        The first call, and the first after an error, connects and returns every hint.
        """

    def close(self) -> None: ...


class Records(Protocol):
    """Pauses, specs, revocations, workers, schedules and locks, each under its first field.

    A record is its own version: `swap` and `remove` act only if all of it is as it was read.
    """

    def read(self, kind: type[R], keys: Sequence[str] | None = None) -> list[R]:
        """Those with these keys, or all, in the order of their keys."""

    def write(self, records: Sequence[R], /) -> None:
        """Add or replace some of one kind."""

    def swap(self, old: R | None, new: R, tasks: Sequence[NewTask] = ()) -> bool:
        """Replace `old`, or add if that is None, and enqueue `tasks`: both or neither."""

    def remove(self, records: Sequence[R], /) -> int:
        """Some of one kind. Returns how many went."""


class Steps(Protocol):
    """Checkpoints and events. They are deleted with their task."""

    def load(self, task_id: str) -> list[Checkpoint]:
        """All of them, the forgotten too, in any order."""

    def write(
        self,
        checkpoints: Sequence[tuple[int, Checkpoint]],
        first: Mapping[str, Transition],
        connection: Any = None,
    ) -> set[tuple[Any, ...]]:
        """Add each, given with its claim's token, if that still holds and its key is new.

        Returns the keys added. Their events are no longer unread. `first` is applied before them,
        and must be empty with a `connection`.
        """

    def start(
        self,
        tasks: Sequence[NewTask],
        edges: Sequence[Edge],
        fence: tuple[str, int, Transition],
        checkpoint: Callable[[dict[str, str]], Checkpoint],
    ) -> Checkpoint | None:
        """Enqueue children, and add the checkpoint that follows from their duplicates.

        The fence is a task's id, its token and a transition; if that does not apply, nothing
        happens. After a crash in the middle, a repeat with the same ids doubles nothing.
        """

    def mailbox(self, task_id: str, connection: Any = None) -> Mailbox | None: ...

    def send(self, event: Event, then: Mapping[str, Transition], connection: Any = None) -> None:
        """Add it unless its key is taken. Then apply `then`, which is empty with a `connection`."""

    def next_event(self, task_id: str, name: str, passing: Sequence[str]) -> Event | None:
        """The oldest unread one, but for those ids."""


class Schedules(Protocol):
    def edit(self, name: str, change: Edit, connection: Any = None) -> StoredSchedule | None:
        """Replace one with what `change` makes of it, where None is no schedule. Returns the
        old."""

    def page(self, source: str, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        """In the order of their names."""

    def search(
        self, where: ScheduleFilter, after: str, limit: int
    ) -> tuple[list[StoredSchedule], int]:
        """Among those made at run time: as `page`, and how many match from there on."""

    def next_wake(self) -> tuple[float, float | None]:
        """The time, and the earliest `wake_at`."""

    def take(self, limit: int, seconds: float) -> list[StoredSchedule]:
        """Those whose `wake_at` has come, which is put off for this long so that others leave
        them."""

    def advance(self, moves: Sequence[tuple[StoredSchedule, Sequence[NewTask]]]) -> dict[str, str]:
        """Write each whose version is still as taken, and enqueue its tasks: both or neither.

        Returns the duplicates, and "" for each task that was not enqueued.
        """


class Items(Protocol):
    """The items of batch tasks that wait for no parent and no worker to resolve them."""

    def groups(self, names: Sequence[str]) -> tuple[float, list[Group]]:
        """The time, and the groups of the tasks with these names."""

    def due(self, key: str, skip: int, limit: int) -> list[tuple[str, float]]:
        """Their ids and due times, the oldest first."""

    def take(self, leaders: Sequence[Claim], each: int, size: int, worker_id: str) -> list[Claim]:
        """Claim the oldest unexpired ones with the leaders' key: up to `each` for every leader in
        turn, and `size` bytes in all. They get minus its token, and no permit. All get a
        batch_id."""


class Store(Protocol):
    @property
    def description(self) -> str:
        """Where it is, with no password."""

    @property
    def records(self) -> Records: ...

    @property
    def steps(self) -> Steps: ...

    @property
    def schedules(self) -> Schedules: ...

    @property
    def items(self) -> Items: ...

    @property
    def queries(self) -> Queries: ...

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        """Store all or nothing. Returns, for each duplicate's id, the id of the task it repeats.

        A task is a duplicate while a live one holds its `unique_key`; if both are debounced,
        `transitions.debounce` applies. A debounced task gives up its key when it first starts,
        and the next one waits for it on an AFTER edge. A duplicate's edges are dropped.

        An edge's parent is among `tasks` or already stored, else `TaskNotFound`. One that has
        ended counts at once. `connection` is the caller's, whose transaction is joined.
        """

    def claim(self, request: ClaimRequest) -> Claimed:
        """Take due tasks, highest priority first and then longest due, spending an attempt.

        First wakes whatever has become due: scheduled tasks, unresolved ones in the catalog,
        children of parents that have ended. Paused queues give nothing. `admission.admit` decides
        on each candidate; a concurrency permit is the claim itself, so it ends with it.
        """

    def take(self, queue_name: str, task_name: str, token: int, consumer: str) -> TaskRecord | None:
        """Apply `transitions.seize` to the first due job of a pull queue that is not paused."""

    def apply(self, steps: Mapping[str, Transition], /) -> list[Update]:
        """Run a transition on each task, by id, and see to what follows from each update.

        Returns the updates that took place, in any order, without those that followed.
        """

    def settle(self, outcomes: Sequence[Outcome], *, keep: bool = True) -> set[str]:
        """As `apply` with `transitions.settle`, but quick for completions. Returns their ids.

        No id appears twice. Without `keep`, a task that ends leaves no record.
        """

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        """Those that exist, in any order."""

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        """Those that exist, in any order."""

    def inputs(self, ids: Sequence[str], size: int = ...) -> dict[str, list[Input]]:
        """Each task's closed VALUE edges by position, then the ERROR edges that triggered it.

        Once that comes to `size` characters, the remaining tasks may be left out.
        """

    def held(self, by: HeldBy = "id", values: Sequence[str] | None = None) -> list[Held]:
        """The running tasks that have one of these values in that field; by default, all."""

    def overdue(self, limit: int) -> list[str]:
        """Pending tasks that are past their expiry."""

    def has_work(self, request: ClaimRequest, alive_since: float) -> bool:
        """Whether a task that this worker could run is due, waits for a limit, or is held by a
        worker with no heartbeat since `alive_since`. Paused queues don't count."""

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        """Delete up to `limit` tasks of each ending that are older than its retention in seconds,
        and what the store kept for idle limit keys. Returns the number of tasks deleted."""

    def listen(self, *, as_worker: bool = False) -> Listener:
        """A worker waits on its listener without a break, so a store may give that one duties."""

    def now(self) -> float: ...

    def uptime(self) -> float:
        """Seconds for which the database has been up; infinite where that has no meaning."""

    def vacuum_blocker(self, older_than: float = ...) -> str | None:
        """What has kept the database from cleaning up for this many seconds, as advice."""

    def caveats(self) -> list[str]:
        """What an operator should know of how this database is set up."""

    def migrate(self) -> list[str]:
        """Apply the missing migrations, safely beside other processes. Returns their names."""

    def migration_script(self, after: int = 0) -> str:
        """The migrations after a version as text, for an administrator. Opens no connection."""

    def schema_version(self) -> int: ...

    def close(self) -> None:
        """Close idle connections. A later call opens new ones."""
