"""The soak's tasks. Leveret 1.0 loads this too, as the app that it was before the upgrade."""

import asyncio
import os
import time
from contextlib import closing, contextmanager

from journal import journal

import leveret
from leveret import RetryTask, TaskQueue, current_task, group

tasks = TaskQueue()
CONCURRENCY, RATE, TICK, BATCH, LONG = 2, 50, 0.5, 8, 10_000
IS_FIRST_RELEASE = not hasattr(leveret, "TaskInterrupted")
WORKER = os.getppid()  # Now, since an executor may outlive a killed worker by a moment.


def since_1_0(**options):
    return {} if IS_FIRST_RELEASE else options


def note(event, task, kind, key="-"):
    # Later claims of a task have more crashes or more attempts behind them.
    claim = f"{task._claim.crashes}.{task.attempts}"
    journal.write(event, time.monotonic(), task.id, claim, WORKER, os.getpid(), kind, key)
    return claim


def run(kind, key, seconds, failures):
    task = current_task()
    note("start", task, kind, key)
    if seconds:
        time.sleep(seconds)
    if task.attempts <= failures:
        note("fail", task, kind, key)
        raise ConnectionError
    return note("end", task, kind, key)


@contextmanager
def until_interrupted(kind):
    task = current_task()
    note("start", task, kind)
    try:
        yield
    except BaseException as stop:
        note("stop", task, kind, getattr(stop, "reason", "unsaid"))
        raise


@tasks.task(retry_delay=0.05)
def plain(seconds=0, failures=0, *values):
    return run("plain", "-", seconds, failures)


@tasks.task(concurrency=CONCURRENCY, concurrency_key="{key}", **since_1_0(fair_key="{tenant}"))
def keyed(key, tenant):
    return run("keyed", key, 0.004, 0)


@tasks.task(rate_limit=f"{RATE}/s")
def rated():
    return run("rated", "-", 0, 0)


@tasks.task(**since_1_0(fair_key="{tenant}"))
def fair(tenant):
    return run("fair", tenant, 0.002, 0)


@tasks.task
def wordy():
    """Its value is stored once for all its children, where Leveret 1.0 would not find it."""
    return run("wordy", "-", 0, 0).ljust(LONG)


@tasks.task
def reader(value):
    return run("reader", len(value or ""), 0, 0)


@tasks.task(timeout=0.3, retry_delay=0, max_attempts=20, **since_1_0(grace=0.3))
def overrunning(nap):
    """Its first attempt overruns. In a shared process, a long nap takes the neighbours along."""
    if current_task().attempts == 1:
        with until_interrupted("overrunning" if nap < 1 else "stuck"):
            while True:
                time.sleep(nap)
    return run("overrunning", "-", 0, 0)


@tasks.task(queue_name="new", priority=9)
def endless():
    with until_interrupted("endless"):
        while True:
            time.sleep(0.05)


@tasks.task(queue_name="new", priority=9)
async def endless_coroutine():
    with until_interrupted("endless"):
        await asyncio.Event().wait()


def noted(kind):
    task, now = current_task(), time.monotonic()
    journal.write("step", now, task.id, WORKER, kind, task.step_key)
    return now


@contextmanager
def connected(url):
    """The task's own connection. An outage of that spends no attempt."""
    try:
        if url.startswith("mongodb"):
            from pymongo import MongoClient
            from pymongo.errors import PyMongoError as Outage

            with MongoClient(url) as client, client.start_session() as session:
                yield session
        elif url.startswith("sqlite"):
            from sqlite3 import OperationalError as Outage
            from sqlite3 import connect

            with closing(connect(url.removeprefix("sqlite:///"), timeout=30)) as connection:
                yield connection
        else:
            from psycopg import OperationalError as Outage
            from psycopg import connect

            with closing(connect(url)) as connection:
                yield connection
    except Outage:
        raise RetryTask(delay=0.2) from None


@tasks.task
def durable():
    """Returns when the runs of its steps that it went on with took place."""
    if IS_FIRST_RELEASE:  # It may take one that has no steps yet, and leaves that to the others.
        journal.write("step", time.monotonic(), current_task().id, WORKER, "in-1.0", "-")
        raise RetryTask(delay=0.05)
    from leveret import step

    first = step.run("first", noted, "first")
    step.sleep("nap", 0.05)
    children = step.call("children", group(offspring.s(current_task().id) for _ in "ab"))
    events = [step.receive("go"), step.receive("go")]
    if url := os.environ.get("SOAK_TRANSACTIONS_URL"):
        with connected(url) as connection:
            enqueue = offspring.options(connection=connection)
            children.append(step.atomic("once", connection, lambda: enqueue(current_task().id).id))
    return [first, events, children, step.run("last", noted, "last")]


@tasks.task
def offspring(parent):
    journal.write("step", time.monotonic(), parent, WORKER, "child", current_task().id)
    return current_task().id


def batched(numbers):
    """Each seventh item fails its first attempt."""
    if IS_FIRST_RELEASE:
        return journal.write("misrun", current_task().id)
    journal.write("batch", len(numbers), len({number["parity"] for number in numbers}))
    values = []
    for item, number in zip(current_task()._items, numbers, strict=True):
        note("start", item, "item")
        has_failed = number["n"] % 7 == 0 and item.attempts == 1
        claim = note("fail" if has_failed else "end", item, "item")
        values.append(ConnectionError() if has_failed else f"{claim} {number['n']}")
    return values


if IS_FIRST_RELEASE:
    batched = tasks.task(batched)
else:
    as_batches = tasks.batch_task(
        size=BATCH, wait=0.1, batch_key="{item[parity]}", retry_delay=0.05
    )
    batched = as_batches(batched)


@tasks.task
def scheduled(version): ...


@tasks.periodic_task(every=TICK, catch_up="all")
def tick():
    return run("tick", "-", 0, 0)


if os.environ.get("SOAK_BREAK_FENCING"):
    # A worker that writes with whatever token the task has now, to show that the checker can fail.
    store_class = type(tasks._engine.store)
    fenced_settle = store_class.settle

    def settle(store, outcomes):
        tokens = {held.id: held.token for held in store.held()}
        return fenced_settle(store, [o._replace(token=tokens.get(o.id, o.token)) for o in outcomes])

    store_class.settle = settle
