"""Tasks in a test: a private SQLite store, the real codec and lifecycle, and no worker process."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leveret.app.task_queue import TaskQueue
    from leveret.testing.isolation import Isolation

__all__ = ["isolated"]


def isolated(tasks: TaskQueue | None = None, *, immediate: bool = False) -> Isolation:
    """A context manager in which `tasks`, or else every `TaskQueue`, uses a store of its own.

    With `immediate`, each enqueue runs what is due before it returns.
    """
    # pytest loads this package in every run, also those that never use it.
    from leveret.testing.isolation import Isolation

    return Isolation(tasks, immediate)
