"""Named locks that hold across all processes."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Self, TypeVar

from leveret.core.errors import StoreUnavailable, TaskLockedException
from leveret.core.records import LockRecord
from leveret.core.text import new_id, to_name
from leveret.runtime import locks
from leveret.runtime.context import current
from leveret.runtime.engine import Engine
from leveret.runtime.interruption import interruptible
from leveret.runtime.threads import in_thread

F = TypeVar("F", bound=Callable[..., Any])


class TaskLock:
    """A decorator or a context manager. In a task the lock lasts at most as long as that run;
    elsewhere, as long as this process renews it."""

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self._name = to_name(name, "The lock's name")
        self._held: list[tuple[str, threading.Event]] = []

    def __call__(self, function: F) -> F:
        @wraps(function)
        @interruptible
        def locked(*args: Any, **kwargs: Any) -> Any:
            with TaskLock(self._engine, self._name):
                return function(*args, **kwargs)

        @wraps(function)
        async def locked_coroutine(*args: Any, **kwargs: Any) -> Any:
            async with TaskLock(self._engine, self._name):
                return await function(*args, **kwargs)

        return locked_coroutine if inspect.iscoroutinefunction(function) else locked  # type: ignore[return-value]

    def __enter__(self) -> Self:
        task, lock = current.get(), LockRecord(self._name, new_id())
        if task and task._host:
            lock = lock._replace(task_id=task.id, token=task._claim.token)
            task._host.holds_lock(task._claim)
        if not self._acquire(lock):
            raise TaskLockedException(f"The lock {self._name!r} is held.")
        released = threading.Event()
        self._held.append((lock.holder_id, released))
        if not lock.task_id:
            threading.Thread(target=self._renew, args=[lock, released], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        holder_id, released = self._held.pop(0)
        released.set()
        with suppress(StoreUnavailable):  # It frees itself with the claim or the lease.
            locks.release(self._engine.store, self._name, holder_id)

    async def __aenter__(self) -> Self:
        return await in_thread(self.__enter__)

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(self.__exit__)

    def is_locked(self) -> bool:
        return locks.is_locked(self._engine.store, self._name)

    def clear(self) -> bool:
        """Free it, whoever holds it."""
        return locks.release(self._engine.store, self._name, None)

    def _acquire(self, lock: LockRecord) -> bool:
        store = self._engine.store
        if not lock.task_id:
            lock = lock._replace(expires_at=store.now() + self._engine.settings.lease)
        return locks.acquire(store, lock)

    def _renew(self, lock: LockRecord, released: threading.Event) -> None:
        while not released.wait(self._engine.settings.heartbeat_interval):
            with suppress(StoreUnavailable):
                if self._acquire(lock) and released.is_set():
                    locks.release(self._engine.store, self._name, lock.holder_id)
