"""Migrating a store that is in use, and using one that is ahead."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pymongo
import pytest

from leveret.core.errors import SchemaError
from leveret.core.settings import Settings
from leveret.stores import open_store
from leveret.stores.migrations import Migration
from leveret.stores.postgres import migrator
from leveret.stores.sql.migrations import migrations_in
from tests.stores.contract.rig import new
from tests.support import wait_until
from tests.support.programs import require

LATER = Migration(
    "0099_later",
    1,
    "ALTER TABLE leveret_live ADD COLUMN IF NOT EXISTS later text;\n"
    "CREATE INDEX IF NOT EXISTS leveret_later ON leveret_live (later);",
)
WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE %s"


def record_a_later_migration(url, oldest_version):
    if url.startswith("mongodb"):
        with pymongo.MongoClient(url) as client:
            record = {"_id": "0099_later", "oldest_version": oldest_version}
            client.get_default_database().leveret_upgrades.insert_one(record)
        return
    connect = sqlite3.connect if url.startswith("sqlite") else psycopg.connect
    with closing(connect(url.removeprefix("sqlite:///"))) as connection:
        connection.execute(f"INSERT INTO leveret_upgrades VALUES (99, 'later', {oldest_version})")
        connection.commit()


def opened(url, **settings):
    return closing(open_store(url, Settings(**settings)))


@pytest.fixture
def store(postgres_url):
    with opened(postgres_url) as store:
        store.enqueue([new()])
        yield store


def migrate_later(store):
    known = [*migrations_in(store.database.package), LATER]
    return migrator.Migrator(store.database.address, patience=30).migrate(known)


def test_a_store_that_is_ahead_serves_every_version_that_it_allows(store_url):
    with opened(store_url) as store:
        store.migrate()
        record_a_later_migration(store_url, oldest_version=store.schema_version())
    with opened(store_url) as store:
        assert store.enqueue([new()]) == {}
        assert (store.migrate(), store.schema_version()) == ([], 99)


def test_a_version_that_is_too_old_refuses(store_url):
    with opened(store_url) as store:
        store.migrate()
    record_a_later_migration(store_url, oldest_version=50)
    with opened(store_url) as store, pytest.raises(SchemaError, match="schema version 50"):
        store.enqueue([new()])


def test_a_migration_that_waits_for_a_transaction_lets_others_work(store, postgres_url):
    with (
        psycopg.connect(postgres_url) as caller,
        psycopg.connect(postgres_url, autocommit=True) as watcher,
        opened(postgres_url, db_timeout=1) as impatient,
        ThreadPoolExecutor() as threads,
    ):
        store.enqueue([new()], connection=caller)
        migration = threads.submit(migrate_later, store)
        for _ in range(3):
            wait_until(lambda: watcher.execute(WAITING, ["%ADD COLUMN%"]).fetchall())
            assert impatient.enqueue([new()]) == {}
        assert not migration.done()
        caller.commit()
        assert migration.result() == [LATER]


def test_an_interrupted_index_build_is_done_again(store, postgres_url, monkeypatch):
    monkeypatch.setattr(migrator, "_SMALL_TABLE", 0)
    with (
        psycopg.connect(postgres_url) as reader,
        psycopg.connect(postgres_url, autocommit=True) as watcher,
        ThreadPoolExecutor() as threads,
    ):
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        migration = threads.submit(migrate_later, store)
        [(pid,)] = wait_until(lambda: watcher.execute(WAITING, ["%CONCURRENTLY%"]).fetchall())
        assert store.enqueue([new()]) == {}
        watcher.execute("SELECT pg_terminate_backend(%s)", [pid])
        assert migration.exception()
        reader.rollback()
        is_valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = 'leveret_later'::regclass"
        assert watcher.execute(is_valid).fetchall() == [(False,)]
        assert migrate_later(store) == [LATER]
        assert watcher.execute(is_valid).fetchall() == [(True,)]
    assert migrate_later(store) == []


def test_an_administrator_can_upgrade_with_psql(postgres_project, first_release):
    project = postgres_project
    project.run("migrate", env=first_release)
    script = project.write("upgrade.sql", project.run("migrate", "--sql", "--after", 1).stdout)
    for _ in range(2):
        assert project.spawn(require("psql"), project.url, "-f", script).wait() == 0
    with opened(project.url, auto_migrate=False) as store:
        assert store.enqueue([new()]) == {}


def test_a_large_store_of_the_first_release_is_upgraded(postgres_url, monkeypatch):
    monkeypatch.setattr(migrator, "_SMALL_TABLE", 0)
    with opened(postgres_url) as store:
        first, *later = known = migrations_in(store.database.package)
        upgrader = migrator.Migrator(store.database.address, patience=5)
        upgrader.migrate([first])
        with psycopg.connect(postgres_url) as connection:
            connection.execute("DROP TABLE leveret_upgrades")  # which that release lacks
        assert upgrader.migrate(known) == later
