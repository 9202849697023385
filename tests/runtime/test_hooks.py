import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from leveret import CancelExecution, TaskLockedException, signals

# Runs unchanged on huey and on Leveret, given the imports and the app.
SHARED_PROGRAM = """
seen = []

@app.signal()
def on_any(signal, task, exc=None):
    seen.append(f"{signal} {task.name} {exc!r}")

@app.pre_execute()
def before(task):
    seen.append(f"pre {task.args} {task.retries}")
    if task.args == ("skip",):
        raise CancelExecution()

@app.post_execute()
def after(task, task_value, exc):
    seen.append(f"post {task_value} {type(exc).__name__}")

@app.task(retries=1, retry_delay=0)
def work(how):
    if how == "fail":
        raise ValueError("no")
    if how == "again" and not any("retrying" in line for line in seen[-5:]):
        raise RetryTask()
    if how == "lock":
        with app.lock_task("a"), app.lock_task("a"):
            pass
    return how

for how in ["ok", "skip", "again", "fail", "lock"]:
    work(how)
    run()
work("revoked").revoke()
run()
"""


def test_hooks_and_signals_come_in_huey_s_order(tasks, queue):
    import huey

    import leveret

    theirs = huey.MemoryHuey()

    def run_theirs():
        while task := theirs.dequeue():
            theirs.execute(task)

    orders = []
    for package, app, run in [
        (huey.exceptions, theirs, run_theirs),
        (leveret, tasks, lambda: queue.drain(raise_errors=False)),
    ]:
        scope = {"app": app, "run": run, "__name__": "program"}
        scope |= {name: getattr(package, name) for name in ("CancelExecution", "RetryTask")}
        exec(SHARED_PROGRAM, scope)
        orders.append(scope["seen"])
    assert orders[0] == orders[1] and len(orders[1]) > 35


def test_hooks_may_be_async_may_raise_and_can_be_removed(tasks, queue, caplog):
    seen = []

    @tasks.pre_execute("named")
    async def before(task):
        await asyncio.sleep(0)
        seen.append(isinstance(task, plain.task_class))

    @tasks.post_execute()
    def broken(task, value, exception):
        raise CancelExecution

    @tasks.signal(signals.SIGNAL_COMPLETE, " Error ")
    def heard(signal, task):
        seen.append(signal)

    @tasks.task
    def plain():
        return 1

    @tasks.task(max_attempts=1)
    async def waiting():
        raise OSError

    result, _ = plain(), waiting()
    queue.drain(raise_errors=False)
    assert seen == [True, "complete", False, "error"] and result.get() == 1
    assert "The hook broken raised" in caplog.text
    assert tasks.unregister_pre_execute(before) and not tasks.unregister_pre_execute("named")
    assert tasks.unregister_post_execute("broken")
    tasks.disconnect_signal(heard, "complete")
    plain()
    queue.drain()
    assert len(seen) == 4
    with pytest.raises(ValueError, match="'finished' is not a signal"):
        tasks.signal("finished")


def test_start_up_and_shutdown_hooks_can_be_removed(tasks, queue):
    seen = []
    tasks.on_startup("kept")(lambda: seen.append("kept"))
    tasks.on_startup("gone")(lambda: seen.append("gone"))
    tasks.on_shutdown("gone")(print)
    assert tasks.unregister_on_startup("gone") and tasks.unregister_on_shutdown(print)
    tasks.task(lambda n: n).map(range(2))
    queue.drain()
    assert seen == ["kept"]


def test_a_task_may_cancel_itself(tasks, queue):
    @tasks.task
    def job():
        raise CancelExecution("not today")

    result = job()
    queue.drain()
    assert (result.info().status, result.info().error) == (
        "cancelled",
        "CancelExecution: not today",
    )


def test_revocations_can_be_undone_and_run_out(tasks, queue):
    job = tasks.task(lambda: "ran")
    restored, revoked = job(), job()
    restored.revoke(), tasks.revoke_by_id(revoked.id)
    assert tasks.is_revoked(restored) and tasks.is_revoked(revoked.id) and not job.is_revoked()
    assert restored.restore() and not tasks.restore_by_id(restored.id)
    queue.drain()
    assert (restored.get(), revoked.info().status, revoked.info().attempts) == (
        "ran",
        "cancelled",
        0,
    )

    until = datetime.now(UTC).replace(tzinfo=None) + timedelta(hours=1)
    tasks.revoke_all(job.task_class, revoke_until=until)
    during, after = job(), job.options(delay=7200)()
    assert during.is_revoked() and not tasks.is_revoked(job, until + timedelta(seconds=1))
    queue.drain(), queue.advance(7200), queue.drain()
    assert (during.info().status, after.get()) == ("cancelled", "ran")

    job.revoke(revoke_once=True)
    assert tasks.is_revoked(job, peek=False) and not tasks.restore_all(job)


def test_a_lock_works_as_a_decorator_and_outside_tasks(tasks, queue):
    @tasks.task(max_attempts=1)
    @tasks.lock_task("report")
    async def report(n: int):
        return n

    with tasks.lock_task("report"):
        report(1)
        with pytest.raises(TaskLockedException):
            queue.drain()
    result = report(2)
    queue.drain()
    assert result.get() == 2
