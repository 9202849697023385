import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from leveret.cli import main
from tests.support.servers import free_port


@pytest.fixture
def leveret(capsys, monkeypatch):
    """Run a command in this process. Returns its output, parsed if it is JSON."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ending:
            main([str(each) for each in arguments])
        printed, problems = capsys.readouterr()
        assert bool(ending.value.code) == bool(code), (ending.value.code, printed, problems)
        if code:
            return f"{printed}{problems}{ending.value.code}"
        return json.loads(printed) if "--json" in arguments else printed

    return run


def test_looking_and_acting(project, zoo, leveret):
    added = leveret("enqueue", "add", 2, "--kwargs", '{"b": 3}', "--priority", 4).strip()
    failing = [leveret("enqueue", "tasks.fail", "[red]disk\x1b[2J").strip() for _ in range(3)]
    waiting = leveret("enqueue", "echo", "--delay", 600, "--queue", "later", "--json")["task_id"]
    assert "No live worker takes tasks.add" in leveret("status")
    assert "No worker on" in leveret("health", "--worker", code=1)
    worker = project.worker()
    assert zoo.tasks.result(added).get(timeout=30) == 5
    for task_id in failing:
        with pytest.raises(Exception, match="disk"):
            zoo.tasks.result(task_id).get(timeout=30)
    assert leveret("workers", "--json")[0]["pid"] == worker.pid
    assert leveret("health", "--worker") == "ok\n" and "No schedules" in leveret("schedules")
    shown = leveret("tasks", "show", failing[0].upper())
    assert "Traceback" in shown and r"[red]disk\x1b[2J" in shown
    assert len(leveret("tasks", "list", "--status", "FAILED", "--since", "1 hour", "--json")) == 3
    assert added in leveret("tasks")

    leveret("pause", "default")
    assert leveret("requeue", failing[0]) == "Requeued 1 task(s).\n"
    assert leveret("requeue", "--error", "DISK", "--dry-run", "--json") == {"count": 2}
    assert "it is completed" in leveret("cancel", added, code=1)
    assert "either ids, or a filter" in leveret("purge", code=1)
    assert leveret("cancel", "--queue", "later", "--json") == {"count": 1}
    assert "task is blank" in leveret("purge", "--task", "", "--status", "completed", code=1)
    assert leveret("purge", "--all", "--json") == {"count": 4}
    [queue] = leveret("status", "--json")["queues"]
    assert (queue["pending"], queue["paused"]) == (1, True)
    leveret("resume", "default")
    assert "No task has the id" in leveret("tasks", "show", waiting, code=1)


def test_migrating_by_hand(project, zoo, leveret, monkeypatch):
    monkeypatch.setenv("LEVERET_AUTO_MIGRATE", "off")
    assert "leveret migrate" in leveret("status", code=1)
    script = leveret("migrate", "--sql")
    if project.url.startswith("sqlite"):
        with closing(sqlite3.connect(project.url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(script)
    elif project.url.startswith("postgres"):
        with psycopg.connect(project.url, autocommit=True) as connection:
            connection.execute(script)
    else:
        assert "createIndexes" in script and "Applied 0001_initial" in leveret("migrate")
    assert "Applied" not in leveret("migrate") and zoo.echo().info().status == "pending"


def test_doctor_finds_what_the_code_no_longer_fits(project, leveret):
    head = "from leveret import TaskQueue\ntasks = TaskQueue()\n@tasks.task\n"
    app = project.app(f"{head}def kept(n): ...\n@tasks.task\ndef removed(): ...")
    assert "leveret migrate" in leveret("doctor", code=1)
    app.kept("text"), app.removed()
    assert all(finding["ok"] for finding in leveret("doctor", "--json"))
    project.app(f"{head}def kept(n: int): ...")
    report = leveret("doctor", code=1)
    assert "1 queued for tasks.removed" in report and "tasks.kept no longer fit" in report


def test_bad_input_names_its_cause_with_no_traceback(sqlite_project, leveret, monkeypatch):
    sqlite_project.copy_app("zoo")
    sqlite_project.write("empty.py", "")
    sqlite_project.write("text.db", "not a database " * 100)
    down = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db"
    for arguments, cause in [
        ("status --database-url mysql://me:hunter2@host/db", "unknown scheme 'mysql'"),
        (f"status --database-url {down}", "server is running"),
        ("status --database-url sqlite:///no/folder.db", "folder exists"),
        ("status --database-url sqlite:///text.db", "not a database"),
        ("status --database-url sqlite:///:memory:", "names no file"),
        ("worker missing", "no module 'missing'"),
        ("worker missing.py", "no file"),
        ("worker empty", "has no TaskQueue"),
        ("worker tasks:echo", "no TaskQueue named 'echo'"),
        ("worker --concurrency 0", "--concurrency"),
        ("worker --task-timeout nan", "--task-timeout"),
        ("worker --max-memory lots", "--max-memory"),
        ("worker --log-level loud", "--log-level"),
        ("enqueue add 1", "missing a required argument: 'b'"),
        ("enqueue add --kwargs [", "--kwargs must be a JSON object"),
        ("cancel 7", "not a task id"),
    ]:
        message = leveret(*arguments.split(), code=1)
        assert cause in message and "hunter2" not in message, message
    monkeypatch.setenv("LAPINQ_POOL_SIZE", "many")
    assert "LAPINQ_POOL_SIZE" in leveret("status", code=1)


def test_the_app_s_own_error_keeps_its_traceback(sqlite_project):
    sqlite_project.write("tasks.py", "import no_such_package")
    done = sqlite_project.run("worker", check=False)
    assert done.returncode == 1 and 'tasks.py", line 1' in done.stderr


def test_a_missing_extra_names_the_install_command(sqlite_project):
    for module, use, extra in [
        ("pymongo", "leveret.Queue('mongodb://127.0.0.1/db', 'me')", "mongodb"),
        ("opentelemetry", "import leveret.contrib.otel", "otel"),
        ("django", "import leveret.contrib.django", "django"),
    ]:
        program = f"import sys, leveret; sys.modules[{module!r}] = None; {use}"
        done = sqlite_project.python("-c", program, check=False)
        assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize("command", ["migrate", "doctor"])
def test_app_may_be_given_as_an_option(sqlite_project, command):
    sqlite_project.write(
        "shop.py", "from leveret import TaskQueue\nq = TaskQueue('sqlite:///shop.db')"
    )
    assert "shop.db" in sqlite_project.run(command, "--app", "shop", check=False).stdout
