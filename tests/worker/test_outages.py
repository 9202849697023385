"""The database goes away, or refuses something."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from leveret import TaskFailed
from leveret.core.admission import ClaimRequest
from leveret.runtime.workers import alive
from tests.support import wait_until
from tests.support.mongod import Mongod
from tests.support.postgres import Postgres


@pytest.mark.parametrize("kind", [Postgres, Mongod])
def test_the_database_restarts_under_running_tasks_and_then_under_idle_workers(
    start_server, make_project, kind
):
    server = start_server(kind)
    project = make_project(server.url())
    zoo = project.copy_app("zoo")
    workers = [project.worker("--poll-interval", 3600) for _ in range(2)]
    finishing, lasting = zoo.gated.map([("a",), ("b",)]), zoo.gated("c", "later")
    project.journal.wait_for("start", 3)
    server.kill()
    zoo.open_gate()
    project.journal.wait_for("end", 2)
    for worker in workers:
        worker.wait_for_line("Trying again")
    server.start()
    assert all(finishing.get(timeout=60))
    store = zoo.tasks._engine.store
    wait_until(lambda: store.uptime() > 3, what="a lease to pass")
    zoo.open_gate("later")
    assert lasting.get(timeout=30) and len(project.journal.lines("start")) == 3

    server.restart()
    assert zoo.echo(1).get(timeout=30) == 1
    # They poll once an hour, so only notifications can explain this.
    wait_until(lambda: store.uptime() > 3)
    assert zoo.echo(2).get(timeout=3) == 2
    assert all(worker.alive for worker in workers)


def test_a_long_write_on_sqlite_is_an_outage_and_kills_nobody(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    workers = [sqlite_project.worker(env={"LEVERET_DB_TIMEOUT": "2"}) for _ in range(2)]
    plain, limited = zoo.gated("plain"), zoo.gated.options(concurrency=1)("limited")
    sqlite_project.journal.wait_for("start", 2)
    with closing(sqlite3.connect(sqlite_project.url.removeprefix("sqlite:///"))) as other:
        other.execute("BEGIN IMMEDIATE")
        for worker in workers:
            worker.wait_for_line("database is locked")
    # Its permit might have gone to another, so it was stopped; the plain one ran on.
    sqlite_project.journal.wait_for("start limited", 2)
    zoo.open_gate()
    assert plain.get(timeout=30) and limited.get(timeout=30)
    assert len(sqlite_project.journal.lines("start plain")) == 1
    assert (plain.info().crashes, limited.info().attempts) == (0, 1)


def test_one_outcome_that_cannot_be_written_fails_alone(project, zoo):
    before, refused, after = zoo.echo.map(range(200)), zoo.echo("bad"), zoo.echo.map(range(200))
    store = zoo.tasks._engine.store
    if project.url.startswith("sqlite"):
        with closing(sqlite3.connect(store.database.path)) as connection:
            connection.execute("""
                CREATE TRIGGER picky BEFORE INSERT ON leveret_history WHEN new.result = '"bad"'
                BEGIN SELECT raise(ABORT, 'picky'); END
            """)
    elif project.url.startswith("postgres"):
        with psycopg.connect(project.url) as connection:
            connection.execute(
                """ALTER TABLE leveret_history ADD CONSTRAINT picky CHECK (result <> '"bad"')"""
            )
    else:
        with store._open() as db:
            db.database.command("collMod", "leveret_tasks", validator={"result": {"$ne": '"bad"'}})
    project.run("worker", "--burst", "--log-level", "error", "--concurrency", 2)
    assert before.get() == after.get() == list(range(200))
    with pytest.raises(TaskFailed, match=r"could not be stored.*(picky|validation)"):
        refused.get()


def test_a_claim_whose_reply_was_lost_is_not_stranded(project, zoo):
    project.worker("--queues", "default")
    engine = zoo.tasks._engine
    [worker] = alive(engine.store)
    result = zoo.echo.options(queue_name="other")()
    assert engine.store.claim(ClaimRequest(worker.id, engine.catalog, None, 1, 1)).claims
    wait_until(lambda: result.info().status == "pending")
    assert (result.info().attempts, result.info().crashes) == (0, 0)


def test_an_old_transaction_is_reported(postgres_project):
    zoo = postgres_project.copy_app("zoo")
    zoo.echo()
    store = zoo.tasks._engine.store
    assert store.vacuum_blocker(0) is None
    with psycopg.connect(postgres_project.url) as old:
        old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        wait_until(lambda: store.vacuum_blocker(0.3))
        quick = {"LEVERET_HEARTBEAT_INTERVAL": "0.1"}
        report = postgres_project.run("doctor", check=False, env=quick)
        assert report.returncode == 1 and f"process {old.info.backend_pid}" in report.stdout


def test_pruning_advances_in_batches_under_a_short_statement_timeout(postgres_project):
    zoo = postgres_project.copy_app("zoo")
    zoo.echo()
    with psycopg.connect(postgres_project.url, autocommit=True) as connection:
        connection.execute("""
            INSERT INTO leveret_history (
                id, created_at, scheduled_at, completed_at, priority, attempts, max_attempts,
                status, queue_name, task_name, module_path, args, kwargs
            )
            SELECT lpad(to_hex(n), 32, '0')::uuid, n, n, n, 0, 1, 1, 'completed', 'q', 'old', '',
                '[]', '{}'
            FROM generate_series(1, 60000) AS n
        """)
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET statement_timeout = 250")
        postgres_project.worker()
        assert zoo.echo.map(range(100)).get(timeout=30) == list(range(100))
        oldest = "SELECT min(completed_at) FROM leveret_history WHERE status = 'completed'"
        wait_until(lambda: connection.execute(oldest).fetchone()[0] > 60000, 60, interval=0.2)
