"""Fair keys, paused keys and wide workflows, as a program uses them."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass

import pytest

from leveret import RetryTask, TaskFailed, TaskQueue, chain, group
from leveret.runtime.engine import Engine


@dataclass
class Page:
    number: int


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fair_key": "{customer}"}, "not a parameter"),
        ({"fair_key": "tenant"}, "names no parameter"),
        ({"fair_weight": 2}, "without fair_key"),
        *(({"fair_key": "{tenant}", "fair_weight": w}, "between") for w in (0, float("nan"), 1e9)),
        ({"fair_key": "{tenant}", "fair_weight": "3"}, "must be a number"),
    ],
)
def test_a_bad_key_or_weight_is_refused_at_the_definition_or_the_call(tasks, options, words):
    def export(tenant): ...

    for refused in (
        lambda: tasks.task(**options)(export),
        lambda: tasks.task(export).options(**options),
    ):
        with pytest.raises((ValueError, TypeError), match=words):
            refused()


def test_a_paused_key_waits_with_the_task_that_paused_it(tasks, queue):
    calls = []

    @tasks.task(rate_limit="100/s", rate_key="{host}")
    def fetch(host):
        calls.append(host)
        if len(calls) == 1:
            raise RetryTask(delay=30, pause_key=True)

    fetch.map(["a", "a", "b"])
    queue.drain()
    queue.advance(29)
    queue.drain()
    assert calls == ["a", "b"]
    queue.advance(2)
    assert queue.drain() == 2


def test_a_worker_starts_nothing_that_it_had_claimed_ahead_of_a_pause(project):
    app = project.app("""
        import time
        from journal import journal
        from leveret import RetryTask, TaskQueue, current_task

        tasks = TaskQueue()

        @tasks.task
        def fetch(n):
            journal.write(n, time.time())
            if n == 150 and not current_task().state:
                raise RetryTask(delay=1, state=True, pause_key=True)
    """)
    results = app.fetch.map(range(300))
    project.worker("--concurrency", 1)
    results.get(timeout=30)
    starts = [float(line.split()[1]) for line in project.journal.lines()]
    assert starts[151] - starts[150] >= 1


def test_two_large_groups_are_linked_through_a_join(tasks, queue):
    @tasks.task(max_attempts=1)
    def page(number) -> Page:
        if number in broken:
            raise ValueError("torn")
        return Page(number)

    @tasks.task
    def total(pages: list[Page]):
        return sum(each.number for each in pages)

    broken = {7}
    second = [total.s() for _ in range(39)] + [page.si(100)]
    pages, totals = tasks.enqueue(chain(group(page.s(n) for n in range(40)), group(second)))
    edges = Engine.of(tasks).store.queries.edges([each.id for each in (*pages, *totals)], 10_000)
    assert len(edges) == 80
    queue.drain(raise_errors=False)
    with pytest.raises(TaskFailed, match=pages[7].id):
        totals[0].get()
    broken.clear()
    pages[7].requeue()
    queue.drain()
    assert totals.get() == [780] * 39 + [Page(100)]


def test_many_waiters_are_each_told(sqlite_project):
    app = sqlite_project.copy_app("archive")
    waiter = Engine.of(app.tasks).result_waiter
    idle = [waiter.watch([each.id]) for each in app.echo.options(delay=3600).map(range(150))]
    sqlite_project.worker()
    assert [app.echo(n).get(timeout=30) for n in range(5)] == list(range(5))
    assert all(watch.cancel() for watch in idle)


def test_a_callers_text_factory_changes_nothing(sqlite_url):
    with TaskQueue(sqlite_url) as tasks:
        once = tasks.task(unique=True, name="once")(lambda: time.time())
        first = once()
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"))) as connection:
            connection.text_factory = bytes
            assert once.options(connection=connection)().id == first.id
            assert connection.text_factory is bytes


def test_health_creates_no_file(sqlite_project):
    done = sqlite_project.run("health", "--database-url", "sqlite:///mistyped.db", check=False)
    assert done.returncode == 1 and "There is no file" in done.stderr
    assert not list(sqlite_project.path.glob("mistyped*"))
