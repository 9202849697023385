"""Hooks, signals and periodic tasks in real workers."""

from itertools import pairwise

from leveret.core.records import ScheduleRecord
from tests.support import wait_until

HOOKED = """
    import asyncio, os, time
    from journal import journal
    from leveret import TaskQueue
    tasks = TaskQueue()
    loops = []

    @tasks.on_startup()
    async def started():
        loops.append(asyncio.get_running_loop())
        journal.write("startup", os.getpid())

    @tasks.on_shutdown()
    def stopped():
        journal.write("shutdown", os.getpid())

    @tasks.signal("timeout", "interrupted", "expired", "revoked")
    def outside(signal, task):
        journal.write("signal", signal, task.name, *task.args)

    @tasks.task
    async def same_loop():
        return loops == [asyncio.get_running_loop()]

    @tasks.task(max_attempts=1)
    def slow(label):
        journal.write("start", label)
        time.sleep(600)
"""
TICKING = """
    import time
    from journal import journal
    from leveret import TaskQueue
    tasks = TaskQueue()

    @tasks.task
    def other(): pass

    @tasks.periodic_task({}, catch_up="all")
    def tick():
        journal.write("tick")
"""


def test_each_process_starts_up_and_shuts_down_once(sqlite_project):
    app = sqlite_project.app(HOOKED)
    result = app.same_loop()
    sqlite_project.run("worker", "--burst", "--concurrency", 4, "--processes", 2)
    assert result.get() is True
    started, stopped = (
        sorted(line.split()[1] for line in sqlite_project.journal.lines(kind))
        for kind in ("startup", "shutdown")
    )
    assert started == stopped and len(set(started)) == 2


def test_signals_from_outside_the_task_s_process_arrive(project):
    app = project.app(HOOKED)
    app.slow.options(ttl_seconds=0.01)("a"), app.slow("b").revoke()
    app.slow.options(timeout=0.2)("c"), app.slow("d")
    worker = project.worker("--shutdown-timeout", 0)
    project.journal.wait_for("signal", 3), project.journal.wait_for("start d")
    assert worker.stop() == 0
    assert sorted(project.journal.lines("signal")) == [
        *("signal expired slow a", "signal interrupted slow d"),
        *("signal revoked slow b", "signal timeout slow c"),
    ]


def test_four_staggered_workers_run_each_tick_once_though_its_record_is_pruned(project):
    app = project.app(TICKING.format("every=0.25"))
    store = app.tasks._engine.store
    first = project.worker("--concurrency", 1, "--queues", "none")
    [start] = wait_until(lambda: store.records.read(ScheduleRecord))
    workers = [first, *(project.worker("--concurrency", 1) for _ in range(3))]
    wait_until(lambda: [store.prune({"completed": 0}, 100), len(project.journal.lines()) > 20][1])
    assert [worker.stop() for worker in workers] == [0] * 4
    project.run("worker", "--burst", "--concurrency", 1)
    [end] = store.records.read(ScheduleRecord)
    ticks = round((end.next_at - start.next_at) / 0.25) + (1 if start.last_at else 0)
    assert len(project.journal.lines()) == ticks


def test_a_deploy_neither_doubles_nor_drops_a_tick_and_a_removed_schedule_stops(sqlite_project):
    project = sqlite_project
    app = project.app(TICKING.format("every=1"))
    project.write(
        "new.py", TICKING.format("'* * * * * *'").replace("catch_up", "name='tasks.tick', catch_up")
    )
    old = project.worker("--concurrency", 1)
    project.journal.wait_for("tick")
    new = project.worker("new", "--concurrency", 1)
    project.journal.wait_for("tick", len(project.journal.lines()) + 3)
    assert old.stop() == new.stop() == 0
    with app.tasks._engine.store.database._connection() as connection:
        made = connection.execute("SELECT created_at FROM leveret_history ORDER BY 1").fetchall()
    assert {int(b) - int(a) for (a,), (b,) in pairwise(made)} == {1}

    project.write("gone.py", TICKING.partition("@tasks.periodic")[0])
    [before] = app.tasks._engine.store.records.read(ScheduleRecord)
    wait_until(lambda: app.tasks._engine.store.now() > before.next_at)
    project.run("worker", "gone", "--burst", "--concurrency", 1)
    assert app.tasks._engine.store.records.read(ScheduleRecord) == [before]
