"""The app owns the process too: its logging, signal handlers, patches, loops and memory."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest

from leveret import TaskFailed
from tests.support import wait_until

APP = """
import asyncio, logging, logging.config, os, pathlib, signal, subprocess, sys, time
from journal import journal
from leveret import TaskQueue

tasks = TaskQueue()

@tasks.task(max_attempts=1)
def fail():
    raise ValueError("the-task-failed")

@tasks.task
def gated():
    journal.write("start", os.getpid())
    while not pathlib.Path("gate").exists():
        time.sleep(0.01)
    return os.getpid()
"""
CONSOLE = '"version": 1, "handlers": {"out": {"class": "logging.StreamHandler"}}'
LOGGING = {
    "none": "",
    "basicConfig": "logging.basicConfig(level=logging.INFO)",
    "dictConfig with no handler": 'logging.config.dictConfig({"version": 1})',
    "dictConfig for the root": f"""
        logging.config.dictConfig({{{CONSOLE}, "root": {{"handlers": ["out"]}}}})
    """,
    "dictConfig for Leveret": f"""
        logging.config.dictConfig({{{CONSOLE}, "loggers": {{"leveret": {{"handlers": ["out"]}}}}}})
    """,
    "a NullHandler": "logging.getLogger().addHandler(logging.NullHandler())",
    "Django": f"""
        import django, django.conf
        django.conf.settings.configure(LOGGING={{{CONSOLE}, "loggers": {{"shop": {{}}}}}})
        django.setup()
    """,
    "in a hook": f"""
        @tasks.on_startup()
        def set_up():
            logging.config.dictConfig({{{CONSOLE}, "root": {{"handlers": ["out"]}}}})
    """,
    "structlog": """
        import structlog
        handler = logging.StreamHandler()
        renderer = structlog.processors.JSONRenderer()
        handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer))
        logging.getLogger().addHandler(handler)
    """,
    "loguru, in a hook": """
        import loguru

        class Intercept(logging.Handler):
            def emit(self, record):
                loguru.logger.log(record.levelname, record.getMessage())

        tasks.on_startup()(lambda: logging.getLogger().addHandler(Intercept()))
    """,
}


@pytest.fixture
def project(sqlite_project):
    return sqlite_project


def app_with(project, more):
    return project.app(APP + textwrap.dedent(more))


def only_in_the_worker(source):
    """The test's own process must stay as it is."""
    return 'if "IN_WORKER" in os.environ:\n' + textwrap.indent(
        textwrap.dedent(source) + "\npass", "    "
    )


@pytest.fixture(autouse=True)
def in_worker(project):
    project.env["IN_WORKER"] = "1"


@pytest.mark.parametrize("name", LOGGING)
def test_each_line_appears_once(project, name):
    app_with(project, only_in_the_worker(LOGGING[name])).fail()
    log = project.run("worker", "--burst", "--concurrency", 1).stderr
    assert (log.count("Worker ready."), log.count("ValueError: the-task-failed")) == (1, 1)


EXITING = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))"


@pytest.mark.parametrize(
    "source",
    [
        EXITING,
        f"tasks.on_startup()(lambda: {EXITING})",
        f"tasks.pre_execute()(lambda task: {EXITING})",
    ],
)
def test_the_apps_handler_of_sigterm_fails_no_task(project, source):
    result = app_with(project, only_in_the_worker(source)).gated()
    worker = project.worker("--concurrency", 1)
    project.journal.wait_for("start")
    worker.signal(signal.SIGTERM)
    worker.wait_for_line("Waiting up to")
    for executor in worker.children():
        executor.terminate()
    (project.path / "gate").touch()
    assert worker.wait() == 0
    assert (result.info().status, result.info().attempts) in [("completed", 1), ("pending", 0)]


def test_gevents_patch_is_refused_with_advice(project):
    app_with(project, only_in_the_worker("import gevent.monkey; gevent.monkey.patch_all()"))
    done = project.run("worker", "--concurrency", 1, check=False)
    assert done.returncode == 1 and done.stderr.count("replaced Python's threads") == 1


def test_a_worker_whose_thread_dies_exits(project):
    app = app_with(
        project,
        """
        @tasks.signal("expired")
        def interrupt(*_):
            raise KeyboardInterrupt
    """,
    )
    app.fail.options(ttl_seconds=0)()
    worker = project.worker("--concurrency", 1, wait=False)
    assert worker.wait() == 1 and "thread has died" in worker.output


@pytest.mark.parametrize(
    "policy", ["", "import uvloop; uvloop.install()"], ids=["asyncio", "uvloop"]
)
def test_a_background_coroutine_runs_between_tasks_and_beside_a_def(project, policy):
    app = app_with(
        project,
        only_in_the_worker(policy)
        + textwrap.dedent("""
        async def keep_alive():
            while True:
                journal.write("ping")
                await asyncio.sleep(0.01)

        @tasks.on_startup()
        async def connect():
            connect.pinging = asyncio.create_task(keep_alive())

        @tasks.task
        async def is_on_the_main_thread():
            return __import__("threading").current_thread().name == "MainThread"
    """),
    )
    worker = project.worker("--concurrency", 1)
    project.journal.wait_for("ping", 5)
    result = app.gated()
    project.journal.wait_for("start")
    project.journal.wait_for("ping", len(project.journal.lines("ping")) + 5)
    (project.path / "gate").touch()
    assert result.get(timeout=30) and app.is_on_the_main_thread().get(timeout=30)
    assert worker.stop() == 0


def test_failures_keep_no_memory(project):
    app = app_with(
        project,
        """
        @tasks.task(max_attempts=1)
        def heavy():
            ballast = b"x" * 30_000_000
            try:
                raise ValueError(len(ballast))
            except ValueError as error:
                kept = error
            raise RuntimeError from kept
    """,
    )
    worker = project.worker("--concurrency", 1)
    [executor] = worker.children()
    before = executor.memory_info().rss
    for result in app.heavy.map([()] * 12):
        with pytest.raises(TaskFailed):
            result.get(timeout=30)
    assert executor.memory_info().rss - before < 70_000_000


def may_unshare():
    command = [shutil.which("unshare") or "false", "--pid", "--fork", "--mount-proc", "true"]
    return sys.platform == "linux" and not subprocess.run(command, capture_output=True).returncode


@pytest.mark.skipif(not may_unshare(), reason="Needs a PID namespace.")
def test_as_process_1_it_leaves_no_zombies_and_still_drains(project):
    app = app_with(
        project,
        """
        @tasks.task(timeout=0.5, grace=0, max_attempts=1)
        def shells_out():
            subprocess.run(["sh", "-c", "sleep 3600; true"])
    """,
    )
    command = [sys.executable, "-m", "leveret", "worker", "--concurrency", 2]
    container = project.spawn("unshare", "--pid", "--fork", "--mount-proc", *command)
    for result in app.shells_out.map([()] * 2):
        with pytest.raises(TaskFailed):
            result.get(timeout=30)
    [init] = psutil.Process(container.pid).children()
    wait_until(lambda: all(each.status() != psutil.STATUS_ZOMBIE for each in init.children()))
    os.kill(init.pid, signal.SIGTERM)
    assert container.wait() == 0 and "Worker stopped." in container.output
