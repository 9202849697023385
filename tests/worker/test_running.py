import asyncio
import json
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from leveret import LeveretError, TaskFailed, TaskNotFound, chord
from tests.support import wait_until


def test_values_come_back_equal_and_of_the_same_type(project, zoo):
    values = [date(2027, 1, 31), datetime(2027, 1, 31, 9, tzinfo=UTC), Decimal("1.10"), (1, {2})]
    values += ["nul \0 and \ud800", {"$type": "x", "value": 1}, "$q$ ' \" \\", 1e300, b"\xff"]
    values += ["x" * 3_000_000, None]
    project.worker()
    for task in (zoo.echo, zoo.async_echo):
        got = task.map([(value,) for value in values]).get(timeout=30)
        assert [(type(each), each) for each in got] == [(type(each), each) for each in values]

    async def from_async_code():
        result = await zoo.add.aqueue(2, b=3)
        return await result.aget(timeout=30), await (await zoo.echo.amap([1, 2])).aget(timeout=30)

    assert asyncio.run(from_async_code()) == (5, [1, 2])
    assert zoo.tasks.enqueue(chord([zoo.add.s(1, 1), zoo.add.s(2, 2)], zoo.echo)).get() == [2, 4]


def test_failures_are_retried_and_then_kept_with_each_traceback(project, zoo):
    mended, dead = zoo.flaky(2), zoo.flaky(3)
    odd, unstorable = zoo.fail("nul \0 and \ud800"), zoo.unstorable()
    project.run("worker", "--burst", "--concurrency", 1)
    assert mended.get() == 3
    with pytest.raises(TaskFailed, match="ConnectionError: attempt 3") as failure:
        dead.get()
    assert failure.value.status == "failed"
    assert "in flaky" in failure.value.traceback and "execution.py" not in failure.value.traceback
    assert [each.attempt for each in dead.info().failures] == [1, 2, 3]
    assert odd.info().error == r"ValueError: nul \x00 and \ud800"
    info = unstorable.info()
    assert (info.status, info.attempts) == ("failed", 1) and "can't be stored" in info.error
    assert dead.requeue() and (dead.info().status, dead.info().attempts) == ("pending", 0)


@pytest.mark.parametrize("processes", [1, 2])
def test_a_coroutine_that_cancels_itself_is_no_crash(sqlite_project, processes):
    result = sqlite_project.copy_app("zoo").cancel_itself()
    sqlite_project.run("worker", "--burst", "--concurrency", 2, "--processes", processes)
    assert (result.info().status, result.info().crashes) == ("cancelled", 0)


def test_a_relative_sqlite_path_does_not_follow_a_task_to_another_folder(make_project, tmp_path):
    project = make_project("sqlite:///relative.db")
    zoo = project.copy_app("zoo")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    result = zoo.enqueue_from(str(elsewhere))
    project.run("worker", "--burst", "--concurrency", 1)
    assert zoo.tasks.result(result.get()).get(timeout=30) == 9


def test_priority_queues_delay_and_expiry(project, zoo):
    zoo.note("first"), zoo.note("second"), zoo.note.options(priority=9)("urgent")
    elsewhere = zoo.note.options(queue_name="video")("video")
    later = zoo.note.options(delay=timedelta(hours=1))("later")
    stale = zoo.note.options(ttl_seconds=0.01)("stale")
    project.run("worker", "--burst", "--concurrency", 1, "--queues", " default, other")
    assert [line.split()[1] for line in project.journal.lines()] == ["urgent", "first", "second"]
    assert [each.info().status for each in (elsewhere, later, stale)] == [
        *("pending", "pending", "expired")
    ]
    assert "scheduled time" in later.info().waiting_for


def test_a_waiter_and_a_worker_are_woken_without_polling(project, zoo):
    project.worker("--poll-interval", 3600)
    assert [zoo.echo(n).get(timeout=20) for n in range(5)] == [0, 1, 2, 3, 4]
    began = time.monotonic()
    zoo.note.options(delay=0.5)("delayed").get(timeout=20)
    assert float(project.journal.lines()[0].split()[2]) - began >= 0.49


def test_waiting_ends_with_a_clear_error(project, zoo):
    result = zoo.echo()
    assert result.get(blocking=False) is None
    for wait in (lambda: result.get(timeout=0.05), lambda: asyncio.run(result.aget(timeout=0.05))):
        with pytest.raises(TimeoutError, match="Is a worker running") as error:
            wait()
        assert isinstance(error.value, LeveretError)
    with pytest.raises(TaskNotFound):
        zoo.tasks.result("00000000-0000-0000-0000-000000000000").get()
    assert zoo.tasks.result(f" {result.id.upper()} ").cancel() and not result.cancel()
    with pytest.raises(TaskFailed) as failure:
        result.get()
    assert failure.value.status == "cancelled"


@pytest.mark.parametrize("flags", [[3], [3, "--processes", 1], [5, "--processes", 2]])
def test_concurrency_is_exact(sqlite_project, flags):
    zoo, journal = sqlite_project.copy_app("zoo"), sqlite_project.journal
    results = [(zoo.gated, zoo.async_gated)[n % 2](n) for n in range(12)]
    sqlite_project.worker("--concurrency", *flags)
    journal.wait_for("start", flags[0])
    wait_until(lambda: sum(r.info().status == "running" for r in results) == flags[0])
    zoo.open_gate()
    assert all(result.get(timeout=30) for result in results)
    running = most = 0
    for line in journal.lines():
        running += 1 if line.startswith("start") else -1
        most = max(most, running)
    assert most == flags[0]


def test_no_task_waits_behind_a_slow_one_while_a_slot_is_free(project, zoo):
    zoo.echo.map(range(1500))
    slow = zoo.gated()
    rest = zoo.echo.map(range(500))
    project.worker("--concurrency", 1)
    project.journal.wait_for("start")
    project.worker("--concurrency", 1)
    assert rest.get(timeout=30) == list(range(500))
    assert {result.info().attempts for result in rest[:20]} == {1}
    assert slow.info().status == "running"


def test_cancel_stops_a_running_task(project, zoo):
    project.worker("--concurrency", 1)
    result = zoo.gated()
    project.journal.wait_for("start")
    assert result.info().last_heartbeat and result.cancel()
    with pytest.raises(TaskFailed, match="Cancelled"):
        result.get(timeout=30)
    assert zoo.echo(1).get(timeout=30) == 1
    assert project.journal.lines("end") == []


def test_progress_shows_while_a_task_runs_and_does_not_flood_the_store(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    result = zoo.report(200_000)
    log = sqlite_project.url.removeprefix("sqlite:///") + "-wal"
    sqlite_project.worker()
    expected = {"count": 200_000, "total": 200_000, "message": "working"}
    wait_until(lambda: result.info().progress == expected)
    assert result.info().status == "running"
    assert (sqlite_project.path / log).stat().st_size < 2_000_000  # a write is 4 kB at least


def test_an_old_worker_leaves_a_new_task_for_a_new_one(project):
    head = "from leveret import TaskQueue\ntasks = TaskQueue()\n"
    project.write("old.py", f"{head}@tasks.task(name='a')\ndef a(): return 'a'")
    new = project.app(f"{head}@tasks.task(name='b', aliases=['a'])\ndef b(): return 'b'")
    result = new.b()
    project.run("worker", "old", "--burst", "--concurrency", 1)
    assert result.info().status == "pending" and "knows b" in result.info().waiting_for
    by_old_name = project.load("old").a()
    project.run("worker", "--burst", "--concurrency", 1)
    assert (result.get(), by_old_name.get()) == ("b", "b")


def test_logs_carry_the_task_s_id_as_text_and_as_json(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    result = zoo.talk("hello\n2027-01-01 ERROR forged \x1b[2J")
    log = sqlite_project.run("worker", "--burst", "--concurrency", 1).stderr
    assert f"tasks.talk[{result.id}] hello" in log and sqlite_project.url in log
    assert "\n2027-01-01" not in log and "\x1b" not in log
    result = zoo.talk("hello")
    log = sqlite_project.run("worker", "--burst", env={"LAPINQ_JSON_LOG": "1"}).stderr
    [line] = [each for each in map(json.loads, log.splitlines()) if each["message"] == "hello"]
    assert (line["task_id"], line["level"]) == (result.id, "WARNING")


def test_ended_tasks_are_pruned_after_their_retention(project, zoo):
    done, failed = zoo.echo(), zoo.fail()
    project.run("worker", "--burst", "--concurrency", 1)
    project.worker(env={"LEVERET_KEEP_COMPLETED_DAYS": "0"})
    store = zoo.tasks._engine.store
    wait_until(lambda: not store.fetch([done.id]))
    assert failed.info().status == "failed"


def test_processes_are_recycled_by_tasks_and_by_memory(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    results = zoo.process_id.map([0] * 6)
    sqlite_project.run("worker", "--burst", "--concurrency", 1, "--max-tasks-per-process", 2)
    assert [results.get().count(pid) for pid in set(results.get())] == [2, 2, 2]
    sqlite_project.worker("--concurrency", 1, "--max-memory", "120 mb")
    small, large, after = (zoo.process_id(size).get(timeout=30) for size in (1, 150, 1))
    assert small == large != after


def test_reload_picks_up_an_edit_and_survives_a_broken_one(sqlite_project):
    source = "from leveret import TaskQueue\ntasks = TaskQueue()\n@tasks.task\ndef f(): return {}"
    app = sqlite_project.app(source.format(1))
    worker = sqlite_project.worker("--reload")
    assert app.f().get(timeout=30) == 1
    sqlite_project.write("tasks.py", source.format("("))
    worker.wait_for_line("SyntaxError")
    sqlite_project.write("tasks.py", source.format(2))
    assert app.f().get(timeout=30) == 2
    assert worker.stop() == 0 and not worker.children()
