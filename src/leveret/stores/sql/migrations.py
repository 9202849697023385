"""Migrations as `.sql` files, and the tables that record them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from leveret.stores.migrations import FIRST_LEDGER, LEDGER, Migration

SqlMigration = Migration[str]

CREATE_LEDGERS = f"""\
CREATE TABLE IF NOT EXISTS {FIRST_LEDGER} (version integer PRIMARY KEY, name text);
CREATE TABLE IF NOT EXISTS {LEDGER} (
    version integer PRIMARY KEY, name text NOT NULL, oldest_version integer NOT NULL
);
"""
# In this order, so that the second has the last word.
READ_LEDGERS = {
    FIRST_LEDGER: "SELECT version, version FROM leveret_migrations",
    LEDGER: "SELECT version, oldest_version FROM leveret_upgrades",
}
_OLDEST_VERSION = re.compile(r"-- oldest version: (\d+)\n")


@cache
def migrations_in(package: str) -> list[SqlMigration]:
    found = []
    for file in (files(package) / "migrations").iterdir():
        script = file.read_text("utf-8")
        heading = _OLDEST_VERSION.match(script)
        oldest_version = int(heading[1]) if heading else 1
        found.append(Migration(file.name.removesuffix(".sql"), oldest_version, script))
    return sorted(found, key=lambda migration: migration.version)


def record(migration: SqlMigration) -> str:
    row = f"{migration.version}, '{migration.name}'"
    rows = {FIRST_LEDGER: row, LEDGER: f"{row}, {migration.oldest_version}"}
    return "".join(
        f"INSERT INTO {ledger} VALUES ({rows[ledger]}) ON CONFLICT DO NOTHING;\n"
        for ledger in migration.ledgers
    )


def script_of(migrations: Iterable[SqlMigration]) -> str:
    """All at once, for one transaction."""
    return "\n".join([CREATE_LEDGERS, *(f"{each.steps}\n{record(each)}" for each in migrations)])
