import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from leveret import TaskQueue, chain


@pytest.fixture
def app(store_url):
    with TaskQueue(store_url) as tasks:
        yield tasks


def test_find_and_count_go_by_the_same_filters_under_every_name(app, store_url):
    with TaskQueue(store_url) as before:
        old = before.task("old")(lambda n: n).map(range(150))
    job = app.task("job", aliases=["old"])(lambda n: n)
    new = job.options(queue_name="mail").map(range(300))
    app.task("other")(lambda: 1)().cancel()
    assert [info.id for info in app.find(task=job)] == [each.id for each in [*old, *new][::-1]]
    assert [info.args for info in app.find(queue="mail", limit=2)] == [[299], [298]]
    assert (app.count(), app.count(task="job"), app.count(status=" Canceled ")) == (451, 450, 1)
    assert (
        app.count(
            error="ON REQUEST",
            since=timedelta(hours=1),
            until=datetime.max.replace(year=9000, tzinfo=UTC),
        )
        == 1
    )
    assert app.count(until="1h") == 0

    async def from_a_loop():
        return [info.task_name async for info in app.afind(limit=2)], await app.acount()

    assert asyncio.run(from_a_loop()) == (["other", "job"], 451)
    for filters in ({"status": "done"}, {"since": "then"}, {"task": ""}, {"name": "job"}):
        with pytest.raises((ValueError, TypeError), match=next(iter(filters))):
            app.find(**filters)


def test_a_group_is_cancelled_and_requeued_whole(app):
    job = app.task("job")(lambda n=0: n)
    for results in (job.map(range(5)), app.enqueue(chain([job.s() for _ in range(5)]))):
        assert (results.cancel(), results.cancel()) == (5, 0)
        assert (results.requeue(), results.requeue()) == (5, 0)
        assert {each.info().status for each in results} == {"pending"}
