"""Hints from LISTEN."""

from __future__ import annotations

import os
import time

import psycopg

from leveret.core.records import HINTS, Hint
from leveret.stores.postgres.connections import Address, Connection


class PostgresListener:
    """On a connection of its own. Behind a transaction pooler it hears little or nothing."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: Connection | None = None
        self._pid = os.getpid()
        self._ping_at = 0.0

    def wait(self, timeout: float) -> set[Hint]:
        try:
            if self._connection is None:
                self._connection = self._address.connect()
                self._connection.execute("LISTEN leveret")
                return set(HINTS)
            # Only a question tells a quiet server from a dead connection.
            ping_every = self._address.patience / 2
            if time.monotonic() > self._ping_at:
                self._connection.execute("SELECT 1")
                self._ping_at = time.monotonic() + ping_every
            notes = self._connection.notifies(timeout=min(timeout, ping_every), stop_after=1)
            heard = {note.payload for note in notes}
        except psycopg.Error as error:
            self.close()
            raise self._address.translate(error) from None
        return {hint for hint in HINTS if hint in heard}

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and os.getpid() == self._pid:
            connection.close()
