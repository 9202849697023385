"""Keeps a costly reading from slowing either its reader or the database."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")

_REST_FACTOR = 30  # so a reading keeps one connection busy for about 3% of the time
_SHORTEST_REST = 0.5
_LONGEST_REST = 30.0
_PATIENCE = 0.05


class Cached(Generic[T]):
    """The latest value of `read`, which runs in the background and rests in step with its cost."""

    def __init__(self, read: Callable[[], T]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._latest: Future[T] | None = None
        self._reading: Future[T] | None = None
        self._rest_until = 0.0
        self._last_cost = 0.0

    def get(self) -> T:
        """A new value if one is due and comes quickly; else the one before it."""
        return self._best().result()

    def peek(self) -> T | None:
        """As `get`, but None rather than a wait for the first value."""
        best = self._best()
        return best.result() if best.done() else None

    def _best(self) -> Future[T]:
        with self._lock:
            if self._reading is None and time.monotonic() >= self._rest_until:
                self._reading, self._rest_until = Future(), float("inf")
                threading.Thread(target=self._refresh, args=[self._reading], daemon=True).start()
            reading, latest = self._reading, self._latest
        if reading and (wait([reading], _PATIENCE).done or latest is None):
            return reading
        assert latest is not None  # noqa: S101
        return latest

    def set(self, value: T) -> T:
        """Keep a value that was read directly."""
        latest: Future[T] = Future()
        latest.set_result(value)
        with self._lock:
            self._latest, self._rest_until = latest, 0.0
        return value

    def expire(self) -> None:
        with self._lock:
            self._rest_until = 0.0

    def _refresh(self, reading: Future[T]) -> None:
        began = time.monotonic()
        try:
            value = self._read()
        except Exception as error:
            with self._lock:
                self._reading, self._latest, self._rest_until = None, None, 0.0
            reading.set_exception(error)
            return
        now = time.monotonic()
        # The lesser of two, so that one full recount does not hold up the cheap readings after it.
        rest = _REST_FACTOR * min(now - began, self._last_cost)
        with self._lock:
            reading.set_result(value)
            self._reading, self._latest, self._last_cost = None, reading, now - began
            if self._rest_until:  # else it expired while it was being read
                self._rest_until = now + min(max(rest, _SHORTEST_REST), _LONGEST_REST)
