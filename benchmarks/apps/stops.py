"""Tasks that get cancelled. Each has four stamps: start, cancel, `finally`, and the next task."""

import asyncio
import os
import time

from benchmarks.apps.plain import enqueue, enqueue_many, noop, tasks
from benchmarks.stamps import open_slots, stamp

__all__ = ["enqueue", "enqueue_many"]

time.sleep(float(os.environ.get("BENCH_IMPORT_SECONDS", 0)))


@tasks.task
def sleeps(number: int) -> None:
    try:
        stamp(number)
        time.sleep(3600)
    finally:
        stamp(number + 2)


@tasks.task
async def awaits(number: int) -> None:
    try:
        stamp(number)
        await asyncio.sleep(3600)
    finally:
        stamp(number + 2)


def cancel_each(task, numbers):
    stamps = open_slots(os.environ["BENCH_STAMPS"])
    for number in numbers[::4]:
        result, following = task(number), noop(number + 3)
        while not stamps[number]:
            time.sleep(0.05)
        stamp(number + 1)
        result.cancel()
        following.get()


def cancel_defs(numbers):
    cancel_each(sleeps, numbers)


def cancel_coroutines(numbers):
    cancel_each(awaits, numbers)
