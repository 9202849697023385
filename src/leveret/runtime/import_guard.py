"""While a worker or server imports an app, the app's own enqueues and revocations are skipped.

Every process imports it, so each would repeat them.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from leveret.core.graph import Edge
from leveret.core.records import COMPLETED, Ending, NewTask, Revocation, TaskRecord
from leveret.core.steps import Checkpoint
from leveret.runtime.pagination import Page
from leveret.stores.queries import TaskFilter

if TYPE_CHECKING:
    from leveret.runtime.gateway import Gateway
    from leveret.runtime.schedules import Schedules
    from leveret.stores.protocol import Listener

logger = logging.getLogger("leveret")


class _Skipping:
    """A gateway on which every task has at once completed with None, so a script runs on."""

    description = "nowhere"

    @property
    def schedules(self) -> Schedules:
        raise AssertionError("Changes to schedules are put off, and not skipped.")

    def __init__(self, skipped: set[str]) -> None:
        self._note = skipped.add

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        for task in tasks:
            self._note(f"a module-level enqueue of {task.options.task_name}")
        return {}

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        blank: dict[str, Any] = dict.fromkeys(TaskRecord._fields)
        blank |= {"args": "[]", "kwargs": "{}", "stage": COMPLETED, "task_name": "", "attempts": 0}
        blank |= dict.fromkeys(["created_at", "scheduled_at"], time.time())
        return [TaskRecord(**blank)._replace(id=task_id) for task_id in ids]

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        return [Ending(task_id, "", COMPLETED, "null", None, None) for task_id in ids]

    def waiting_for(self, records: Sequence[TaskRecord]) -> list[str | None]:
        return [None] * len(records)

    def ended_since(self, since: float | None, limit: int) -> tuple[float, list[str] | None]:
        return 0.0, None

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        self._note("a module-level cancel")
        return []

    def requeue(self, ids: Sequence[str], from_step: str | None = None) -> list[str]:
        self._note("a module-level requeue")
        return []

    def checkpoints(self, task_id: str) -> list[Checkpoint]:
        return []

    def send_event(
        self, task_id: str, name: str, value: str, key: str | None, connection: Any = None
    ) -> bool:
        self._note("a module-level send")
        return False

    def set_paused(self, queue_name: str, paused: bool) -> None:
        self._note("a module-level pause or resume")

    def revoke(self, revocation: Revocation) -> None:
        self._note("a module-level revocation")

    def restore(self, target: str) -> bool:
        self._note("a module-level restore")
        return False

    def revocations(self, targets: Sequence[str]) -> list[Revocation]:
        return []

    def find(self, where: TaskFilter, limit: int, cursor: str | None) -> Page:
        return Page([], None)

    def count(self, where: TaskFilter) -> int:
        return 0

    def listen(self) -> Listener:
        raise AssertionError("Nothing is ever waited for here.")


class _Importing:
    def __init__(self) -> None:
        self.gateway: Gateway | None = None  # stands in for every app's own
        self._skipped: set[str] = set()
        self._put_off: list[Callable[[], object]] = []

    def put_off(self, change: Callable[[], object]) -> None:
        """Until the store is known, which a flag may name. Executors leave it to their
        supervisor."""
        self._put_off.append(change)

    def conclude(self) -> None:
        while self._put_off:
            self._put_off.pop(0)()

    def warn(self) -> None:
        """Say what was skipped. One process does, once its logging is set up."""
        for what in sorted(self._skipped):
            advice = 'Put it under `if __name__ == "__main__":`.'
            logger.warning("Skipped %s while importing the app. %s", what, advice)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        before, self.gateway = self.gateway, _Skipping(self._skipped)
        try:
            yield
        finally:
            self.gateway = before


importing = _Importing()
