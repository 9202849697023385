"""`step.atomic` on each kind of connection."""

import pytest

from leveret import TaskFailed

APP = """
    import os, sqlite3
    import aiosqlite, asyncpg, psycopg, psycopg2, sqlalchemy
    from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
    from sqlalchemy.orm import Session
    from leveret import TaskQueue, step

    tasks = TaskQueue()
    URL = os.environ["LEVERET_DATABASE_URL"]
    PAY = "INSERT INTO paid VALUES (1)"
    ALCHEMY = URL.replace("postgresql:", "postgresql+psycopg:")

    def connect(kind):
        if kind == "django":
            import django.conf, django.db
            url = sqlalchemy.make_url(URL)
            backend = "sqlite3" if URL.startswith("sqlite") else "postgresql"
            database = dict(NAME=url.database, HOST=url.host, PORT=url.port, USER=url.username)
            database["ENGINE"] = f"django.db.backends.{backend}"
            if not django.conf.settings.configured:
                django.conf.settings.configure(DATABASES={"default": database})
            return django.db.connection, lambda: django.db.connection.cursor().execute(PAY)
        if kind == "sqlalchemy":
            session = Session(sqlalchemy.create_engine(ALCHEMY))
            return session, lambda: session.execute(sqlalchemy.text(PAY))
        connection = globals()[kind].connect(URL.removeprefix("sqlite:///"))
        return connection, lambda: connection.cursor().execute(PAY)

    async def aconnect(kind):
        if kind == "sqlalchemy":
            url = ALCHEMY.replace("sqlite:", "sqlite+aiosqlite:")
            session = AsyncSession(create_async_engine(url))
            return session, lambda: session.execute(sqlalchemy.text(PAY))
        opener = psycopg.AsyncConnection if kind == "psycopg" else globals()[kind]
        connection = await opener.connect(URL.removeprefix("sqlite:///"))
        return connection, lambda: connection.execute(PAY)

    @tasks.task(retry_delay=0)
    def pays(kind):
        connection, pay = connect(kind)
        try:
            step.atomic("undone", connection, lambda: [pay(), 1 / 0])
        except ZeroDivisionError:
            step.atomic("kept", connection, lambda: [pay()] and None)
        step.sleep("replay", 0.05)

    @tasks.task(retry_delay=0)
    async def awaits(kind):
        connection, pay = connect(kind) if kind == "django" else await aconnect(kind)

        async def paying(divisor):
            await pay()
            return 1 / divisor

        work = (lambda divisor: [pay()] and 1 / divisor) if kind == "django" else paying
        try:
            await step.aatomic("undone", connection, work, 0)
        except ZeroDivisionError:
            await step.aatomic("kept", connection, work, 1)
        await step.asleep("replay", 0.05)

    @tasks.task
    def in_a_transaction(kind):
        connection, pay = connect(kind)
        pay()
        try:
            step.atomic("pay", connection, pay)
        finally:
            connection.rollback()
"""
KINDS = {
    "sqlite": (["sqlite3"], ["aiosqlite"]),
    "postgresql": (["psycopg", "psycopg2"], ["psycopg", "asyncpg"]),
}


@pytest.mark.parametrize("store_url", ["sqlite", "postgres"], indirect=True)
def test_its_effect_happens_exactly_once(project):
    app, (blocking, awaited) = project.app(APP), KINDS[project.url.partition(":")[0]]
    connection, _ = app.connect(blocking[0])
    connection.execute("CREATE TABLE paid (n integer)")
    connection.commit()
    project.worker("--concurrency", 1)
    results = [*app.pays.map([*blocking, "sqlalchemy", "django"])]
    results += app.awaits.map([*awaited, "sqlalchemy", "django"])
    for result in results:
        result.get(timeout=60)
        assert not result.info().failures
    with pytest.raises(TaskFailed, match="is in a transaction"):
        app.in_a_transaction(blocking[0]).get(timeout=30)
    assert connection.execute("SELECT count(*) FROM paid").fetchone()[0] == len(results)
    connection.close()
