"""Hints from LISTEN."""

from __future__ import annotations

import os
import time

import psycopg

from leveret.core.records import HINTS, WORK, Hint
from leveret.stores.postgres.connections import Address, Connection
from leveret.stores.postgres.parameters import bind

# A relay begins when this many hints come within that many seconds.
_FLOOD, _FLOOD_WITHIN = 20, 0.1
_RELAY_FOR = 1.0
_TICK, _SLOW_TICK = 0.01, 0.1


class PostgresListener:
    """On a connection of its own. Behind a pooler it hears nothing, and its user must poll."""

    def __init__(self, address: Address, *, may_relay: bool) -> None:
        self._address = address
        self._may_relay = may_relay
        self._connection: Connection | None = None
        self._relay: Relay | None = None
        self._is_pooled = False
        self._pid = os.getpid()
        self._ping_at = 0.0

    def wait(self, timeout: float) -> set[Hint]:
        if self._is_pooled:
            time.sleep(timeout)
            return set()
        try:
            if self._connection is None:
                self._connect()
                return set(HINTS)
            deadline = time.monotonic() + timeout
            while not (hints := self._hear(self._connection, deadline)):
                if time.monotonic() >= deadline:
                    break
        except psycopg.Error as error:
            self.close()
            raise self._address.translate(error) from None
        return hints

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and os.getpid() == self._pid:
            connection.close()

    def _connect(self) -> None:
        self._connection = connection = self._address.connect()
        self._relay = Relay(connection) if self._may_relay else None
        # LISTEN would stay on a shared connection, whose next user would get our notifications.
        self._is_pooled = connection.is_pooled
        if self._is_pooled:
            self.close()
        else:
            connection.execute("LISTEN leveret")

    def _hear(self, connection: Connection, deadline: float) -> set[Hint]:
        # Only a question tells a quiet server from a dead connection.
        if time.monotonic() > self._ping_at:
            connection.execute("SELECT 1")
            self._ping_at = time.monotonic() + self._address.patience / 2
        until = min(deadline, self._ping_at, self._relay.tick() if self._relay else deadline)
        notes = connection.notifies(timeout=max(until - time.monotonic(), 0), stop_after=1)
        heard = [note.payload for note in notes]
        if self._relay:
            self._relay.count(heard.count(WORK))
        return {hint for hint in HINTS if hint in heard}


class Relay:
    """Notifies in place of the callers who enqueue in their own transactions, while they are many.

    A commit with NOTIFY holds a lock on the whole cluster through its flush, which would cap their
    rate. While a relay holds its lock, they send none. Each holds a second lock, shared, until it
    ends, and the relay goes on until it has seen that one free.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._heard = 0
        self._counting_since = 0.0
        self._holds_until: float | None = None
        self._tick_at: float | None = None
        self._ended_at = 0.0

    def count(self, hints: int) -> None:
        now = time.monotonic()
        if now - self._counting_since > _FLOOD_WITHIN:
            self._heard, self._counting_since = 0, now
        self._heard += hints
        if self._heard >= _FLOOD and self._holds_until is None:
            self._heard = 0
            if self._ask("begin_relay"):
                self._holds_until, self._tick_at = now + _RELAY_FOR, now

    def tick(self) -> float:
        """Returns when to call it again."""
        now = time.monotonic()
        if self._tick_at is not None and now >= self._tick_at:
            if self._holds_until is not None and now > self._holds_until:
                self._ask("end_relay")
                self._holds_until, self._ended_at = None, now
            all_have_ended = self._ask("relay")
            if self._holds_until is None and all_have_ended:
                self._tick_at = None
            else:
                is_long = self._holds_until is None and now - self._ended_at > _RELAY_FOR
                self._tick_at = now + (_SLOW_TICK if is_long else _TICK)
        return float("inf") if self._tick_at is None else self._tick_at

    def _ask(self, name: str) -> bool:
        return bool(self._connection.execute(bind(name, {}).text.encode()).fetchall()[0][0])
