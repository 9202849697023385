"""What a program that enqueues needs, from a store or from a server in front of one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from leveret.core.graph import Edge
from leveret.core.records import Ending, NewTask, Pause, Revocation, TaskRecord
from leveret.core.steps import Checkpoint
from leveret.runtime import events, families, reasons
from leveret.runtime.fleet import Fleet
from leveret.runtime.pagination import Page, page
from leveret.runtime.schedules import Schedules, StoreSchedules
from leveret.stores.queries import TaskFilter

if TYPE_CHECKING:
    from leveret.stores.protocol import Listener, Store

_SECONDS_A_PAGE = 2.0


class Gateway(Protocol):
    """The methods that `Store` has too mean the same here."""

    @property
    def description(self) -> str: ...

    @property
    def schedules(self) -> Schedules: ...

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]: ...

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]: ...

    def endings(self, ids: Sequence[str]) -> list[Ending]: ...

    def waiting_for(self, records: Sequence[TaskRecord]) -> list[str | None]:
        """Why each has not started."""

    def listen(self) -> Listener: ...

    def find(self, where: TaskFilter, limit: int, cursor: str | None) -> Page: ...

    def count(self, where: TaskFilter) -> int: ...

    def ended_since(self, since: float | None, limit: int) -> tuple[float, list[str] | None]:
        """The time, and the tasks that have ended since then; None if it can't name them all."""

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        """End pending tasks, and ask the workers of running ones to. Returns those affected."""

    def requeue(self, ids: Sequence[str], from_step: str | None = None) -> list[str]:
        """Make ended tasks pending, and the children skipped for them. Returns those that were.

        A task stays ended while a parent stands in its way, or another holds its unique key.
        """

    def checkpoints(self, task_id: str) -> list[Checkpoint]: ...

    def send_event(
        self, task_id: str, name: str, value: str, key: str | None, connection: Any = None
    ) -> bool:
        """False if the task has ended."""

    def set_paused(self, queue_name: str, paused: bool) -> None: ...

    def revoke(self, revocation: Revocation) -> None:
        """Add or replace the revocation of a target."""

    def restore(self, target: str) -> bool:
        """Remove a revocation; False if there was none."""

    def revocations(self, targets: Sequence[str]) -> list[Revocation]: ...


class StoreGateway:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def description(self) -> str:
        return self._store.description

    @property
    def schedules(self) -> Schedules:
        return StoreSchedules(self._store)

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        return self._store.enqueue(tasks, edges, connection)

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        return self._store.fetch(ids)

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        return self._store.endings(ids)

    def waiting_for(self, records: Sequence[TaskRecord]) -> list[str | None]:
        now, fleet = self._store.now(), Fleet(self._store)
        return [reasons.waiting_for(record, now, fleet) for record in records]

    def listen(self) -> Listener:
        return self._store.listen()

    def find(self, where: TaskFilter, limit: int, cursor: str | None) -> Page:
        return page(self._store, where, limit, cursor, _SECONDS_A_PAGE)

    def count(self, where: TaskFilter) -> int:
        return self._store.queries.count(where, 2**31 - 1)

    def ended_since(self, since: float | None, limit: int) -> tuple[float, list[str] | None]:
        now = self._store.now()
        if since is None:
            return now, None
        ids = self._store.queries.ended_since(since, limit)
        return now, ids if len(ids) < limit else None

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        return families.cancel(self._store, ids, running=running)

    def requeue(self, ids: Sequence[str], from_step: str | None = None) -> list[str]:
        return families.requeue(self._store, ids, from_step)

    def checkpoints(self, task_id: str) -> list[Checkpoint]:
        return self._store.steps.load(task_id)

    def send_event(
        self, task_id: str, name: str, value: str, key: str | None, connection: Any = None
    ) -> bool:
        return events.send(self._store, task_id, name, value, key, connection)

    def set_paused(self, queue_name: str, paused: bool) -> None:
        if paused:
            self._store.records.write([Pause(queue_name)])
        else:
            self._store.records.remove([Pause(queue_name)])

    def revoke(self, revocation: Revocation) -> None:
        self._store.records.write([revocation._replace(created_at=self._store.now())])

    def restore(self, target: str) -> bool:
        return bool(self._store.records.remove(self.revocations([target])))

    def revocations(self, targets: Sequence[str]) -> list[Revocation]:
        return self._store.records.read(Revocation, targets)
