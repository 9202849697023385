"""Schedules and batches."""

import time

from benchmarks.apps.plain import enqueue, enqueue_many, noop, tasks
from benchmarks.producer import batches
from benchmarks.stamps import stamp

__all__ = ["enqueue", "enqueue_many"]

CALL = 0.02


@tasks.batch_task(size=100)
def noops(numbers: list[int]) -> None:
    for number in numbers:
        stamp(number)


@tasks.batch_task(size=32)
def model(numbers: list[int]) -> None:
    noops.call_local(numbers)
    time.sleep(CALL)


def as_items(numbers):
    for batch in batches(numbers):
        noops.map(batch)


def for_the_model(numbers):
    for batch in batches(numbers):
        model.map(batch)


def one_schedule(numbers):
    tasks.schedule("0", noop.options(queue_name="unserved").s(0), "0 0 1 1 *")
