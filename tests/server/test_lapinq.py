"""lapinq's own client and server, beside ours."""

import json
import sys

import httpx
import psycopg
import pytest

from tests.support import wait_until
from tests.support.servers import free_port, is_listening

PLAIN_FUNCTIONS = """
    def add(a, b):
        return {"sum": a + b}

    def fail():
        raise ValueError("no")
"""
AS_TASKS = PLAIN_FUNCTIONS.replace("    def ", "    @tasks.task\n    def ").replace(
    "\n", "\n    from leveret import TaskQueue\n    tasks = TaskQueue()\n", 1
)
NOBODY = "00000000-0000-0000-0000-000000000000"
# These differ by nature, or because lapinq's are wrong.
ONLY_THE_TYPE = {"id", "task_id", "created_at", "scheduled_at", "started_at", "completed_at"}
NOT_COMPARED = {"attempts", "result", "last_heartbeat", "worker_id", "ttl_remaining"}


@pytest.fixture
def lapinq(make_project, postgres):
    with postgres.database() as url:
        project, port = make_project(url), free_port()
        project.write("tasks.py", PLAIN_FUNCTIONS)
        flags = ["--host", "127.0.0.1", "--port", port, "--database-url", url, "--worker"]
        server = project.spawn(sys.executable, "-m", "lapinq", "server", *flags)
        wait_until(lambda: is_listening(port))
        server.url, server.database_url = f"http://127.0.0.1:{port}", url
        yield server
        server.close()


def conversation(url):
    answers = []
    with httpx.Client(base_url=f"{url}/api/v1") as client:

        def ask(method, path, body=None):
            response = client.request(method, path, json=body)
            answers.append((method, path[:7], response.status_code, response.json()))
            return response.json()

        def enqueue(name, **more):
            return ask("POST", "/enqueue", {"task_name": name, "module_path": "tasks", **more})

        done = enqueue("add", args=[1], kwargs={"b": 2}, priority=3)["task_id"]
        failed = enqueue("fail", max_retries=1, queue_name="other")["task_id"]
        later = enqueue("add", args=[1, 2], scheduled_at="2090-01-01T00:00:00")["task_id"]
        enqueue("add", args=[1, 2], ttl_seconds=0), enqueue("add", scheduled_at="soon")
        enqueue(""), enqueue("x", module_path=""), enqueue("add", args=["x" * 200_000])
        for task_id, status in [(done, "completed"), (failed, "failed")]:
            wait_until(lambda i=task_id, s=status: client.get(f"/tasks/{i}").json()["status"] == s)
        for task_id in (done, later, NOBODY, "nonsense"):
            ask("GET", f"/tasks/{task_id}"), ask("GET", f"/tasks/{task_id}/result")
        ask("GET", "/queues"), ask("GET", "/tasks?queue=default&status=pending&limit=5")
        assert [each["id"] for each in client.get("/tasks/failed").json()] == [failed]
        for task_id in (done, later, later):
            ask("DELETE", f"/tasks/{task_id}")
        for task_id in (done, failed):
            ask("POST", f"/tasks/{task_id}/requeue")
        ask("GET", f"{url}/health")
    return answers


def assert_covers(ours, theirs):
    if isinstance(theirs, dict):
        for key in theirs.keys() - NOT_COMPARED:
            if key in ONLY_THE_TYPE:
                assert type(ours[key]) is type(theirs[key]), key
            else:
                assert_covers(ours[key], theirs[key])
        assert theirs.keys() <= ours.keys()
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_covers(*pair)
    else:
        assert ours == theirs


def test_our_answers_match_lapinq_s_field_by_field(lapinq, postgres_project):
    postgres_project.write("tasks.py", AS_TASKS)
    flags = "--worker --worker-concurrency 2 --worker-poll-interval 0.1 --worker-timeout 60"
    server = postgres_project.server(*flags.split(), "--cleanup-interval", 5, "--log-level", "info")
    assert_covers(conversation(server.url), conversation(lapinq.url))
    assert server.stop() == 0 and not server.children()


def test_lapinq_s_client_works_from_a_script_against_a_server_with_no_app(sqlite_project):
    project = sqlite_project
    project.write("shop.py", AS_TASKS)
    server = project.server(env={"LAPINQ_API_KEY": "key"})
    project.write(
        "client.py",
        f"""
        import asyncio, lapinq
        def add(a, b): ...
        lapinq.TaskQueue({server.url!r}, api_key="key").task(add)
        lapinq.AsyncTaskQueue({server.url!r}, api_key="key").task(add)
        print(add.queue(1, 2).json()["task_id"], asyncio.run(add.aqueue(3, b=4)).json()["task_id"])
        """,
    )
    task_ids = project.python("client.py").stdout.split()
    project.run("worker", "shop", "--burst", "--concurrency", 1)
    urls = [f"{server.url}/api/v1/tasks/{task_id}/result" for task_id in task_ids]
    results = [httpx.get(url, headers={"X-API-Key": "key"}).json()["result"] for url in urls]
    assert list(map(json.loads, results)) == [{"sum": 3}, {"sum": 7}]


def test_a_real_lapinq_database_is_imported_once_and_left_untouched(lapinq, project):
    conversation(lapinq.url)
    lapinq.close()
    with psycopg.connect(lapinq.database_url, autocommit=True) as source:
        source.execute(
            "UPDATE lapinq_tasks SET status = 'running', scheduled_at = now() "
            "WHERE status = 'cancelled'"
        )
        read = "SELECT id::text, status, * FROM lapinq_tasks ORDER BY created_at"
        before = source.execute(read).fetchall()
        app = project.app(AS_TASKS)
        for expected in (3, 0):
            report = project.run("import", "lapinq", lapinq.database_url, "--json").stdout
            assert json.loads(report)["imported"] == expected
        assert source.execute(read).fetchall() == before
    done, _, interrupted = (app.tasks.result(row[0]) for row in before)
    assert (done.info().status, done.info().priority) == ("completed", 3)
    project.run("worker", "--burst", "--concurrency", 1)
    assert interrupted.get() == {"sum": 3}
