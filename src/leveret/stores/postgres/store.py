from __future__ import annotations

import time
from collections.abc import Mapping

from leveret.core.settings import Settings
from leveret.stores import deadlines
from leveret.stores.postgres.database import PostgresDatabase
from leveret.stores.postgres.listener import PostgresListener
from leveret.stores.sql.store import SqlStore

_DEAD_ROWS_WORTH_A_VACUUM = 50_000
_OLD_TRANSACTION = 60.0
_VACUUM_REST_FACTOR = 30


class PostgresStore(SqlStore):
    database: PostgresDatabase

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(PostgresDatabase(url, settings))
        self._vacuum_after = 0.0

    def uptime(self) -> float:
        return float(self.database.read("uptime", by_index=False)[0][0])

    def listen(self, *, as_worker: bool = False) -> PostgresListener:
        return PostgresListener(self.database.address, may_relay=as_worker)

    def caveats(self) -> list[str]:
        [(sees_others, commits_lazily, never_flushes)] = self.database.read(
            "set_up", by_index=False
        )
        caveats = {
            "This role can't see other roles' sessions, so their old transactions go unnoticed. "
            "Grant it pg_read_all_stats.": not sees_others,
            "synchronous_commit is off. Leveret turns it on for its own transactions, but a crash "
            "can lose an enqueue in one of yours.": commits_lazily,
            "fsync is off, so a power cut can lose tasks.": never_flushes,
        }
        return [text for text, applies in caveats.items() if applies]

    def prune(self, retention: Mapping[str, float], limit: int) -> int:
        self._vacuum()
        return super().prune(retention, limit)

    def vacuum_blocker(self, older_than: float = _OLD_TRANSACTION) -> str | None:
        for pid, age in self.database.read("oldest_transaction", by_index=False):
            if age >= older_than:
                return (
                    f"The transaction of PostgreSQL process {pid} has been open for {age:.0f} s. "
                    "It holds back vacuum, which slows the queue: commit it or end it."
                )
        return None

    def _vacuum(self) -> None:
        """Autovacuum comes by once a minute, by when a busy queue has left millions of rows."""
        began = time.monotonic()
        [(dead, live)] = self.database.read("dead_rows", by_index=False)
        if began < self._vacuum_after or dead <= max(_DEAD_ROWS_WORTH_A_VACUUM, live):
            return
        with self.database.connection(deadlines.FOR_MAINTENANCE) as connection:
            connection.execute("VACUUM (SKIP_LOCKED, PARALLEL 0) leveret_live")
        [(left, _)] = self.database.read("dead_rows", by_index=False)
        if left >= dead:  # An old snapshot needs them, so another try soon would be wasted too.
            self._vacuum_after = began + _VACUUM_REST_FACTOR * (time.monotonic() - began)
