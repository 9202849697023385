"""Why a task waits, the same from `info()`, a remote client, the API and the command."""

import json

import httpx

from leveret import TaskQueue, group
from tests.support import wait_until


def waits_for(result, words):
    wait_until(lambda: words in (result.info().waiting_for or ""), what=words)


def test_each_cause_is_named(project):
    app = project.copy_app("operations")
    first, second = app.export.map(["acme"] * 2)
    waits_for(second, "no worker is live")
    worker = project.worker("--concurrency", 1, "--queues", "default")
    waits_for(second, "rate limit")
    waits_for(app.echo.options(queue_name="mail")(), "serve only default")
    misspelt = json.loads(project.run("enqueue", "tasks.ecko", "--json").stdout)["task_id"]
    waits_for(app.tasks.result(misspelt), "no live one does, but one knows tasks.echo")
    waits_for(app.later(pause_key=True), "the retry time that it asked for")
    waits_for(app.later(), "a pause that another task asked for")
    busy = app.stubborn()
    wait_until(lambda: busy.info().progress)
    waits_for(app.echo(), "busy, with 1 slot in all")
    (project.path / "gate").touch()
    worker.stop()
    reason, server = second.info().waiting_for, project.server()
    assert "no worker is live" in reason and first.info().waiting_for is None
    with TaskQueue(server_url=server.url) as remote:
        assert remote.result(second.id).info().waiting_for == reason
    assert httpx.get(f"{server.url}/api/v1/tasks/{second.id}").json()["waiting_for"] == reason
    assert (
        json.loads(project.run("tasks", "show", second.id, "--json").stdout)["waiting_for"]
        == reason
    )


def test_a_skipped_step_names_a_parent_that_is_still_failed(project):
    app = project.copy_app("operations")
    app.tasks.enqueue(
        group(app.fail.s("a", "a"), app.fail.s("b", "b")).then(app.echo).then(app.echo)
    )
    project.run("worker", "--burst")
    [one, other], skipped = app.tasks.find(status="failed"), app.tasks.find(status="cancelled")
    named, unnamed = (one, other) if one.id in next(skipped).error else (other, one)
    (project.path / named.args[1]).touch()
    assert app.tasks.result(named.id).requeue()
    project.run("worker", "--burst")
    assert [unnamed.id in each.error for each in app.tasks.find(status="cancelled")] == [True] * 2
