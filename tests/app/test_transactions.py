"""Enqueueing in the caller's transaction, through each real driver."""

import asyncio
import inspect
import sqlite3
from contextlib import asynccontextmanager, closing

import aiosqlite
import asyncpg
import psycopg
import psycopg2
import pymongo
import pytest
import sqlalchemy
from psycopg.rows import dict_row
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session

from leveret import LeveretError, TaskFailed, TaskQueue, chord
from leveret.stores.queries import TaskFilter
from tests.support import wait_until


async def done(value):
    return await value if inspect.isawaitable(value) else value


class Asyncpg:
    def __init__(self, connection):
        self.connection = connection

    def commit(self):
        return self.connection.execute("COMMIT; BEGIN")

    def rollback(self):
        return self.connection.execute("ROLLBACK; BEGIN")


class Mongo:
    def __init__(self, session):
        self.session = session

    async def commit(self):
        await done(self.session.commit_transaction())
        await done(self.session.start_transaction())

    async def rollback(self):
        await done(self.session.abort_transaction())
        await done(self.session.start_transaction())


@asynccontextmanager
async def connected(driver, url):
    """The connection to pass, and what commits and rolls it back."""
    path, name, closers = url.removeprefix("sqlite:///"), driver.partition("+")[2], []
    if driver.startswith("sqlalchemy"):
        is_async = name in ("asyncpg", "aiosqlite")
        make = create_async_engine if is_async else sqlalchemy.create_engine
        engine = make(url.replace("://", f"+{name}://", 1))
        session = (AsyncSession if is_async else Session)(engine)
        connection = session if "session" in driver else await done(engine.connect())
        closers = [engine.dispose]
    elif driver.startswith("pymongo"):
        client = (pymongo.AsyncMongoClient if name else pymongo.MongoClient)(url)
        connection = client.start_session()
        await done(connection.start_transaction())
        yield connection, Mongo(connection)
        await done(connection.end_session())
        await done(client.close())
        return
    else:
        connection = await done(
            {
                "psycopg": lambda: psycopg.connect(url, row_factory=dict_row),
                "psycopg+async": lambda: psycopg.AsyncConnection.connect(url),
                "psycopg2": lambda: psycopg2.connect(url),
                "asyncpg": lambda: asyncpg.connect(url),
                "sqlite3": lambda: sqlite3.connect(path),
                "aiosqlite": lambda: aiosqlite.connect(path),
            }[driver]()
        )
    if driver == "asyncpg":
        await connection.execute("BEGIN")
    try:
        yield connection, Asyncpg(connection) if driver == "asyncpg" else connection
    finally:
        for close in [connection.close, *closers]:
            await done(close())


DRIVERS = {
    "postgres": "psycopg psycopg+async psycopg2 asyncpg sqlalchemy+psycopg sqlalchemy+asyncpg "
    "sqlalchemy-session+psycopg2 sqlalchemy-session+asyncpg",
    "sqlite": "sqlite3 aiosqlite sqlalchemy+pysqlite sqlalchemy-session+aiosqlite",
    "mongodb_replica": "pymongo pymongo+async",
}


@pytest.mark.parametrize(
    ("store", "driver"), [(store, each) for store in DRIVERS for each in DRIVERS[store].split()]
)
def test_tasks_exist_if_and_only_if_the_transaction_commits(request, store, driver):
    url = request.getfixturevalue(f"{store}_url")
    is_async = "async" in driver or "aio" in driver
    with TaskQueue(url) as tasks:
        echo = tasks.task("echo")(lambda value=None: value)
        holder = echo.options(unique=True)("held")
        awkward = "100% ' \\ :x $1 %(x)s ñ"

        async def enqueue_all(connection):
            joined, flow = echo.options(connection=connection), chord([echo.s(), echo.s()], echo)
            one, many, whole = joined.queue, joined.map, tasks.enqueue
            again = joined.options(unique=True).queue
            if is_async:
                one, many, whole = joined.aqueue, joined.amap, tasks.aenqueue
                again = joined.options(unique=True).aqueue
            repeat = await done(again("held"))
            assert (repeat.id, repeat.duplicate) == (holder.id, True)
            await done(many([1, 2])), await done(whole(flow, connection=connection))
            return await done(one(awkward))

        def stored():
            return tasks._engine.store.queries.count(TaskFilter(), 100)

        async def scenario():
            async with connected(driver, url) as (connection, transaction):
                await enqueue_all(connection)
                await done(transaction.rollback())
                assert stored() == 1
                result = await enqueue_all(connection)
                assert stored() == 1
                await done(transaction.commit())
                assert stored() == 7 and result.info().args == [awkward]

        asyncio.run(scenario())


@pytest.mark.parametrize("store_url", ["sqlite", "postgres"], indirect=True)
def test_a_savepoint_takes_back_its_own_task_and_the_commit_wakes_a_worker(project, zoo):
    project.worker("--poll-interval", 3600)
    is_sqlite = project.url.startswith("sqlite")
    connect = sqlite3.connect if is_sqlite else psycopg.connect
    with closing(connect(project.url.removeprefix("sqlite:///"))) as connection:
        note = zoo.note.options(connection=connection)
        first = note("first")
        connection.execute("SAVEPOINT attempt")
        note("never")
        connection.execute("ROLLBACK TO attempt")
        last = note.options(depends_on=first)("last")
        connection.commit()
    assert last.get(timeout=20) == "last"
    assert [line.split()[1] for line in project.journal.lines()] == ["first", "last"]


@pytest.mark.parametrize("store", ["postgres", "mongodb_replica"])
def test_a_repeated_unique_task_does_not_start_before_the_commit(request, make_project, store):
    project = make_project(request.getfixturevalue(f"{store}_url"))
    zoo = project.copy_app("zoo")
    first = zoo.note.options(unique=True)("once")

    async def scenario():
        driver = "psycopg" if store == "postgres" else "pymongo"
        async with connected(driver, project.url) as (connection, transaction):
            assert zoo.note.options(unique=True, connection=connection)("once").duplicate
            project.worker(), project.worker()
            assert zoo.echo.map(range(20)).get(timeout=30)
            assert project.journal.lines() == []
            await done(transaction.commit())

    asyncio.run(scenario())
    assert first.get(timeout=30) == "once"


def test_a_child_in_a_long_transaction_neither_stalls_its_parent_nor_is_lost(postgres_project):
    zoo = postgres_project.copy_app("zoo")
    postgres_project.worker()
    parent = zoo.gated()
    with psycopg.connect(postgres_project.url) as connection:
        child = zoo.echo.options(depends_on=parent, connection=connection)("ran")
        zoo.open_gate()
        parent.get(timeout=20)
    assert child.get(timeout=20) == "ran"


def test_errors_name_their_cause(postgres_url, sqlite_url):
    with TaskQueue(postgres_url) as tasks, closing(sqlite3.connect(":memory:")) as lite:
        job = tasks.task(unique=True)(lambda: None)
        with pytest.raises(TypeError, match=r"store is PostgreSQL, but .* SQLite"):
            job.options(connection=lite)()
        with psycopg.connect(postgres_url) as strict:
            tasks._engine.store.migrate()
            strict.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            job()
            with pytest.raises(LeveretError, match="isolation level"):
                job.options(connection=strict)()
            assert strict.execute("SELECT 1").fetchone() == (1,)
    path = sqlite_url.removeprefix("sqlite:///")
    with TaskQueue(sqlite_url) as tasks, closing(sqlite3.connect(path)) as writing:
        writing.execute("BEGIN IMMEDIATE")
        with pytest.raises(LeveretError, match="leveret migrate"):
            tasks.task(lambda: None).options(connection=writing)()


def test_sql_can_enqueue_from_a_trigger(postgres_project):
    zoo = postgres_project.copy_app("zoo")
    postgres_project.run("migrate")
    with psycopg.connect(postgres_project.url, autocommit=True) as connection:
        connection.execute("""
            CREATE TABLE orders (id int);
            CREATE FUNCTION on_order() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                PERFORM leveret_enqueue('tasks.note', jsonb_build_array(new.id)); RETURN new;
            END $$;
            CREATE TRIGGER added AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION on_order();
            INSERT INTO orders VALUES (7);
        """)
        postgres_project.worker()
        postgres_project.journal.wait_for("note 7")

        def enqueue(arguments):
            [(task_id,)] = connection.execute(f"SELECT leveret_enqueue({arguments})")
            return zoo.tasks.result(task_id)

        result = enqueue("""'tasks.add', '[1]', '{"b": 2}', '{"priority": 4}'""")
        assert (result.get(timeout=20), result.info().priority) == (3, 4)
        for arguments, cause in [("""'["x", 1]'""", "'a'"), ("""options => '{"z": 1}'""", "'z'")]:
            with pytest.raises(TaskFailed, match=cause):
                enqueue(f"'tasks.add', {arguments}").get(timeout=20)
        with pytest.raises(psycopg.Error, match="args must be a JSON array"):
            enqueue("'tasks.add', '{}'")
        view = "SELECT count(*) FROM leveret_tasks WHERE status = 'completed'"
        wait_until(lambda: connection.execute(view).fetchone() == (2,))
