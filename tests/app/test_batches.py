"""Tasks that run many items in one call."""

from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass

import pytest

from leveret import RetryTask, TaskFailed, chord, current_task, step
from leveret.testing import isolated
from tests.support import wait_until


@dataclass
class Text:
    words: str
    model: str = "small"


def test_a_run_starts_when_its_batch_is_full_or_has_waited(tasks, queue):
    runs = []

    @tasks.batch_task(size=3, wait=10, batch_key="{item.model}")
    def shout(texts: list[Text]) -> list[Text]:
        runs.append([each.words for each in texts])
        return [Text(each.words.upper()) for each in texts]

    results = shout.map([Text(word) for word in "abcd"])
    shout(item=Text("e", "large"))
    with pytest.raises(TypeError, match="item"):
        shout("plain")
    queue.drain(), queue.advance(9), queue.drain()
    assert runs == [["a", "b", "c"]] and "batch" in results[3].info().waiting_for
    shout(Text("f"))
    queue.advance(1), queue.drain()
    assert runs[1:] == [["d", "f"], ["e"]] and results.get() == [Text(word) for word in "ABCD"]


def test_an_item_is_an_ordinary_task(tasks, queue):
    @tasks.batch_task(size=4, wait=0, unique=True)
    async def total(pairs):
        return [sum(each) for each in pairs]

    pair = tasks.task("pair")(lambda n: (n, n))
    step_of_a_flow = total.options(unique=False)
    flow = tasks.enqueue(chord([pair.s(n).then(step_of_a_flow) for n in range(3)], step_of_a_flow))
    mapped = total.map([(1, 2), (3, 4), (5, 6), (7, 8), (1, 2)])
    late = total.options(ttl_seconds=0)((9, 9))
    assert mapped[4].duplicate and mapped[1].cancel()
    mapped[2].revoke()
    queue.drain()
    assert (flow.get(), mapped[0].get(), mapped[3].get()) == (6, 3, 15)
    assert [each.info().status for each in (*mapped[1:3], late)] == ["cancelled"] * 2 + ["expired"]
    assert mapped[1].requeue() and queue.drain() and mapped[1].get() == 7


@pytest.mark.parametrize("how", ["raises", "lists", "miscounts"])
def test_one_bad_item_among_a_thousand_fails_alone(tasks, queue, how):
    failed, sizes = [], Counter()
    tasks.on_failure()(lambda task, failure: failed.append(task.args))

    @tasks.batch_task(size=32, wait=0, retry_delay=0)
    def invert(numbers):
        sizes[len(numbers)] += 1
        if how == "lists":
            return [1 / n if n else ZeroDivisionError() for n in numbers]
        return [1 / n for n in numbers if n or how == "raises"]

    results = invert.map(range(-500, 501))
    queue.drain(raise_errors=False)
    assert failed == [(0,)] and tasks.count(status="completed") == 1000 and sizes[32] == 31
    assert results[500].info().attempts == 3 and results[501].get() == 1
    assert sizes[8] == (0 if how == "lists" else 4)


def test_a_batch_has_only_what_all_its_items_have(tasks, queue):
    tenant, seen = ContextVar("tenant", default=None), []
    tasks.propagate(tenant)
    tasks.pre_execute()(lambda task: seen.append((task.args, task.headers, tenant.get())))
    job = tasks.batch_task("job", size=2, headers={"all": 1})(lambda items: None)
    for name in "aaab":
        token = tenant.set(name)
        job.options(headers={"own": name})(name)
        tenant.reset(token)
    queue.drain()
    assert seen == [((["a", "a"],), {"all": 1, "own": "a"}, "a"), ((["a", "b"],), {"all": 1}, None)]


def test_what_has_no_meaning_is_refused(tasks, queue):
    for options in ({"size": 0}, {"size": 10_001}, {"size": 2, "unique": True, "debounce": 1}):
        with pytest.raises(ValueError, match=r"size|debounce"):
            tasks.batch_task("a", **options)(lambda items: None)
    with pytest.raises(TypeError, match="one argument"):
        tasks.batch_task("b", size=2)(lambda items, more: None)
    result = tasks.batch_task("c", size=1)(lambda items: step.run("s", int))(1)
    queue.drain(raise_errors=False)
    with pytest.raises(TaskFailed, match="in a batch task"):
        result.get()


def test_items_can_ask_to_run_again_and_immediate_mode_does_not_wait(tasks):
    @tasks.batch_task(size=9, wait=60)
    def job(items):
        return [item or RetryTask(delay=5) for item in items]

    with isolated(tasks, immediate=True):
        done, again = job.map([1, 0])
        assert (done.get(), again.info().status, again.info().attempts) == (1, "pending", 0)


APP = """
    import os, time
    from pathlib import Path
    from journal import journal
    from leveret import TaskQueue

    tasks = TaskQueue()

    @tasks.batch_task(size=20, wait=0.3, retry_delay=0)
    def echo(items):
        journal.write("batch", len(items))
        if "poison" in items:
            os._exit(1)
        while "gated" in items and not Path("gate").exists():
            time.sleep(0.01)
        return [len(each) if isinstance(each, str) else each for each in items]
"""


@pytest.fixture
def app(project):
    return project.app(APP)


def sizes(project):
    return [int(line.split()[1]) for line in project.journal.lines("batch")]


def test_a_backlog_runs_in_full_batches_on_several_workers(project, app):
    results = app.echo.map(range(2000))
    for _ in range(2):
        project.worker(wait=False)
    assert results.get(timeout=60) == list(range(2000))
    assert max(sizes(project)) == 20 and sizes(project).count(20) >= 97
    assert app.echo(7).get(timeout=30) == 7
    assert (
        len({each.batch_id for each in app.tasks._engine.store.fetch([r.id for r in results])})
        <= 104
    )


def test_an_item_that_kills_its_process_fails_alone(project, app):
    results = app.echo.map([*range(30), "poison"])
    project.run("worker", "--burst", "--preload")
    assert results[:30].get(timeout=0) == list(range(30))
    assert "crashed 5 times" in results[30].info().error


def test_a_batch_takes_one_permit_and_one_start_and_a_cancel_spares_the_rest(project, app):
    limited = app.echo.options(concurrency=2, rate_limit="3/h")
    results = limited.map(["gated"] * 80)
    project.worker("--concurrency", 4)
    project.journal.wait_for("batch 20", 2)
    running = list(app.tasks.find(status="running"))
    assert len(running) == 40 and all(app.tasks.result(each.id).cancel() for each in running[-2:])
    (project.path / "gate").touch()
    wait_until(lambda: app.tasks.count(status="completed") == 58)
    assert sizes(project) == [20] * 3 and app.tasks.count(status="cancelled") == 2
    assert Counter(each.info().status for each in results)["pending"] == 20


def test_a_timeout_fails_the_attempt_of_each_and_bytes_bound_a_batch(project, app):
    project.worker("--preload")
    for result in app.echo.options(timeout=0.2, max_attempts=1).map(["gated", 1]):
        with pytest.raises(TaskFailed, match="timed out"):
            result.get(timeout=30)
    assert app.echo.map(["x" * 3_000_000] * 7).get(timeout=60) == [3_000_000] * 7
    assert max(sizes(project)) == 5


def test_a_batch_of_one_tick_knows_its_schedule(tasks, queue):
    seen = []
    items = tasks.batch_task(name="items", size=5)(lambda _: seen.append(current_task().schedule))
    tasks.schedule("hourly", items.s(1), every=3600)
    tasks.run_schedule("hourly")
    queue.advance(60)
    queue.drain()
    assert set(seen) == {"hourly"}
