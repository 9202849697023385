"""Connections to a SQLite file, and its transactions."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from leveret.core.errors import InvalidValue, StoreError, StoreUnavailable
from leveret.core.settings import Settings
from leveret.stores.borrowed import borrow
from leveret.stores.migrations import Applied, held_up
from leveret.stores.sql.database import Database, Row, Session
from leveret.stores.sql.migrations import READ_LEDGERS, SqlMigration, script_of
from leveret.stores.sql.pool import Pool
from leveret.stores.sqlite.session import PACKAGE, SqliteSession

T = TypeVar("T")

_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_USE_WAL = "PRAGMA journal_mode = WAL;\n"
# SQLite's own busy handler backs off to 100 ms, and so starves behind a busy worker.
_RETRY_EVERY = 0.001
_MAY_PASS = {
    sqlite3.SQLITE_BUSY: "Another connection keeps a write transaction open; end that one.",
    sqlite3.SQLITE_FULL: "Free some space on its disk.",
    sqlite3.SQLITE_IOERR: "Check that its disk has space and is healthy.",
    sqlite3.SQLITE_CANTOPEN: "Check that its folder exists and that you may write there.",
    sqlite3.SQLITE_PROTOCOL: "Try again.",
}


def path_of(url: str) -> Path:
    host, _, name = url.removeprefix("sqlite://").partition("?")[0].partition("/")
    if host or name in ("", ":memory:"):
        raise InvalidValue(
            f"{url} names no file that processes can share. Use sqlite:///file.db, with three "
            "slashes, or sqlite:////absolute/path.db, with four."
        )
    return Path(name).expanduser().resolve()


class SqliteDatabase(Database):
    package = PACKAGE

    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(settings)
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(f"Leveret needs SQLite 3.35 or newer, not {sqlite3.sqlite_version}.")
        self.path = path_of(url)
        self.description = f"sqlite:///{self.path}"
        self.clock: Callable[[], float] = time.time
        self.is_durable = True  # False only for the throwaway store of a test
        self._pool = Pool(self._connect, settings, close_to_fork=True)
        # By process id, since a fork may happen while another thread writes.
        self._turns: dict[int, threading.Lock] = defaultdict(threading.Lock)

    def atomically(
        self, work: Callable[[Session], T], *, by_index: bool = True, patient: bool = True
    ) -> T:
        self.require_schema()
        with self._writing(self.settings.db_timeout) as connection:
            session = self._session(connection)
            result = work(session)
            session.send_hints()
            return result

    def joining(self, connection: Any, work: Callable[[Session], T]) -> T:
        borrowed = borrow(connection, "sqlite")
        file = borrowed.run("PRAGMA database_list")[0][2]
        if not file or Path(file).resolve() != self.path:
            raise InvalidValue(
                f"`connection` is to {file or 'a database in memory'}, but the store is "
                f"{self.path}. One transaction can cover only one file."
            )
        self.require_schema(beside_a_caller=True)
        with borrowed.atomic():
            session = SqliteSession(borrowed.run, self.clock())
            session.borrowed = True
            result = work(session)
            session.send_hints()
            return result

    def read(self, name: str, /, *, by_index: bool = True, **values: Any) -> list[Row]:
        self.require_schema()
        with self._connection() as connection:
            return self._patiently(lambda: self._session(connection).run(name, **values))

    def close(self) -> None:
        self._pool.close()

    def migration_script(self, after: int = 0) -> str:
        return _USE_WAL + super().migration_script(after)

    def applied_versions(self) -> Applied:
        with self._connection() as connection:
            return self._patiently(lambda: _versions(connection))

    def _migrate(self, patience: float) -> list[SqlMigration]:
        try:
            with self._connection() as connection:
                self._patiently(lambda: connection.execute(_USE_WAL).fetchall(), patience)
            with self._writing(patience) as connection:
                missing = self.missing(_versions(connection))
                for statement in _statements(script_of(missing)):
                    connection.execute(statement)
                return missing
        except StoreUnavailable as error:
            if _code(error.__cause__) != sqlite3.SQLITE_BUSY:
                raise
            raise held_up(self.description) from None

    def _connect(self) -> sqlite3.Connection:
        flush = "FULL" if self.is_durable else "OFF"
        connection = sqlite3.connect(
            self.path, timeout=0, isolation_level=None, check_same_thread=False
        )
        try:
            self._patiently(lambda: connection.execute(f"PRAGMA synchronous = {flush}"))
        except BaseException:
            connection.close()
            raise
        # The built-in one knows only ASCII.
        connection.create_function("lower", 1, lambda text: text and text.lower())
        # In a test, a pause of the collector must not make a claim put off looking for tasks.
        connection.create_function("effort", 0, time.thread_time if self.is_durable else float)
        return connection

    def _session(self, connection: sqlite3.Connection) -> SqliteSession:
        return SqliteSession(
            lambda sql, values: connection.execute(sql, values).fetchall(), self.clock()
        )

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._pool.take()
            try:
                yield connection
            finally:
                try:
                    connection.rollback()
                finally:
                    self._pool.give_back(connection)
        except (sqlite3.Error, UnicodeEncodeError) as error:
            if "no such table" in str(error):
                self._schema_is_current = False
            if remedy := _MAY_PASS.get(_code(error)):
                raise StoreUnavailable(f"{self.description}: {error}. {remedy}") from error
            raise StoreError(f"{self.description}: {error}.") from error

    @contextmanager
    def _writing(self, patience: float) -> Iterator[sqlite3.Connection]:
        turn = self._turns[os.getpid()]
        if not turn.acquire(timeout=patience):
            busy = _MAY_PASS[sqlite3.SQLITE_BUSY]
            raise StoreUnavailable(f"{self.description}: database is locked. {busy}")
        try:
            with self._connection() as connection:
                self._patiently(lambda: connection.execute("BEGIN IMMEDIATE"), patience)
                yield connection
                self._patiently(connection.commit, patience)
        finally:
            turn.release()

    def _patiently(self, attempt: Callable[[], T], patience: float | None = None) -> T:
        deadline = time.monotonic() + (patience or self.settings.db_timeout)
        while True:
            try:
                return attempt()
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(_RETRY_EVERY)


def _code(error: BaseException | None) -> int:
    """The primary result code, without its extension."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _versions(connection: sqlite3.Connection) -> Applied:
    applied: dict[int, int] = {}
    for ledger, query in READ_LEDGERS.items():
        if connection.execute(f"PRAGMA table_info({ledger})").fetchall():
            applied.update(connection.execute(query).fetchall())
    return applied


def _statements(script: str) -> Iterator[str]:
    """One by one, since `executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
