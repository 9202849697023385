"""Leveret 1.0 and today's code on one store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import wait_until

APP = """
    import os
    import time

    import leveret
    from journal import journal
    from leveret import RetryTask, TaskQueue, current_task

    tasks = TaskQueue()
    RELEASE = os.environ.get("RELEASE", "new")

    @tasks.task
    def echo(value):
        return value

    @tasks.task
    def whose():
        return leveret.__file__

    @tasks.task(concurrency=2)
    def limited():
        journal.write("limited", "+1", RELEASE)
        time.sleep(0.01)
        journal.write("limited", "-1", RELEASE)

    @tasks.task(rate_limit="20/s")
    def rated():
        journal.write("rated", time.time())

    @tasks.task(**({"fair_key": "{tenant}"} if RELEASE == "new" else {}))
    def export(tenant):
        return tenant

    @tasks.task
    def measure(value):
        return RELEASE, len(value)

    @tasks.task
    def durable():
        return RELEASE, RELEASE == "new" and leveret.step.receive("go")

    @tasks.task(unique=True)
    def once(key):
        pass

    @tasks.task(retry_delay=0)
    def stumble():
        if current_task().state is None:
            raise RetryTask(delay=0, state="kept")
        if current_task().attempts == 1:
            raise ValueError("no")
        return current_task().state

    @tasks.task
    def hang():
        journal.write("hang", RELEASE)
        time.sleep(60 * (len(journal.lines("hang")) == 1))

    @tasks.periodic_task(every=0.5)
    def tick():
        journal.write("tick", current_task().id)
"""


class Fleet:
    def __init__(self, project, first_release):
        self.project = project
        self.envs = {"old": first_release | {"RELEASE": "old"}, "new": {}}

    def worker(self, release, *arguments):
        return self.project.worker(*arguments, env=self.envs[release])

    def run(self, release, code):
        """What the code prints."""
        script = f"from tasks import *\nfrom leveret import chain\n{code}"
        return self.project.python("-c", script, env=self.envs[release]).stdout.strip()


@pytest.fixture
def fleet(project, first_release):
    return Fleet(project, first_release)


@pytest.fixture
def app(project):
    return project.app(APP)


def test_both_work_side_by_side_after_the_new_one_has_migrated(project, fleet, app):
    held = fleet.run("old", "print(once.options(delay=3600)(1).id)")
    assert app.once(1).id == held
    fleet.worker("old", "--queues", "default,old")
    fleet.worker("new", "--queues", "default,new")
    assert "release" in app.whose.options(queue_name="old")().get(timeout=30)

    fleet.run("old", "limited.map([()] * 60); rated.map([()] * 25)")
    for queue in ("old", "new"):
        app.limited.options(queue_name=queue).map([()] * 30)
    app.rated.map([()] * 25)
    across = "chain(echo.options(queue_name='old').s(1), echo.options(queue_name='new').s())"
    assert fleet.run("old", f"print(tasks.enqueue({across}).get(timeout=30))") == "[1, 1]"
    parts = [app.echo.options(queue_name=name).s(name) for name in ("old", "new")]
    flow = app.leveret.chord(parts, app.echo.options(queue_name="old").s())
    assert app.tasks.enqueue(flow).get(timeout=30) == ["old", "new"]
    assert app.stumble.map([()] * 10).get(timeout=30) == ["kept"] * 10

    running = peak = 0
    for line in project.journal.wait_for("limited", 240):
        running += int(line.split()[1])
        peak = max(peak, running)
    assert peak == 2
    starts = sorted(float(line.split()[1]) for line in project.journal.wait_for("rated", 50))
    assert all(last - first >= 1 for first, last in zip(starts, starts[20:], strict=False))
    ticks = [app.tasks.result(line.split()[1]) for line in project.journal.wait_for("tick", 4)]
    halves = [int(2 * tick.info().created_at.timestamp()) for tick in ticks]
    assert len(halves) <= max(halves) - min(halves) + 2


@pytest.mark.parametrize(("dies", "rescues"), [("old", "new"), ("new", "old")])
def test_each_rescues_the_tasks_of_the_other(project, fleet, app, dies, rescues):
    result = app.hang()
    doomed = fleet.worker(dies)
    project.journal.wait_for("hang")
    fleet.worker(rescues)
    doomed.close()
    result.get(timeout=30)
    assert project.journal.lines("hang") == [f"hang {dies}", f"hang {rescues}"]


def test_each_sees_the_locks_pauses_and_revocations_of_the_other(fleet, app):
    with app.tasks.lock_task("door"):
        assert fleet.run("old", "print(tasks.lock_task('door').is_locked())") == "True"
    fleet.run("old", "echo.revoke(); tasks.pause('held'); tasks.lock_task('door').__enter__()")
    assert app.echo.is_revoked()
    assert "paused" in app.whose.options(queue_name="held")().info().waiting_for
    assert app.echo.restore()
    app.whose.revoke()
    fleet.worker("old")
    revoked = app.whose()
    wait_until(lambda: revoked.info().status == "cancelled")
    assert app.echo(1).get(timeout=30) == 1


def test_an_old_worker_runs_what_it_can_of_the_new_and_is_kept_from_the_rest(project, fleet, app):
    new = fleet.worker("new", "--queues", "new")
    parent = app.echo.options(queue_name="new").s("x" * 10_000)
    long, children = app.tasks.enqueue(parent.then(app.leveret.group([app.measure.s()] * 2)))
    long.get(timeout=30)
    begun = app.durable.options(queue_name="new")()
    wait_until(lambda: "event" in (begun.info().waiting_for or ""))
    assert new.stop() == 0
    begun.send("go", 7)
    fleet.worker("old")
    assert app.export.options(fair_weight=2)("acme").get(timeout=30) == "acme"
    by_name = project.run("enqueue", "export", "acme", env=fleet.envs["old"]).stdout
    assert app.tasks.result(by_name).get(timeout=30) == "acme"
    assert app.echo(1).get(timeout=30) == 1
    assert [each.info().attempts for each in children] == [0, 0]
    assert app.tasks.result(children[0].id).info().task_name == "tasks.measure"
    fleet.worker("new")
    assert children.get(timeout=30) == [("new", 10_000)] * 2
    assert begun.get(timeout=30) == ("new", 7)


STALLED_CLAIM = """
from leveret.core.admission import ClaimRequest
from leveret.stores.mongodb.claim import Claimer

def start_late(*arguments, start=Claimer._start):
    journal.write("read")
    journal.wait_for("go on")
    return start(*arguments)

Claimer._start, engine = start_late, tasks._engine
print(len(engine.store.claim(ClaimRequest("old", engine.catalog, None, 1, 1)).claims))
"""


def test_an_old_claim_that_stalls_leaves_a_task_that_has_begun_its_steps_meanwhile(
    make_project, mongodb_url, first_release
):
    project = make_project(mongodb_url)
    begun = project.app(APP).durable()
    with ThreadPoolExecutor() as threads:
        taken = threads.submit(Fleet(project, first_release).run, "old", STALLED_CLAIM)
        project.journal.wait_for("read")
        project.run("worker", "--burst")
        begun.send("go", 7)
        project.journal.write("go on")
        assert taken.result() == "0"
    project.run("worker", "--burst")
    assert begun.get(timeout=30) == ("new", 7)
