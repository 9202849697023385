import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum

import pydantic
import pytest

from leveret import AsyncTaskQueue, LeveretError, RetryTask, TaskFailed, TaskQueue, current_task


class Size(Enum):
    LARGE = 2


@dataclass
class Box:
    size: Size


class Order(pydantic.BaseModel):
    boxes: list[Box]


def test_annotated_classes_make_the_round_trip(tasks, queue):
    @tasks.task
    def first_box(order: Order) -> Box:
        return order.boxes[0]

    order = Order(boxes=[Box(Size.LARGE)])
    result = first_box(order)
    assert queue.enqueued(first_box)[0].args == [order]
    queue.drain()
    assert result.get() == result.info().result == first_box.call_local(order) == Box(Size.LARGE)


def test_bad_calls_are_refused_and_store_nothing(tasks, queue):
    @tasks.task
    def resize(image_id: int, extra=None): ...

    for error, message, call in [
        (TypeError, "image_id", lambda: resize()),
        (TypeError, "image_id", lambda: resize("7")),
        (TypeError, "extra", lambda: resize(7, object())),
        (ValueError, "4 MiB", lambda: resize(7, "x" * 5_000_000)),
        (TypeError, "image_id", lambda: resize.map([1, 2, "3"])),
        (TypeError, "Did you mean delay", lambda: resize.options(countdown=3)),
        (ValueError, "not a task id", lambda: resize.options(depends_on=["x"])),
        (ValueError, "not a parameter", lambda: resize.options(unique="{image}")),
    ]:
        with pytest.raises(error, match=message) as raised:
            call()
        assert isinstance(raised.value, LeveretError)
    assert queue.enqueued() == []


def test_two_tasks_cannot_share_a_name(tasks):
    tasks.task(name="send mail ✉")(lambda: 1)
    with pytest.raises(ValueError, match="Two tasks are named 'send mail ✉'"):
        tasks.task(aliases=["send mail ✉"])(lambda: 2)


def test_options_never_mix_with_arguments(tasks, queue):
    @tasks.task(priority=1, retries=4)
    def job(priority, delay, self):
        return priority, delay, self

    result = job.options(priority=9).options(queue_name="q")(priority="p", delay="d", self="s")
    info = result.info()
    assert (info.priority, info.queue_name, info.max_retries) == (9, "q", 5)
    assert job(1, 2, 3).info().priority == 1
    queue.drain()
    assert result.get() == ("p", "d", "s")


def test_a_naive_time_is_utc(tasks, queue):
    job = tasks.task(lambda: None)
    times = [datetime(2040, 1, 1, 9), "2040-01-01 09:00", "2040-01-01T10:00+01:00"]
    results = [job.options(scheduled_at=each)() for each in times] + [job.schedule(eta=times[0])]
    assert {each.info().scheduled_at for each in results} == {datetime(2040, 1, 1, 9, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("retry_delay", "waits"),
    [(None, [10, 30, 60]), ([1, timedelta(seconds=2)], [1, 2, 2]), (lambda n: 5 * n, [5, 10, 15])],
)
def test_retries_back_off(tasks, queue, retry_delay, waits):
    result = tasks.task(max_attempts=4, retry_delay=retry_delay)(lambda: 1 / 0)()
    for wait in waits:
        assert queue.drain(raise_errors=False) == 1
        queue.advance(wait - 0.5)
        assert queue.drain() == 0 and "retry time" in result.info().waiting_for
        queue.advance(0.501)
    with pytest.raises(ZeroDivisionError):
        queue.drain()
    assert (result.info().status, result.info().attempts) == ("failed", 4)


def test_other_exceptions_than_retry_on_fail_at_once(tasks, queue):
    @tasks.task(retry_on=OSError)
    def job(kind):
        raise {"os": ConnectionError, "value": ValueError, "exit": SystemExit}[kind]

    results = job.map(["os", "value", "exit"])
    queue.drain(raise_errors=False)
    assert [each.info().status for each in results] == ["pending", "failed", "failed"]


def test_retry_task_passes_state_on_and_spends_no_attempt(tasks, queue):
    @tasks.task(max_attempts=1)
    def poll():
        seen = current_task().state or ()
        if len(seen) < 3:
            raise RetryTask(delay=60, state=(*seen, current_task().attempts))
        return seen

    result = poll()
    for _ in range(4):
        assert queue.drain() == 1
        queue.advance(60)
    assert result.get() == (1, 1, 1) and result.info().failures == []
    assert current_task() is None


def test_unique_tasks_in_bulk_and_limit_groups(tasks, queue):
    sync = tasks.task("sync", unique="{user}")(lambda user, reason="": reason)
    results = sync.map([(1, "a"), (2, "b"), (1, "c")])
    assert [each.duplicate for each in results] == [False, False, True]
    queue.drain()
    assert results.get() == ["a", "b", "a"] and not sync(1).duplicate
    queue.drain()
    for name in "xy":
        tasks.task(name, rate_limit="3/m", limit_group="partner")(lambda n: n).map(range(2))
    assert queue.drain() == 3
    queue.advance(60)
    assert queue.drain() == 1


def test_a_group_s_get_raises_the_first_failure(tasks, queue):
    results = tasks.task(max_attempts=1)(lambda n: 1 / n).map([1, 0, 2])
    assert results.get(blocking=False) == [None, None, None]
    queue.drain(raise_errors=False)
    with pytest.raises(TaskFailed, match="ZeroDivisionError"):
        results.get()
    assert results[::2].get() == [1, 0.5]


def test_a_queue_is_a_context_manager_in_both_styles(sqlite_url):
    with TaskQueue(sqlite_url, queue_name="video") as tasks:
        task_id = tasks.task(lambda: None)().id

    async def read():
        async with AsyncTaskQueue(sqlite_url) as tasks:
            info = await tasks.result(task_id).ainfo()
            await tasks.close()
            return info.queue_name

    assert asyncio.run(read()) == "video"


def test_a_type_checker_sees_parameters_and_results(sqlite_project):
    sqlite_project.write(
        "typed.py",
        """
        from typing import assert_type
        from leveret import Result, TaskQueue
        tasks = TaskQueue()

        @tasks.task
        def plain(n: int) -> str: return ""

        @tasks.task(priority=1)
        async def waiting(n: int) -> bytes: return b""

        assert_type(plain(1), Result[str])
        assert_type(waiting.options(delay=1)(1).get(), bytes)
        assert_type(plain.map([1]).get(), list[str])
        plain("wrong")
        waiting.options(no_such=1)
        """,
    )
    flags = ["--strict", "--follow-imports=silent", "--no-error-summary"]
    report = sqlite_project.python(
        "-m", "mypy", *flags, "typed.py", check=False, timeout=110
    ).stdout
    assert [line.split(":")[1] for line in report.splitlines() if "error" in line] == ["14", "15"]
