"""What the API, the dashboard and the commands ask of a store, as `store.queries`.

These are plain reads. Paging, caching and what the numbers mean are in `leveret.admin.service`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from leveret.core.codec import to_json
from leveret.core.graph import Edge
from leveret.core.records import ENDINGS, TaskRecord

LOWEST_ID = "00000000-0000-0000-0000-000000000000"
HIGHEST_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff"
END_OF_TIME = 1e12
_PART_OF_AN_ID = re.compile("[0-9a-fA-F-]{6,36}")

KeyKind = Literal["fair", "concurrency", "rate"]
CAPACITIES = {"fair": "fair_weight", "concurrency": "concurrency", "rate": "rate_starts"}


@dataclass(frozen=True)
class TaskFilter:
    """A task matches when it meets all that is given. Text is literal, never a pattern."""

    status: str | None = None
    queue_name: str | None = None
    task_name: str | None = None
    worker_id: str | None = None
    error: str | None = None  # occurs in the error, in any letter case
    error_type: str | None = None  # the error up to its first colon; all of it if it has none
    text: str | None = None  # occurs in the id, name, arguments, result or error, in any case
    created_after: float | None = None  # inclusive
    created_before: float | None = None  # exclusive, as is `ended_before`
    ended_before: float | None = None
    due_from: float | None = None  # its `scheduled_at` is this or later
    name_part: str | None = None  # occurs in the name, in any letter case
    key: str | None = None  # its fair, concurrency or rate key
    flow_id: str | None = None
    batch_id: str | None = None

    @property
    def quoted_text(self) -> str | None:
        """`text` as JSON spells it, with escapes."""
        return self.text and to_json(self.text)[1:-1]

    @property
    def id_part(self) -> str | None:
        """`text`, if it is long enough to mean part of an id."""
        return self.text.lower() if self.text and _PART_OF_AN_ID.fullmatch(self.text) else None

    @property
    def is_search(self) -> bool:
        """Whether each task's values must be read."""
        return bool(self.text or self.error)

    @property
    def by_ending(self) -> bool:
        """Whether matches are listed by when they ended, rather than by id."""
        return self.status in ENDINGS


class Position(NamedTuple):
    """A place in a listing. `completed_at` counts only where the filter is `by_ending`."""

    completed_at: float = END_OF_TIME
    id: str = HIGHEST_ID


class Scan(NamedTuple):
    ids: list[str]
    resume: Position | None  # None once there is nothing further


class Backlog(NamedTuple):
    """The live tasks that have these four in common."""

    queue_name: str
    task_name: str
    module_path: str
    stage: str
    tasks: int
    oldest: float  # the least `scheduled_at`
    due: int  # those whose time has come
    never_due: int  # see `core.jobs.NEVER`


class KeyBacklog(NamedTuple):
    """The live tasks of one queue that have a key."""

    key: str
    task_name: str  # of any one of them
    pending: int
    running: int
    parked: int  # those that a claim has found at this limit
    oldest: float | None  # the least `scheduled_at` of those pending
    capacity: float  # its weight, permits or starts


class Tally(NamedTuple):
    step: int  # floor(completed_at / seconds a step)
    queue_name: str
    status: str
    tasks: int


class Durations(NamedTuple):
    """Ended tasks by bucket: the index of the first bound that is not less than the duration, or
    the number of bounds. A task waits from `scheduled_at` to `started_at`, and never less than 0.
    """

    queue_name: str
    run_bucket: int
    wait_bucket: int
    tasks: int
    run_seconds: float  # these two are sums
    wait_seconds: float


class FailureGroup(NamedTuple):
    task_name: str
    error_type: str  # see `TaskFilter`; "" for no error
    tasks: int
    first_at: float
    last_at: float
    example_id: str  # any one of them; the highest id will do


class Queries(Protocol):
    def scan(self, where: TaskFilter, limit: int, below: Position, above: str = LOWEST_ID) -> Scan:
        """Up to `limit` matches that come strictly below a position, highest first.

        The order is (completed_at, id) where the filter is `by_ending`. Otherwise it is id, and
        only ids of `above` or more count. To stay quick when matches are rare, a store may give up
        after some tens of thousands of tasks, with fewer or no ids and the place to resume from.
        """

    def count(self, where: TaskFilter, cap: int) -> int:
        """How many match; it stops counting at `cap`."""

    def backlog(self, task_name: str | None = None) -> list[Backlog]:
        """All live tasks, or those of one name, grouped."""

    def keys(self, queue_name: str, kind: KeyKind) -> list[KeyBacklog]:
        """Those with a pending task, in any order."""

    def ended_since(self, since: float, limit: int) -> list[str]:
        """Up to `limit` of the tasks that have ended since then."""

    def ended(self, since: float, until: float, step: float) -> list[Tally]:
        """Tasks with `since <= completed_at < until`, grouped."""

    def durations(self, since: float, until: float, bounds: Sequence[float]) -> list[Durations]:
        """Those of the same tasks that have a `started_at` and `run_seconds`, grouped."""

    def failure_groups(self, limit: int) -> list[FailureGroup]:
        """Failed tasks by name and type of error, the latest to fail first."""

    def flow(self, flow_id: str, limit: int, status: str | None = None) -> list[str]:
        """The ids of up to `limit` tasks of one workflow, the lowest first; all, or of an
        ending."""

    def flow_stages(self, flow_id: str) -> dict[str, int]:
        """How many of its tasks have each stage or ending."""

    def edges(self, ids: Sequence[str], limit: int) -> list[Edge]:
        """Up to `limit` edges, open or closed, whose parent or child is among these."""

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Remove those that have ended, as pruning would. Returns their ids."""

    def insert(self, records: Sequence[TaskRecord]) -> list[str]:
        """Store tasks from elsewhere as they are, but for ids in use. Returns the ids stored.

        Each has ended or is UNRESOLVED, and has no keys or edges. `last_heartbeat`, `waiting` and
        `paused` are ignored.
        """
