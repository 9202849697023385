from __future__ import annotations

import math
import time

from leveret.core.records import HINTS, Hint
from leveret.core.settings import Settings
from leveret.stores.sql.store import SqlStore
from leveret.stores.sqlite.database import SqliteDatabase

_LOOK_EVERY = 0.01
# Waking a hundred times a second would cost an idle worker several percent of a core.
_QUIET_AFTER, _QUIETLY_LOOK_EVERY = 1.0, 0.03


class SqliteStore(SqlStore):
    database: SqliteDatabase

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(SqliteDatabase(url, settings))

    def uptime(self) -> float:
        return math.inf

    def vacuum_blocker(self, older_than: float = 0.0) -> str | None:
        return None

    def caveats(self) -> list[str]:
        return []

    def listen(self, *, as_worker: bool = False) -> SqliteListener:
        return SqliteListener(self.database)


class SqliteListener:
    """Watches the counts that writers raise."""

    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database
        self._seen: dict[str, int] = {}
        self._heard_at = 0.0

    def wait(self, timeout: float) -> set[Hint]:
        deadline = time.monotonic() + timeout
        while True:
            before, self._seen = self._seen, {}
            self._seen = dict(self._database.read("hints"))
            hints = {hint for hint in HINTS if self._seen[hint] != before.get(hint)}
            now = time.monotonic()
            if hints:
                self._heard_at = now
            if hints or now >= deadline:
                return hints
            is_quiet = now - self._heard_at > _QUIET_AFTER
            time.sleep(min(deadline - now, _QUIETLY_LOOK_EVERY if is_quiet else _LOOK_EVERY))

    def close(self) -> None:
        self._seen = {}
