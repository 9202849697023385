"""The plain app, with a task for each feature that has a benchmark."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import leveret
from benchmarks.apps.plain import enqueue, enqueue_many, noop, tasks
from benchmarks.producer import batches
from benchmarks.stamps import stamp

__all__ = ["enqueue", "enqueue_many"]

KEYS = 1000
RATE = 100
NAP = 0.1
THREADS = 25


@tasks.task(concurrency=2, concurrency_key="{key}")
def keyed(number: int, key: int) -> None:
    stamp(number)


@tasks.task(concurrency=1, concurrency_key="{key}")
def hog(key: str) -> None:
    stamp(0)
    time.sleep(3600)


@tasks.task(rate_limit=f"{RATE}/s")
def rated(number: int) -> None:
    stamp(number)


@tasks.task
async def nap(number: int) -> None:
    stamp(number)
    await asyncio.sleep(NAP)


@tasks.task
def gather(number: int, members: int, values: list[None]) -> None:
    assert len(values) == members
    stamp(number)


def in_bulk(task, arguments):
    for batch in batches(arguments, 10_000):
        task.map(batch)


def over_many_keys(numbers):
    in_bulk(keyed, [(number, number % KEYS) for number in numbers])


def behind_one_key(numbers):
    in_bulk(hog, ["the key"] * len(numbers))


def rate_limited(numbers):
    in_bulk(rated, numbers)


def napping(numbers):
    in_bulk(nap, numbers)


def for_tomorrow(numbers):
    in_bulk(noop.options(delay=timedelta(days=1)), numbers)


def as_chord(numbers):
    *members, last = numbers
    tasks.enqueue(leveret.chord([noop.s(n) for n in members], gather.s(last, len(members))))


def as_chain(numbers):
    tasks.enqueue(leveret.chain(*map(noop.si, numbers)))


def from_threads(numbers):
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(noop, numbers))
