"""The real SDK, with a transport that writes to the journal."""

import json

import pytest

from leveret import TaskFailed

APP = """
    import asyncio, json, os, time
    import sentry_sdk
    from journal import journal
    from leveret import RetryTask, TaskQueue, current_task
    from leveret.contrib.sentry import instrument

    class ToJournal(sentry_sdk.Transport):
        def capture_envelope(self, envelope):
            if event := envelope.get_event():
                journal.write(json.dumps(event))

    sentry_sdk.init("http://key@127.0.0.1/1", transport=ToJournal, traces_sample_rate=1)
    tasks = TaskQueue()
    instrument(tasks, send_default_pii="PII" in os.environ)

    @tasks.post_execute()
    def after(task, value, exception):
        sentry_sdk.set_tag(f"after {task.name}", "yes")

    @tasks.task
    def innocent():
        sentry_sdk.set_user({"id": "ann"})
        sentry_sdk.add_breadcrumb(message="innocent's crumb")
        if not current_task().state:
            raise RetryTask(delay=0, state=1, spend_attempt=True)

    @tasks.task(max_attempts=2, retry_delay=0)
    async def raises(secret):
        await asyncio.sleep(0)
        raise KeyError("no")

    @tasks.task(max_attempts=1, timeout=0.2)
    def overruns():
        while True:
            time.sleep(0.01)

    @tasks.task
    def dies():
        current_task()._claim.crashes or os._exit(1)
"""


def events_of(project):
    return [json.loads(line) for line in project.journal.lines()]


@pytest.mark.parametrize("slots", [1, 16])
def test_one_event_for_each_failed_attempt_and_nothing_of_other_tasks(sqlite_project, slots):
    project = sqlite_project
    project.write("tasks.py", APP)
    worker = project.worker("--concurrency", slots, "--processes", 1)
    project.write(
        "caller.py",
        """
        import contextlib, sentry_sdk
        from leveret import TaskFailed
        from tasks import *

        print(sentry_sdk.get_traceparent().split("-")[0])
        for call in (innocent, lambda: raises("hunter" + "2"), overruns, dies):
            with contextlib.suppress(TaskFailed):
                call().get(timeout=30)
        """,
    )
    trace_id = project.python("caller.py").stdout.strip()
    assert worker.stop() == 0
    events = events_of(project)
    assert [(e["tags"]["leveret.task"], e["exception"]["values"][-1]["type"]) for e in events] == [
        ("tasks.raises", "KeyError"),
        ("tasks.raises", "KeyError"),
        ("tasks.overruns", "TimeoutError"),
        ("tasks.dies", TaskFailed.__name__),
    ]
    assert {event["contexts"]["trace"]["trace_id"] for event in events} == {trace_id}
    text = project.journal.path.read_text()
    assert "hunter2" not in text and "after innocent" not in text
    assert not any("user" in e or "crumb" in str(e["breadcrumbs"]) for e in events)


def test_arguments_are_sent_when_that_is_allowed(sqlite_project):
    sqlite_project.write("tasks.py", APP)
    sqlite_project.run("enqueue", "tasks.raises", "hunter2")
    sqlite_project.run("worker", "--burst", "--concurrency", 1, env={"PII": 1})
    assert events_of(sqlite_project)[0]["contexts"]["leveret"]["args"] == ["hunter2"]
