import os
import time

from journal import journal

from leveret import TaskQueue, current_task, group, step
from leveret.runtime.engine import Engine

tasks = TaskQueue()
CONCURRENCY, RATE, TICK, BATCH = 2, 50, 0.5, 8


def run(kind, key, seconds, failures):
    task = current_task()
    # Later claims of a task have more crashes or more attempts behind them.
    claim = f"{task._claim.crashes}.{task.attempts}"
    about = (task.id, claim, os.getppid(), os.getpid(), kind, key)
    journal.write("start", time.monotonic(), *about)
    if seconds:
        time.sleep(seconds)
    has_failed = task.attempts <= failures
    journal.write("fail" if has_failed else "end", time.monotonic(), *about)
    if has_failed:
        raise ConnectionError
    return claim


@tasks.task(retry_delay=0.05)
def plain(seconds=0, failures=0, *values):
    return run("plain", "-", seconds, failures)


@tasks.task(concurrency=CONCURRENCY, concurrency_key="{key}")
def keyed(key):
    return run("keyed", key, 0.004, 0)


@tasks.task(rate_limit=f"{RATE}/s")
def rated():
    return run("rated", "-", 0, 0)


@tasks.task(timeout=0.3, grace=0.3, retry_delay=0, max_attempts=20)
def overrunning(nap):
    """Its first attempt overruns. In a shared process, a long nap takes the neighbours along."""
    while current_task().attempts == 1:
        time.sleep(nap)
    return run("overrunning", "-", 0, 0)


def noted(kind):
    journal.write("step", time.monotonic(), current_task().id, kind, current_task().step_key)
    return time.monotonic()


@tasks.task
def durable():
    """Returns when the runs of its steps that it went on with took place."""
    first = step.run("first", noted, "first")
    step.sleep("nap", 0.05)
    children = step.call("children", group(offspring.s(current_task().id) for _ in "ab"))
    return [first, step.receive("go"), children, step.run("last", noted, "last")]


@tasks.task
def offspring(parent):
    journal.write("step", time.monotonic(), parent, "child", current_task().id)
    return current_task().id


@tasks.batch_task(size=BATCH, wait=0.1, retry_delay=0.05)
def batched(numbers):
    journal.write("batch", len(numbers))
    return [-n for n in numbers]


@tasks.task
def scheduled(version): ...


@tasks.periodic_task(every=TICK, catch_up="all")
def tick():
    return run("tick", "-", 0, 0)


if os.environ.get("SOAK_BREAK_FENCING"):
    # A worker that writes with whatever token the task has now, to show that the checker can fail.
    store_class = type(Engine.of(tasks).store)
    fenced_settle = store_class.settle

    def settle(store, outcomes):
        tokens = {held.id: held.token for held in store.held()}
        return fenced_settle(store, [o._replace(token=tokens.get(o.id, o.token)) for o in outcomes])

    store_class.settle = settle
