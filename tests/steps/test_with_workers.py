"""Children, events and kills, on every store."""

import sqlite3
import threading
import time
from contextlib import closing

import httpx
import psycopg
import pymongo
import pytest

from leveret import TaskFailed, TaskNotFound
from leveret.core import outcomes
from leveret.core.records import ENDINGS
from tests.support import wait_until


@pytest.fixture
def app(project):
    return project.copy_app("durable")


def until_it_waits(result, what):
    wait_until(lambda: what in (result.info().waiting_for or ""))


def test_one_slot_finishes_a_tree_and_leaves_only_its_tasks(project, app):
    project.worker("--concurrency", 1)
    assert app.tree(3).get(timeout=60) == 8
    first, values, nothing = app.starter().get(timeout=30)
    assert (app.tasks.result(first).get(), values, nothing) == (10, [10, 100], [])
    wait_until(lambda: app.tasks.count() == 15 + 3)
    [root] = [each for each in app.tasks.find(task=app.tree) if each.args == [3]]
    assert [(each.kind, each.value) for each in root.steps] == [("call", [4, 4])]
    app.store.prune(dict.fromkeys(ENDINGS, 0), 100)
    assert not app.store.steps.load(root.id)


def test_a_mended_child_revives_the_parent_that_it_failed(project, app):
    project.worker()
    (broken := project.path / "2.broken").touch()
    result, catching = app.parent([1, 2]), app.parent([2], catches=True)
    with pytest.raises(TaskFailed, match="child 2 is broken"):
        result.get(timeout=30)
    assert catching.get(timeout=30) == "ValueError: child 2 is broken"
    assert result.info().attempts == 2 and app.tasks.count(task=app.child) == 3
    failed = app.tasks.result(result.info().steps[0]._children[1])
    assert failed.requeue()  # It fails again, and the parent hears of that too.
    wait_until(lambda: len(result.info().failures) == 4)
    broken.unlink()
    assert failed.requeue() and result.get(timeout=30) == [10, 20]


def test_a_cancel_reaches_the_children_and_a_requeue_brings_them_back(project, app):
    project.worker()
    result = app.parent([1, 2], delay=3600)
    until_it_waits(result, "'all'")
    assert result.cancel()
    assert [each.status for each in app.tasks.find(task=app.child)] == ["cancelled"] * 2
    assert result.requeue() and result.get(timeout=30) == [10, 20]


def test_no_event_is_lost_or_taken_twice_whenever_it_comes(project, app):
    project.worker()
    results = app.collector.map([20] * 2)
    for n in range(20):
        for result in results:
            assert result.send("item", n)
        time.sleep(n % 5 * 0.004)  # around the moments when it suspends and times out
    assert results.get(timeout=60) == [list(range(20))] * 2


def test_a_run_that_has_lost_its_claim_goes_no_further(project, app):
    project.worker("--poll-interval", 60, env={"LEVERET_HEARTBEAT_INTERVAL": 60})
    result = app.gated()
    wait_until(lambda: result.info().steps)
    app.store.settle([outcomes.snoozed(app.store.held()[0].key, 0.0, delay=3600)])
    (project.path / "gate").touch()
    project.processes[0].wait_for_line("no longer holds")
    assert "ran three" not in project.journal.lines()
    assert [each.name for each in result.info().steps] == ["one"]


def payments(url):
    if url.startswith("mongodb"):
        with pymongo.MongoClient(url) as client:
            return client.get_default_database().paid.count_documents({})
    connection = sqlite3.connect(url[10:]) if url.startswith("sqlite") else psycopg.connect(url)
    with closing(connection):
        return connection.execute("SELECT count(*) FROM paid").fetchone()[0]


with_transactions = pytest.mark.parametrize(
    "store_url", ["sqlite", "postgres", "mongodb_replica"], indirect=True
)


@pytest.fixture
def short_transactions(store_url):
    """MongoDB keeps that of a killed client open for a minute."""
    if not store_url.startswith("mongodb"):
        yield
        return
    with pymongo.MongoClient(store_url) as client:
        client.admin.command("setParameter", transactionLifetimeLimitSeconds=1)
        yield
        client.admin.command("setParameter", transactionLifetimeLimitSeconds=60)


@with_transactions
@pytest.mark.usefixtures("short_transactions")
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("victim", ["executor", "worker"])
def test_a_kill_between_any_two_writes_changes_nothing(project, app, victim, when):
    result = app.everything()
    result.send("event", "sent")
    env, worker = {"KILL": victim, "WHEN": when, "LEVERET_HEARTBEAT_INTERVAL": 0.15}, None

    def is_done():
        nonlocal worker
        if not (worker and worker.alive):
            worker = project.worker("--concurrency", 1, env=env, wait=False)
        return (
            result.info().completed_at and app.tasks.count(status="completed", task=app.child) > 2
        )

    wait_until(is_done, 100, interval=0.05)
    assert result.get() == [1, [30, 40], "sent"] and payments(project.url) == 1
    assert len(list((project.path / "points").iterdir())) >= 10
    assert sorted(each.args for each in app.tasks.find(task=app.child)) == [[2], [3], [4]]
    lines = project.journal.lines()
    assert "ran run" not in lines[lines.index("committed run") :]


@with_transactions
def test_an_event_in_a_transaction_comes_with_the_commit(project, app):
    project.worker()
    result = app.collector(1)
    until_it_waits(result, "'item'")
    for value, ending in [("undone", "rollback"), ("kept", "commit")]:
        with app.connected() as (connection, _):
            if is_mongodb := project.url.startswith("mongodb"):
                connection.start_transaction()
            assert result.send("item", value, key="k", connection=connection)
            ending = f"{ending.replace('rollback', 'abort')}_transaction" if is_mongodb else ending
            getattr(connection, ending)()
    assert result.get(timeout=30) == ["kept"]
    with pytest.raises(TaskNotFound):
        app.tasks.result("0" * 32).send("item")


def test_http_and_the_commands(sqlite_project):
    project, app = sqlite_project, sqlite_project.copy_app("durable")
    project.worker()
    server, result = project.server(), app.collector(1)
    task = f"{server.url}/api/v1/tasks/{result.id}"
    assert httpx.post(f"{task}/events/item", json={"ok": True}).status_code == 200
    assert result.get(timeout=30) == [{"ok": True}]
    assert httpx.post(f"{task}/events/item").status_code == 409
    assert httpx.get(task).json()["steps"][0]["value"] == {"ok": True}
    assert httpx.post(f"{task}/requeue?from_step=nope").status_code == 400
    assert httpx.post(f"{task}/requeue", json={"from_step": "item"}).status_code == 200
    project.run("send", result.id, "item", "7")
    assert result.get(timeout=30) == [7]
    assert "receive" in project.run("tasks", "show", result.id).stdout
    project.run("requeue", result.id, "--from-step", "item")
    with type(app.tasks)(server_url=server.url) as remote:
        assert remote.result(result.id).send("item", (8,))
        assert result.get(timeout=30) == [(8,)] and remote.result(result.id).info().steps[
            0
        ].value == (8,)


def test_a_requeue_waits_for_a_child_that_is_still_stopping(sqlite_project):
    project, app = sqlite_project, sqlite_project.copy_app("durable")
    project.worker()
    result = app.minder()
    wait_until(lambda: any(each.steps for each in app.tasks.find(task=app.sleeper)))
    until_it_waits(result, "'sleeper'")
    assert result.cancel()
    wait_until(lambda: "tidying" in project.journal.lines())  # So the call in C was interrupted.
    threading.Timer(0.3, (project.path / "gate").touch).start()
    assert result.requeue() and result.get(timeout=30) == "again"


def test_two_mistakes_are_named(sqlite_project):
    app, worker = sqlite_project.copy_app("durable"), sqlite_project.worker()
    with pytest.raises(TaskFailed, match="holds SQLite's write lock"):
        app.careless().get(timeout=20)
    worker.wait_for_line("'lost' is not durable")
