"""What is kept, what runs again, and which branch a replay takes."""

import asyncio
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from leveret import RetryTask, TaskFailed, current_task, step
from leveret.core import kept_errors


@dataclass
class Page:
    number: int


class Declined(Exception):
    def __init__(self, card, *, code):
        super().__init__(f"{card} was declined")
        self.code, self.socket = code, object()


@pytest.fixture
def calls():
    return Counter()


@pytest.fixture
def note(calls):
    def note(label, value=None):
        calls[label] += 1
        return value

    return note


def shown(result):
    return [(each.name, each.status) for each in result.info().steps]


def test_a_value_is_the_same_on_the_first_run_and_on_a_replay(tasks, queue, calls):
    seen = []

    def split(count) -> list[Page]:
        calls["split"] += 1
        return [Page(n) for n in range(count)]

    @tasks.task
    def job():
        seen.append([step.run("split", split, 2), step.run("count", Counter, "aa")])
        with suppress(Exception):
            step.sleep("nap", timedelta(days=1))
        return "awake"

    result = job()
    queue.drain()
    info = result.info()
    assert (info.status, info.attempts) == ("pending", 0) and "'nap'" in info.waiting_for
    queue.advance(86_399)
    assert queue.drain() == 0
    queue.advance(1)
    queue.drain()
    assert result.get() == "awake" and calls == {"split": 1}
    assert repr(seen) == repr([[[Page(0), Page(1)], {"a": 2}]] * 2)
    assert shown(result) == [(name, "completed") for name in ("split", "count", "nap")]


def test_attempts_count_from_the_last_checkpoint_and_the_key_stays(tasks, queue):
    keys = []

    def flaky():
        keys.append(current_task().step_key)
        if keys.count(keys[-1]) < 3:
            raise ConnectionError

    @tasks.task(retry_delay=0)
    def job():
        for _ in range(4):
            step.run("upload", flaky)

    result = job()
    queue.drain(raise_errors=False)
    assert list(Counter(keys).values()) == [3] * 4 and result.info().status == "completed"


def test_a_caught_failure_is_kept_and_an_uncaught_one_is_not(tasks, queue, calls, note):
    caught = []

    def charge():
        note("charge")
        raise Declined("visa", code=51)

    @tasks.task(retry_delay=0)
    def job():
        try:
            step.run("charge", charge)
        except Declined as error:
            caught.append((str(error), error.code))
        step.run("apologise", lambda: note("apologise") or 1 / 0)

    result = job()
    queue.drain(raise_errors=False)
    assert calls == {"charge": 1, "apologise": 3} and caught == [("visa was declined", 51)] * 3
    assert [each.error.split(":")[0] for each in result.info().steps] == [
        "Declined",
        "ZeroDivisionError",
    ]


def test_a_kept_error_keeps_its_fields_and_gives_way_to_a_loaded_base():
    original = FileNotFoundError(2, "No such file", "a.txt")
    again = kept_errors.loads(kept_errors.dumps(original))
    assert (type(again), again.errno, str(again)) == (FileNotFoundError, 2, str(original))
    unloaded = kept_errors.dumps(original).replace("builtins:FileNotFoundError", "gone:Error")
    assert isinstance(kept_errors.loads(unloaded), OSError)


def test_steps_can_be_added_removed_and_moved_in_flight(tasks, queue, calls, note):
    plan = ["a", "b", "c"]

    @tasks.task
    def job():
        values = [step.run(name, note, name, name) for name in plan]
        step.receive("go")
        return values

    result = job()
    queue.drain()
    plan[:] = ["c", "new", "a"]
    result.send("go")
    queue.drain()
    assert result.get() == plan and set(calls.values()) == {1}


def test_a_requeue_resumes_restarts_or_forgets(tasks, queue, calls):
    keys = []

    def work(name):
        calls[name] += 1
        keys.append(current_task().step_key)

    @tasks.task
    def job():
        for name in "abc":
            step.run(name, work, name)
        return step.receive("go")

    result = job()
    queue.drain()
    assert result.cancel() and shown(result)[-1] == ("go", "cancelled") and result.requeue()
    result.send("go", 1), result.send("go", 2), result.send("go", 3)
    queue.drain()
    assert (result.get(), calls) == (1, {"a": 1, "b": 1, "c": 1})
    with pytest.raises(ValueError, match="a, b, c, go"):
        result.requeue(from_step="x")
    result.requeue(from_step="b")
    queue.drain()
    assert (result.get(), calls) == (2, {"a": 1, "b": 2, "c": 2})
    result.requeue()
    queue.drain()
    assert (result.get(), calls) == (3, {"a": 2, "b": 3, "c": 3}) and len(set(keys)) == 8


def test_events_come_in_order_and_once_and_a_timeout_stands(tasks, queue):
    @tasks.task
    def job():
        try:
            first = step.receive("vote", timeout=60)
        except TimeoutError:
            first = "nobody"
        step.sleep("until", datetime(2000, 1, 1, tzinfo=UTC))
        return [first, step.receive("vote"), step.receive("vote")]

    early, late = job(), job()
    for value, key in [(1, "a"), (9, "a"), ((2,), None), (3, None)]:
        assert early.send("vote", value, key=key)
    queue.drain()
    assert early.get() == [1, (2,), 3] and not early.send("vote")
    queue.advance(61)
    for value in "ab":  # The first is too late, though no worker has looked yet.
        late.send("vote", value)
        queue.drain()
    assert late.get() == ["nobody", "a", "b"]


def test_a_wait_unwinds_and_is_no_failure(tasks, queue, note, calls):
    heard = []
    tasks.signal("error", "complete", "retrying")(lambda signal, task: heard.append(signal))

    @tasks.around_execute()
    def watch(task):
        try:
            yield
        except Exception:
            heard.append("failure")

    @tasks.task(unique=True)
    @tasks.lock_task("the lock")
    def job():
        try:
            step.receive("go")
        finally:
            note("finally")
            step.run("tidy", note, "tidy")

    result = job()
    queue.drain()
    assert (heard, calls) == ([], {"finally": 1})
    assert job().duplicate and not tasks.lock_task("the lock").is_locked()
    result.send("go")
    queue.drain()
    assert (heard, calls) == (["complete"], {"finally": 2, "tidy": 1})


def swallow():
    with suppress(BaseException):
        step.sleep("nap", 5)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (swallow, "swallowed its wait"),
        (lambda: step.run("outer", step.run, "inner", int), "'inner' is inside the step 'outer'"),
        (lambda: step.run("odd", object), "'odd' can't be stored"),
        (lambda: [step.run("big", lambda: "x" * 4_000_000) for _ in range(17)], "'big'.*64 MiB"),
        (lambda: step.run("later", asyncio.sleep, 0), "needs step.arun"),
    ],
)
def test_a_mistake_fails_at_once_and_earlier_steps_stay(tasks, queue, body, message):
    result = tasks.task("job")(lambda: [step.run("first", int), body()])()
    queue.drain(raise_errors=False)
    with pytest.raises(TaskFailed, match=message):
        result.get()
    assert shown(result)[0] == ("first", "completed")


def test_the_limits_on_steps_and_unread_events(tasks, queue, monkeypatch):
    monkeypatch.setattr("leveret.runtime.journal.MOST_STEPS", 3)
    monkeypatch.setattr("leveret.runtime.events.MOST_UNREAD", 2)
    result = tasks.task("job")(lambda: [step.receive("e") for _ in range(4)])()
    assert result.send("e") and result.send("e")
    with pytest.raises(ValueError, match="2 unread"):
        result.send("e")
    queue.drain()
    assert result.send("e") and queue.drain(raise_errors=False)
    assert "'e' is past the limit" in result.info().error


def test_outside_a_task_only_run_works():
    assert step.run("a", int, "7") == asyncio.run(step.arun("a", int, "7")) == 7
    with pytest.raises(ValueError, match="only inside a task"):
        step.sleep("a", 1)


def test_atomic_under_the_fixture(tasks, queue):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE paid (n)")

        @tasks.task(retry_delay=0)
        def job():
            step.atomic(
                "pay",
                connection,
                lambda: connection.execute("INSERT INTO paid VALUES (1)").rowcount,
            )
            raise KeyError

        job()
        assert queue.drain(raise_errors=False) == 3
        assert connection.execute("SELECT * FROM paid").fetchall() == [(1,)]


def test_a_step_that_asks_for_a_retry_runs_again_though_another_followed(tasks, queue, calls):
    def poll():
        calls["poll"] += 1
        if calls["poll"] == 1:
            raise RetryTask(delay=60)

    @tasks.task
    def job():
        try:
            step.run("poll", poll)
        finally:
            step.run("tidy", dict)

    result = job()
    queue.drain()
    queue.advance(60)
    queue.drain()
    assert (result.info().status, calls["poll"]) == ("completed", 2)


def test_a_kept_exception_group_has_its_members():
    inner = ExceptionGroup("inner", [Declined("visa", code=5)])
    kept = kept_errors.loads(kept_errors.dumps(ExceptionGroup("both", [KeyError("k"), inner])))
    assert kept.message == "both" and kept.subgroup(KeyError).exceptions[0].args == ("k",)
    assert kept.exceptions[1].exceptions[0].code == 5


def test_call_local_as_a_step_keeps_its_types(tasks, queue):
    @tasks.task
    def first() -> Page:
        return Page(1)

    result = tasks.task("job")(lambda: step.run("a", first.call_local).number)()
    assert queue.drain() == 1 and result.get() == 1
