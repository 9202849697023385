"""Required hooks, `--preload` and `tasks.worker()`."""

import asyncio
import signal
import textwrap

import pytest

from leveret import LeveretError, TaskFailed, TaskQueue
from leveret.admin.service import Admin
from leveret.runtime.workers import alive
from tests.support import wait_until

APP = """
import os, pathlib, time
from journal import journal
from leveret import TaskQueue

tasks = TaskQueue()
journal.write("import", os.getpid())

@tasks.task(max_attempts=1)
def nap(seconds=0):
    time.sleep(seconds)
    return os.getpid()

@tasks.task
def die():
    os._exit(7)
"""
NEEDS_A_MODEL = """
@tasks.on_startup(required=True)
def load_model():
    journal.write("loading")
    pathlib.Path("model.bin").read_bytes()
"""


def test_a_required_hook_is_tried_until_it_returns_and_health_says_why(project):
    app = project.app(APP + NEEDS_A_MODEL)
    result, worker = app.nap(), project.worker("--concurrency", 1, wait=False)
    assert "model.bin" in worker.wait_for_line("load_model raised")
    project.journal.wait_for("loading", 3)
    admin = Admin(app.tasks._engine)
    wait_until(lambda: "load_model" in (admin.workers()[0].problem or ""))
    assert "load_model" in project.run("health", "--worker", check=False).stderr
    assert (result.info().status, result.info().attempts) == ("pending", 0)
    (project.path / "model.bin").touch()
    assert result.get(timeout=30)
    wait_until(lambda: not admin.workers()[0].problem)
    project.run("health", "--worker")


def test_a_worker_that_cannot_start_still_stops_and_a_burst_gives_up(sqlite_project):
    sqlite_project.app(APP + NEEDS_A_MODEL)
    worker = sqlite_project.worker(wait=False)
    sqlite_project.journal.wait_for("loading", 4)
    assert worker.stop(timeout=8) == 0
    done = sqlite_project.run("worker", "--burst", "--concurrency", 1, check=False)
    assert done.returncode == 1 and "Error: The required startup hook load_model" in done.stderr


def test_all_processes_import_the_app_at_the_same_time(sqlite_project):
    sqlite_project.write("tasks.py", APP + 'journal.wait_for("import", 3)\n')
    sqlite_project.worker()


def test_an_app_that_cannot_be_imported_says_so_once(sqlite_project):
    sqlite_project.write("tasks.py", APP + "raise KeyError('no-such-' + 'setting')\n")
    assert sqlite_project.run("worker", check=False).stderr.count("no-such-setting") == 1


def test_with_preload_the_app_is_imported_once_whatever_happens(project):
    app = project.app(APP + "tasks._engine.store.now()\n")
    worker = project.worker("--preload")
    for grace in (0, 3):
        with pytest.raises(TaskFailed, match="timed out"):
            app.nap.options(timeout=0.1, grace=grace)(3600).get(timeout=30)
    with pytest.raises(TaskFailed, match="exited with code 7"):
        app.die().get(timeout=30)
    assert app.nap().get(timeout=30)
    assert len(project.journal.lines("import")) == 2  # The other is this test's.
    worker.kill()
    wait_until(lambda: not worker.children())


def test_a_worker_outlives_its_preloaded_process(sqlite_project):
    app = sqlite_project.app(APP)
    worker = sqlite_project.worker("--preload", "--concurrency", 1)
    zygote, executor = sorted(worker.children(), key=lambda each: each.ppid() != worker.pid)
    zygote.kill()
    executor.kill()
    assert app.nap().get(timeout=30) != executor.pid and worker.stop() == 0


def test_with_preload_no_connection_of_djangos_is_shared(postgres_project, postgres_url):
    source = f"""
        import django, django.conf, django.db
        from psycopg.conninfo import conninfo_to_dict

        url = conninfo_to_dict({postgres_url!r})
        database = dict(ENGINE="django.db.backends.postgresql", NAME=url.pop("dbname"), OPTIONS=url)
        django.conf.settings.configure(DATABASES=dict(default=database))

        def session():
            with django.db.connection.cursor() as cursor:
                return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]

        journal.write("session", session())
        tasks.on_startup()(lambda: journal.write("session", session()))
    """
    postgres_project.write("tasks.py", APP + textwrap.dedent(source))
    postgres_project.run("worker", "--preload", "--burst", "--concurrency", 2)
    assert len(set(postgres_project.journal.lines("session"))) == 3


@pytest.fixture
def app(sqlite_project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", sqlite_project.env["PYTHONPATH"])
    return sqlite_project.app(APP)


def test_a_worker_runs_for_the_length_of_a_block(app):
    handlers = signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
    with app.tasks.worker(concurrency=1, queues=["default"], max_memory="1GB"):
        [record] = alive(app.tasks._engine.store)
        result = app.nap(0.3)
        wait_until(lambda: result.info().status != "pending")
        assert handlers == (signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT))
    assert record.concurrency == 1 and result.info().status == "completed"
    assert not alive(app.tasks._engine.store)

    async def lifespan():
        async with app.tasks.worker(concurrency=1):
            return await app.nap().aget(timeout=30)

    assert asyncio.run(lifespan())


def test_a_script_may_run_its_own_worker_at_its_top_level(sqlite_project):
    ending = "with tasks.worker(concurrency=1):\n    print('pid', nap().get(timeout=30))\n"
    sqlite_project.write("script.py", APP + ending)
    assert sqlite_project.python("script.py").stdout.splitlines()[-1].split()[1].isdigit()


def test_a_block_that_cannot_have_its_worker_says_why(app):
    with pytest.raises(LeveretError, match="no module 'nope'"), app.tasks.worker(app="nope"):
        pass
    with pytest.raises(ValueError, match="app="), TaskQueue().worker():
        pass
    with pytest.raises(TypeError, match="concurency"):
        app.tasks.worker(concurency=2)
    with pytest.raises(ValueError, match="concurrency"):
        app.tasks.worker(concurrency=0)
