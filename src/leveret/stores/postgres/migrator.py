"""Migrating a PostgreSQL database while others work on it.

A statement that waits for a table's lock makes everyone else wait behind it. So each runs in a
transaction of its own, gives up quickly, and is tried again. Each can be repeated, and the record
comes last, so a migration that was interrupted simply starts over.
"""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from psycopg import errors
from psycopg.sql import SQL, Identifier

from leveret.core.errors import SchemaError, StoreUnavailable
from leveret.stores import deadlines
from leveret.stores.migrations import Applied, held_up, missing
from leveret.stores.postgres.connections import Address, Connection
from leveret.stores.sql.migrations import (
    CREATE_LEDGERS,
    READ_LEDGERS,
    SqlMigration,
    record,
    script_of,
)

logger = logging.getLogger("leveret")

_LOCK = int.from_bytes(b"leveret")
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0"
_LONGEST_BLOCK = 0.25
_SMALL_TABLE = 2**21  # bytes, which are indexed within that time
_STATEMENT = re.compile(r"(?:\$\$.*?\$\$|--[^\n]*|'[^']*'|[^;])+;", re.DOTALL)
_COMMENTS = re.compile(r"(?:\s|--.*)*")
_INDEX = re.compile(r"CREATE (?:UNIQUE )?INDEX IF NOT EXISTS (\w+)\s+ON (\w+)")
_ALTER = re.compile(r"ALTER TABLE (\w+)")


def read_ledgers(connection: Connection) -> Applied:
    applied: dict[int, int] = {}
    for ledger, query in READ_LEDGERS.items():
        if connection.execute("SELECT to_regclass(%s)", [ledger]).fetchone() != (None,):
            applied.update(connection.execute(query).fetchall())
    return applied


def statements_of(script: str) -> list[str]:
    found = (_COMMENTS.sub("", each, count=1) for each in _STATEMENT.findall(f"{script}\n;"))
    return [statement for statement in found if statement != ";"]


def script_for_psql(migrations: Sequence[SqlMigration]) -> str:
    """For a database in use. Where `Migrator` would try again, this stops."""
    lines = ["-- Apply this with psql. If it stops, apply it again.", r"\set ON_ERROR_STOP on"]
    lines += ["SET statement_timeout = 0;", _lock_timeout(_LONGEST_BLOCK), CREATE_LEDGERS]
    for migration in migrations:
        for statement in statements_of(migration.steps):
            if index := _INDEX.match(statement):
                lines += [_lock_timeout(0), rf"{_drop_if_invalid(index[1])} \gexec"]
                lines += [_concurrently(statement), _lock_timeout(_LONGEST_BLOCK)]
            else:
                lines.append(statement)
        lines.append(record(migration))
    return "\n".join(lines)


class Migrator:
    """`patience` is for each wait: for another migrator, or for an open transaction."""

    def __init__(self, address: Address, patience: float) -> None:
        self._address = address
        self._patience = patience

    def migrate(self, known: Sequence[SqlMigration]) -> list[SqlMigration]:
        description = self._address.description
        try:
            with closing(self._address.connect()) as guard:
                self._lock(guard)
                applied = read_ledgers(guard)
                needed = missing(known, applied, description)
                if not applied:  # Nobody works on it yet.
                    self._create_schema(guard)
                    guard.execute(script_of(needed).encode())
                elif needed:
                    # A query with parameters keeps its snapshot until the next statement, and a
                    # concurrent index build would wait for that.
                    guard.execute("SELECT 1")
                    self._upgrade(needed)
                guard.execute("COMMIT")
                return needed
        except errors.LockNotAvailable:
            raise held_up(description) from None
        except errors.InsufficientPrivilege as error:
            raise SchemaError(
                f"{description} needs migrating, which this role may not do "
                f"({error.diag.message_primary}). Run `leveret migrate` as the tables' owner."
            ) from None

    def _create_schema(self, connection: Connection) -> None:
        """The first in the URL's search path, if none of those exists."""
        path = self._address.search_path
        if path and connection.execute("SELECT current_schema()").fetchone() == (None,):
            [(name,)] = connection.execute("SELECT (parse_ident(%s, false))[1]", [path])
            connection.execute(SQL("CREATE SCHEMA {}").format(Identifier(name)))

    def _lock(self, guard: Connection) -> None:
        """A transaction's lock, since a pooler would lose a session's. It is polled for, because
        a waiting statement holds a snapshot, which an index build waits for in its turn."""
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            guard.execute(f"{_BEGIN}; SET LOCAL idle_in_transaction_session_timeout = 0")
            if guard.execute(f"SELECT pg_try_advisory_xact_lock({_LOCK})").fetchone() == (True,):
                return
            guard.execute("ROLLBACK")
            time.sleep(0.05)
        raise StoreUnavailable(
            f"Another process is still migrating {self._address.description}. Try again."
        )

    def _upgrade(self, migrations: Sequence[SqlMigration]) -> None:
        with closing(self._address.connect()) as connection:
            connection.patience = deadlines.FOR_MAINTENANCE
            self._run(connection, CREATE_LEDGERS)
            for migration in migrations:
                logger.info("Applying %s to %s.", migration.name, self._address.description)
                for statement in statements_of(migration.steps):
                    if index := _INDEX.match(statement):
                        self._index(connection, statement, name=index[1], table=index[2])
                    else:
                        self._run(connection, statement)
                self._run(connection, record(migration))

    def _run(self, connection: Connection, statement: str) -> None:
        opening = f"{_BEGIN}; "
        if altered := _ALTER.match(statement):
            # This keeps out only vacuum, and autovacuum yields only to a wait of over a second.
            opening += _lock_timeout(self._patience, "LOCAL")
            opening += f"LOCK TABLE {altered[1]} IN SHARE UPDATE EXCLUSIVE MODE;"
        whole = f"{opening} {_lock_timeout(_LONGEST_BLOCK, 'LOCAL')} {statement} COMMIT"
        self._retrying(connection, lambda: connection.execute(whole.encode()))

    def _index(self, connection: Connection, statement: str, *, name: str, table: str) -> None:
        def build() -> None:
            for (drop,) in connection.execute(_drop_if_invalid(name)).fetchall():
                connection.execute(drop)
            connection.execute(_concurrently(statement).encode())

        [(size,)] = connection.execute("SELECT pg_relation_size(%s)", [table])
        # A concurrent build waits for every snapshot in the database, which is not worth it here.
        if size < _SMALL_TABLE and not connection.execute(_drop_if_invalid(name)).fetchall():
            self._run(connection, statement)
            return
        if not connection.is_pooled:  # There, the settings would stay for the next client.
            connection.execute(f"SET statement_timeout = 0; {_lock_timeout(self._patience)}")
        self._retrying(connection, build)

    def _retrying(self, connection: Connection, attempt: Callable[[], object]) -> None:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            with suppress(errors.LockNotAvailable, errors.DeadlockDetected):
                attempt()
                return
            connection.rollback()
            time.sleep(2 * _LONGEST_BLOCK)  # for those who queued up behind it
        raise held_up(self._address.description)


def _lock_timeout(seconds: float, scope: str = "SESSION") -> str:
    return f"SET {scope} lock_timeout = {round(1000 * seconds)};"


def _concurrently(create_index: str) -> str:
    return create_index.replace(" INDEX ", " INDEX CONCURRENTLY ", 1)


def _drop_if_invalid(index: str) -> str:
    """An interrupted build leaves an index that serves nobody, yet satisfies IF NOT EXISTS."""
    return (
        f"SELECT 'DROP INDEX CONCURRENTLY {index}' FROM pg_index "
        f"WHERE indexrelid = to_regclass('{index}') AND NOT indisvalid"
    )
