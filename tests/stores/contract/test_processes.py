"""Several programs on one database: migrations, forks, threads and closing."""

import sqlite3
from contextlib import closing
from functools import partial

import psycopg
import pymongo
import pytest

from leveret.core.errors import SchemaError
from tests.stores.contract.rig import Rig, ids, new, together

OPEN = """
import os, sys
from leveret.core.settings import Settings
from leveret.stores import open_store
from tests.stores.contract.rig import new

store = open_store(os.environ["LEVERET_DATABASE_URL"], Settings())

def fork(work):
    if (pid := os.fork()) == 0:
        work()
        sys.exit()  # With finalizers, which must leave the parent's connections alone.
    return pid

def join(pids):
    assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * len(pids)
"""

FIRST_USE = """
gate, opener = os.pipe()
children = [fork(lambda: (os.read(gate, 1), store.enqueue([new()]))) for _ in range(6)]
os.write(opener, b"x" * 6)
join(children)
"""

FORKS = """
def produce():
    for n in range(20):
        task = new(os.getpid(), n)
        store.enqueue([task])
        assert store.fetch([task.id])[0].args == task.args
    store.close()

store.enqueue([new()])
join([fork(lambda: None), fork(store.close)])
children = [fork(produce) for _ in range(3)]
produce()
join(children)
"""


def record_future_migration(url):
    if url.startswith("mongodb"):
        with pymongo.MongoClient(url) as client:
            client.get_default_database().leveret_migrations.insert_one({"_id": 9999, "name": "x"})
        return
    connect = psycopg.connect if url.startswith("postgres") else sqlite3.connect
    with closing(connect(url.removeprefix("sqlite:///"))) as connection:
        connection.execute("INSERT INTO leveret_migrations (version, name) VALUES (9999, 'x')")
        connection.commit()


def test_many_processes_may_be_the_first_to_use_a_database(project, rig):
    project.python("-c", OPEN + FIRST_USE)
    assert len(rig.claim()) == 6


def test_a_parent_and_its_forks_use_their_own_connections(project, rig):
    project.python("-c", OPEN + FORKS)
    assert len(set(ids(rig.claim()))) == 81


def test_each_migration_is_applied_once(another_store):
    answers = together(*(another_store().migrate for _ in range(4)))
    applied = [name for names in answers for name in names]
    assert len(applied) == len(set(applied)) > 0
    assert another_store().migrate() == []


def test_without_auto_migrate_the_error_says_what_to_run(another_store):
    store = another_store(auto_migrate=False)
    assert "leveret_" in store.migration_script()
    with pytest.raises(SchemaError, match="leveret migrate"):
        store.enqueue([new()])
    assert store.migrate()
    Rig(store).add()


def test_a_schema_from_a_later_version_is_refused(store_url, store, another_store):
    store.migrate()
    record_future_migration(store_url)
    for use in (another_store().migrate, partial(another_store().enqueue, [new()])):
        with pytest.raises(SchemaError, match=r"(?i)upgrade"):
            use()


def test_more_threads_than_connections_take_turns_and_closing_is_not_final(another_store):
    rig = Rig(another_store(pool_size=1))
    tasks = together(*[partial(rig.add, concurrency=9)] * 8)
    rig.store.close()
    rig.store.close()
    assert sorted(ids(rig.drain(tasks))) == sorted(ids(tasks))
