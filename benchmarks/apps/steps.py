"""Durable tasks. Each has two stamps: its start, and its end."""

import time

from benchmarks.apps.features import as_chord
from benchmarks.apps.plain import enqueue, enqueue_many, noop, tasks
from benchmarks.producer import batches
from benchmarks.stamps import stamp
from leveret import group, step
from leveret.core.admission import ClaimRequest

__all__ = ["as_chord", "enqueue", "enqueue_many"]


async def nothing():
    return 1


@tasks.task
async def workflow(number: int, steps: int) -> None:
    stamp(number)
    for _ in range(steps):
        await step.arun("step", nothing)
    stamp(number + 1)


@tasks.task
def listener(number: int, steps: int = 0) -> None:
    for _ in range(steps):
        step.run("step", int)
    step.receive("go")
    stamp(number + 1)


@tasks.task
def caller(count: int) -> None:
    step.call("all", group(noop.s(n) for n in range(count - 1)))
    stamp(count - 1)


def workflows(numbers):
    workflow.map((number, 10) for number in numbers[::2])


def long_workflow(numbers):
    workflow(numbers[0], 300)


def suspended(numbers):
    for batch in batches(numbers, 10_000):
        listener.map(batch)
    while tasks.count(status="running") or tasks._engine.store.has_work(EVERYTHING, 0):
        time.sleep(0.5)


def woken(numbers, steps=0):
    for number in numbers[::2]:
        result = listener(number, steps)
        while "event" not in (result.info().waiting_for or ""):
            time.sleep(0.03)
        time.sleep(0.03)
        stamp(number)
        result.send("go")
        result.get()


def woken_after_500_steps(numbers):
    woken(numbers, 500)


def woken_after_5000_steps(numbers):
    woken(numbers, 5000)


def as_call(numbers):
    caller(len(numbers))


EVERYTHING = ClaimRequest("", tasks._engine.catalog, None, 1, 1)
