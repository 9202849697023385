"""Counts, lag, throughput and failures: exact in a small store, moments old in a large one."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from leveret.admin.cache import Cached
from leveret.admin.rollups import COARSE_STEP, DurationsRollup, Endings, EndingsRollup, Histograms
from leveret.core import records
from leveret.core.joins import JOIN
from leveret.core.options import PULL_PREFIX
from leveret.core.records import PENDING, RUNNING, STATUSES, WorkerRecord
from leveret.core.specs import Catalog
from leveret.runtime.workers import alive, published
from leveret.stores.protocol import Store
from leveret.stores.queries import Backlog, FailureGroup, TaskFilter

T = TypeVar("T")

SMALL_STORE = 20_000
# A chart's name: the seconds that it spans, and those of one step.
WINDOWS = {"5m": (300, 5), "1h": (3600, 60), "24h": (86_400, 1800)}
_MOST_FAILURE_GROUPS = 200
_WAITING_FOR_A_WORKER = (records.READY, records.SCHEDULED, records.UNRESOLVED)


@dataclass
class QueueSummary:
    name: str
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))
    waiting: Counter[str] = field(default_factory=Counter)  # the pending ones, by stage
    lag: float = 0.0  # seconds since the oldest task that waits for a worker became due
    paused: bool = False


class Unserved(NamedTuple):
    """Pending tasks that no live worker would take."""

    queue_name: str
    task_name: str
    tasks: int
    oldest: float


class Overview(NamedTuple):
    as_of: float  # when the counts were taken
    queues: list[QueueSummary]
    workers: list[WorkerRecord]
    unserved: list[Unserved]

    @property
    def totals(self) -> dict[str, int]:
        return {status: sum(queue.counts[status] for queue in self.queues) for status in STATUSES}


class Point(NamedTuple):
    at: float  # the start of its step
    completed: int
    failed: int


class _Snapshot(NamedTuple):
    at: float
    backlog: list[Backlog]
    endings: Endings


class Statistics:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._endings = EndingsRollup(store.queries)
        self._durations = DurationsRollup(store.queries)
        self._snapshot = Cached(lambda: self._read_snapshot(self._endings))
        self._failures = Cached(self._read_failures)
        self._histograms = Cached(self._read_histograms)
        self._large_until = 0.0

    def overview(self) -> Overview:
        at, backlog, endings = self._current_snapshot()
        paused = {each.queue_name for each in self._store.records.read(records.Pause)}
        workers = alive(self._store)
        names = {*paused, *(row.queue_name for row in backlog), *(q for q, _ in endings.by_queue)}
        queues = {name: QueueSummary(name, paused=name in paused) for name in sorted(names)}
        for (name, status), tasks in endings.by_queue.items():
            queues[name].counts[status] = tasks
        for row in backlog:
            queue = queues[row.queue_name]
            queue.counts[RUNNING if row.stage == RUNNING else PENDING] += row.tasks
            if row.stage != RUNNING:
                queue.waiting[row.stage] += row.tasks
            if row.stage in _WAITING_FOR_A_WORKER:
                queue.lag = max(queue.lag, at - row.oldest)
        return Overview(at, list(queues.values()), workers, self._unserved(backlog, workers))

    def throughput(self, window: str = "1h") -> list[Point]:
        """A point for each step of one of `WINDOWS`, oldest first. The last is still filling."""
        span, step = WINDOWS[window]
        at, _, endings = self._current_snapshot()
        ended: Counter[tuple[int, str]] = Counter()
        steps = endings.fine if step < COARSE_STEP else endings.coarse
        for (start, status), tasks in steps.items():
            ended[start - start % step, status] += tasks
        last = int(at // step) * step
        return [
            Point(start, ended[start, records.COMPLETED], ended[start, records.FAILED])
            for start in range(last - span + step, last + 1, step)
        ]

    def failure_groups(self) -> list[FailureGroup]:
        return self._current(self._failures, self._read_failures)

    def histograms(self) -> Histograms:
        return self._current(self._histograms, self._read_histograms)

    def expire(self) -> None:
        """Recount at the next reading, after a change that its maker will look for."""
        self._endings.recount_soon()
        self._snapshot.expire()
        self._failures.expire()
        self._large_until = 0.0

    def _current(self, paced: Cached[T], read: Callable[[], T]) -> T:
        if time.monotonic() >= self._large_until:
            if self._store.queries.count(TaskFilter(), SMALL_STORE) < SMALL_STORE:
                return paced.set(read())
            self._large_until = time.monotonic() + 30
        return paced.get()

    def _current_snapshot(self) -> _Snapshot:
        return self._current(
            self._snapshot, lambda: self._read_snapshot(EndingsRollup(self._store.queries))
        )

    def _read_snapshot(self, rollup: EndingsRollup) -> _Snapshot:
        # In this order a task that ends meanwhile is counted twice, rather than not at all.
        backlog = self._store.queries.backlog()
        now = self._store.now()
        return _Snapshot(now, backlog, rollup.read(now))

    def _read_failures(self) -> list[FailureGroup]:
        return self._store.queries.failure_groups(_MOST_FAILURE_GROUPS)

    def _read_histograms(self) -> Histograms:
        return self._durations.read(self._store.now())

    def _unserved(self, backlog: list[Backlog], workers: list[WorkerRecord]) -> list[Unserved]:
        unresolved = any(row.stage == records.UNRESOLVED for row in backlog)
        catalog = Catalog(published(self._store) if unresolved else ())
        groups: dict[tuple[str, str], list[Backlog]] = defaultdict(list)
        for row in backlog:
            if (
                row.stage == RUNNING
                or row.queue_name.startswith(PULL_PREFIX)
                or row.task_name == JOIN
            ):
                continue
            spec = catalog.find(row.task_name, row.module_path)
            name = spec.name if spec and row.stage == records.UNRESOLVED else row.task_name
            if not any(
                name in worker.tasks and (worker.queues is None or row.queue_name in worker.queues)
                for worker in workers
            ):
                groups[row.queue_name, row.task_name].append(row)
        return [
            Unserved(*key, sum(row.tasks for row in rows), min(row.oldest for row in rows))
            for key, rows in sorted(groups.items())
        ]
