"""What the pull queue asks of a store, as `store.jobs`.

A job is a task. Its lock is a claim, fenced by a token like any other, but held by a consumer
that sends no heartbeat: `started_at` is when the lock was last renewed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from leveret.core.graph import Edge
from leveret.core.records import NewTask, Outcome, Report, TaskRecord


class Lock(NamedTuple):
    consumer: str
    token: int


class JobCounts(NamedTuple):
    queue_name: str
    available: int  # due, and waiting for no other
    locked: int
    exhausted: int  # due `core.jobs.NEVER`
    total: int


class Jobs(Protocol):
    def put(self, task: NewTask, edges: Sequence[Edge]) -> bool:
        """As `enqueue`, waking no worker. False for a duplicate."""

    def take(self, queue_name: str, task_name: str, lock: Lock) -> TaskRecord | None:
        """Lock the first due job, spending an attempt. A paused queue gives nothing."""

    def seize(self, task_id: str, lock: Lock) -> TaskRecord | None:
        """Lock a live job, whoever holds it and whatever it waits for."""

    def renew(self, report: Report) -> bool:
        """Store progress and renew the lock, if it holds and no cancel was asked for."""

    def finish(self, outcome: Outcome, *, keep: bool) -> bool:
        """As `settle`. Without `keep`, a job that has ended leaves no record."""

    def stale(self, task_name: str, age: float) -> list[tuple[TaskRecord, int]]:
        """The jobs, with their tokens, whose lock is older than this many seconds."""

    def counts(self, task_name: str) -> list[JobCounts]: ...

    def ids(self, task_name: str, *, exhausted: bool, queue_name: str | None) -> list[str]:
        """Some thousands of the live jobs, or of just the exhausted ones."""
