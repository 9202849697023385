"""Named locks that hold across all processes."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Self, TypeVar

from leveret.core.errors import StoreUnavailable, TaskLockedException
from leveret.core.records import LockHolder
from leveret.core.text import new_id, to_name
from leveret.runtime.context import current
from leveret.runtime.engine import Engine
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
        def locked(*args: Any, **kwargs: Any) -> Any:
            with TaskLock(self._engine, self._name):
                return function(*args, **kwargs)

        @wraps(function)
        async def locked_coroutine(*args: Any, **kwargs: Any) -> Any:
            async with TaskLock(self._engine, self._name):
                return await function(*args, **kwargs)

        return locked_coroutine if inspect.iscoroutinefunction(function) else locked  # type: ignore[return-value]

    def __enter__(self) -> Self:
        task = current.get()
        if task and task._host:
            holder = LockHolder(new_id(), task.id, task._claim.token)
            task._host.holds_lock(task._claim)
        else:
            holder = LockHolder(new_id(), lease=self._engine.settings.lease)
        if not self._engine.store.acquire_lock(self._name, holder):
            raise TaskLockedException(f"The lock {self._name!r} is held.")
        released = threading.Event()
        self._held.append((holder.id, released))
        if holder.lease:
            threading.Thread(target=self._renew, args=[holder, released], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        holder_id, released = self._held.pop(0)
        released.set()
        with suppress(StoreUnavailable):  # It frees itself with the claim or the lease.
            self._engine.store.release_lock(self._name, holder_id)

    async def __aenter__(self) -> Self:
        return await in_thread(self.__enter__)

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(self.__exit__)

    def is_locked(self) -> bool:
        return self._engine.store.is_locked(self._name)

    def clear(self) -> bool:
        """Free it, whoever holds it."""
        return self._engine.store.release_lock(self._name, None)

    def _renew(self, holder: LockHolder, released: threading.Event) -> None:
        store = self._engine.store
        while not released.wait(self._engine.settings.heartbeat_interval):
            with suppress(StoreUnavailable):
                if store.acquire_lock(self._name, holder) and released.is_set():
                    store.release_lock(self._name, holder.id)
