"""Connections shared among threads, and never with a forked child."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from leveret.core.errors import StoreUnavailable
from leveret.core.settings import Settings

_LONGEST_WAIT_TO_FORK = 2.0


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)

_pools: weakref.WeakSet[Pool[Any]] = weakref.WeakSet()
# A child keeps its parent's connections here, since closing them would end the parent's too.
_inherited: list[object] = []


class Pool(Generic[C]):
    """Opens connections on demand, and starts no thread.

    `close_to_fork` is for SQLite, whose open files keep state that a child must not inherit.
    """

    def __init__(
        self, connect: Callable[[], C], settings: Settings, *, close_to_fork: bool = False
    ) -> None:
        self._connect = connect
        self._settings = settings
        self._close_to_fork = close_to_fork
        self._idle: list[C] = []
        self._in_use = 0
        self._changed = threading.Condition()
        _pools.add(self)
        weakref.finalize(self, _close_all, self._idle)

    def take(self, is_usable: Callable[[C], bool] | None = None) -> C:
        size, timeout = self._settings.pool_size, self._settings.db_timeout
        with self._changed:
            if not self._changed.wait_for(lambda: self._in_use < size, timeout):
                raise StoreUnavailable(
                    f"All {size} database connections stayed busy for {timeout:g} s. "
                    "If the database is healthy, raise LEVERET_POOL_SIZE."
                )
            self._in_use += 1
            while self._idle:
                connection = self._idle.pop()
                if is_usable is None or is_usable(connection):
                    return connection
                connection.close()
        try:
            return self._connect()
        except BaseException:
            self.give_back(None)
            raise

    def give_back(self, connection: C | None) -> None:
        """None in place of a connection that has been closed."""
        with self._changed:
            self._in_use -= 1
            if connection is not None:
                self._idle.append(connection)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            _close_all(self._idle)


def _close_all(connections: list[C]) -> None:
    while connections:
        connections.pop().close()


class _Fork(threading.local):
    held: list[Pool[Any]]

    def before(self) -> None:
        self.held = sorted((pool for pool in _pools if pool._close_to_fork), key=id)
        for pool in self.held:
            pool._changed.acquire()
            pool._changed.wait_for(lambda pool=pool: not pool._in_use, _LONGEST_WAIT_TO_FORK)  # type: ignore[misc]
            _close_all(pool._idle)

    def in_parent(self) -> None:
        for pool in self.held:
            pool._changed.notify_all()
            pool._changed.release()
        self.held = []

    def in_child(self) -> None:
        for pool in _pools:
            _inherited.extend(pool._idle)
            pool._idle.clear()
            pool._in_use = 0
            pool._changed = threading.Condition()


if hasattr(os, "register_at_fork"):
    _fork = _Fork()
    os.register_at_fork(
        before=_fork.before, after_in_parent=_fork.in_parent, after_in_child=_fork.in_child
    )
