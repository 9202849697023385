"""Workers and executors that die, freeze or overrun."""

import os
import signal

import pytest

from leveret import TaskFailed
from tests.support import wait_until
from tests.support.processes import is_alive


def test_a_task_that_holds_the_gil_for_five_leases_runs_once(project, zoo):
    quick = {"LEVERET_HEARTBEAT_INTERVAL": "0.4"}
    project.worker("--concurrency", 1, env=quick), project.worker("--concurrency", 1, env=quick)
    result = zoo.hold_the_gil(6)
    assert result.get(timeout=30) == "done"
    assert len(project.journal.lines()) == 1 and result.info().crashes == 0


def test_kill_9_of_a_worker(project, zoo):
    worker = project.worker()
    result, hog = zoo.gated(), zoo.hold_the_gil(600)
    project.journal.wait_for("start", 2)
    worker.kill()
    wait_until(lambda: not worker.children(), what="the executors to die")
    hog.cancel()
    zoo.open_gate()
    project.run("worker", "--burst", "--concurrency", 1)
    info = result.info()
    assert (info.status, info.attempts, info.crashes) == ("completed", 1, 1)
    assert [failure.kind for failure in info.failures] == ["crash"]
    assert hog.info().status == "cancelled"


@pytest.mark.parametrize(
    ("how", "flags"), [("exit", [2]), ("segfault", [8, "--processes", 1])], ids=["exit", "shared"]
)
def test_a_poison_task_fails_alone(project, zoo, how, flags):
    before, poison, after = zoo.note.map(range(500)), zoo.die(how), zoo.note.map(range(500, 1000))
    project.run("worker", "--burst", "--log-level", "error", "--concurrency", *flags)
    assert before.get() + after.get() == list(range(1000))
    info = poison.info()
    assert (info.status, info.crashes, len(project.journal.lines("dying"))) == ("failed", 5, 5)
    assert ("code 3" if how == "exit" else "SIGSEGV") in info.error
    others = zoo.tasks._engine.store.fetch([each.id for each in (*before, *after)])
    assert {record.attempts for record in others} == {1}
    if how == "exit":  # With a process to itself, nobody else is even suspected.
        assert len(project.journal.lines("note")) == 1000
        assert not any(record.crashes for record in others)


def test_a_frozen_worker_s_late_write_is_refused(project, zoo):
    frozen = project.worker("--concurrency", 1)
    result = zoo.gated()
    project.journal.wait_for("start")
    project.freeze_outside_a_write(frozen)
    zoo.open_gate()
    project.worker("--concurrency", 1)
    winner = result.get(timeout=30)
    frozen.thaw()
    wait_until(lambda: "no longer holds" in frozen.output)
    assert frozen.stop() == 0
    assert result.get() == winner and result.info().crashes == 1


def test_a_timeout_really_stops_the_code(project, zoo):
    project.worker("--concurrency", 3)
    for result in zoo.overrun.map(["sleep", "loop", "child"]):
        with pytest.raises(TaskFailed, match="timed out after 1 s"):
            result.get(timeout=30)
    pids = [int(line.split()[1]) for line in project.journal.lines("pid")]
    assert len(pids) == 3
    wait_until(lambda: not any(map(is_alive, pids)))
    zoo.gated.map(range(3))
    project.journal.wait_for("start", 3)


def test_a_timeout_is_a_failed_attempt_and_the_worker_s_is_the_default(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    result = zoo.gated.options(max_attempts=2, retry_delay=0)()
    sqlite_project.run("worker", "--burst", "--task-timeout", 0.3, "--concurrency", 1)
    assert [each.error[:12] for each in result.info().failures] == ["TimeoutError"] * 2


def test_in_a_shared_process_a_coroutine_is_cancelled_before_the_process_is_retired(sqlite_project):
    zoo, journal = sqlite_project.copy_app("zoo"), sqlite_project.journal
    sqlite_project.worker("--concurrency", 4, "--processes", 1)
    neighbour = zoo.async_gated()
    with pytest.raises(TaskFailed, match="timed out"):
        zoo.async_overrun(False).get(timeout=30)
    assert len(journal.lines()) == 1
    with pytest.raises(TaskFailed, match="timed out"):
        zoo.async_overrun(True).get(timeout=30)
    journal.wait_for("start", 2)
    zoo.open_gate()
    neighbour.get(timeout=30)
    assert (neighbour.info().attempts, neighbour.info().crashes) == (1, 1)


def test_an_idle_executor_that_dies_is_replaced_and_nobody_is_blamed(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    sqlite_project.worker("--concurrency", 1)
    first = zoo.process_id().get(timeout=30)
    os.kill(first, signal.SIGKILL)
    result = zoo.process_id()
    assert result.get(timeout=30) != first and result.info().crashes == 0


def test_a_task_may_start_processes_of_its_own(sqlite_project):
    app = sqlite_project.app("""
        import multiprocessing
        from leveret import TaskQueue
        tasks = TaskQueue()

        @tasks.task(max_attempts=1)
        def in_pool(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.map(abs, [-1, -2])
    """)
    sqlite_project.worker()
    assert app.in_pool.map(["fork", "spawn"]).get(timeout=30) == [[1, 2], [1, 2]]


def test_a_dead_holder_s_lock_frees_itself(project, zoo):
    worker = project.worker()
    zoo.locked("first")
    project.journal.wait_for("start")
    with pytest.raises(TaskFailed, match="TaskLockedException"):
        zoo.locked.options(max_attempts=1)("second").get(timeout=30)
    worker.kill()
    wait_until(lambda: not worker.children())
    zoo.open_gate()
    project.run("worker", "--burst", "--concurrency", 1)
    assert len(project.journal.lines("end first")) == 1
    assert not zoo.tasks.lock_task("the lock").is_locked()
