"""Queues as production has them. Each function is a verb of the producer."""

import asyncio
import os
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime

import psycopg

import leveret
from benchmarks.apps.features import in_bulk, over_many_keys
from benchmarks.apps.plain import enqueue, enqueue_many, noop, tasks
from benchmarks.stamps import stamp

__all__ = ["enqueue", "enqueue_many", "over_many_keys"]

CALLERS = 16

for each in range(int(os.environ.get("BENCH_NAMES", 0))):
    tasks.task(name=f"spare{each}")(lambda: None)


@tasks.task
def work(number: int, milliseconds: int = 5, key: int = 0) -> None:
    stamp(number)
    time.sleep(milliseconds / 1000)


@tasks.task(fair_key="{tenant}")
def fair(number: int, tenant: int) -> None:
    stamp(number)


@tasks.task
def give(number: int, size: int) -> str:
    stamp(number)
    return "x" * size


@tasks.task
def take(number: int, value: object) -> None:
    stamp(number)


one_at_a_time = work.options(concurrency=1, concurrency_key="{key}")


def with_a_ttl(numbers):
    in_bulk(noop.options(ttl_seconds=3600), numbers)


def beside_a_revocation(numbers):
    give.revoke()
    give.options(delay=3600)(0, 0).revoke()
    in_bulk(noop, numbers)


def fair_over(keys):
    def send(numbers):
        for first in range(0, len(numbers), 1000):
            fair.map([(number, number % keys) for number in numbers[first : first + 1000]])

    return send


fair_1, fair_100, fair_10000 = map(fair_over, (1, 100, 10_000))


def late_tenant(numbers):
    fair.map([(number, -1) for number in numbers])


def short(numbers):
    in_bulk(work, numbers)


def short_over_many_queues(numbers):
    queues = [work.options(queue_name=f"q{n}") for n in range(1000)]
    tasks.enqueue(leveret.group(queues[number % 1000].s(number) for number in numbers))


def for_another_worker(numbers):
    other = leveret.TaskQueue().task(name="theirs")(lambda number: None)
    in_bulk(other, numbers)


def serial_over_many_keys(numbers):
    in_bulk(one_at_a_time, [(number, 20, number % 1000) for number in numbers])


def serial_on_one_key(numbers):
    in_bulk(one_at_a_time, [(number, 0) for number in numbers])


def steps(numbers):
    """Pairs, of which the second takes the first's value."""
    half = len(numbers) // 2
    tasks.enqueue(leveret.group(give.s(n, 10).then(take, n + half) for n in numbers[:half]))


def wide_fan_out(numbers):
    tasks.enqueue(give.s(numbers[0], 300_000).then(leveret.group(map(take.s, numbers[1:]))))


def group_after_group(numbers):
    half = len(numbers) // 2
    first = leveret.group(give.s(n, 10) for n in numbers[:half])
    tasks.enqueue(leveret.chain(first, leveret.group(map(take.s, numbers[half:]))))


def flood(numbers):
    """All fall due together, and the last, which is urgent, just after. Returns at that moment."""
    due = time.time() + 3 + len(numbers) / 25_000
    in_bulk(noop.options(scheduled_at=datetime.fromtimestamp(due, UTC)), numbers[:-1])
    noop.options(scheduled_at=datetime.fromtimestamp(due + 0.05, UTC), priority=100)(numbers[-1])
    time.sleep(due + 0.05 - time.time())


async def beside_waiters(numbers):
    """Lone tasks, while as many others as `numbers` starts at are awaited."""
    waiting = [
        asyncio.create_task(each.aget())
        for each in await noop.options(delay=3600).amap(range(numbers.start))
    ]
    await asyncio.sleep(2 + numbers.start / 1000)
    began = time.monotonic()
    for number in numbers:
        await (await noop.aqueue(number)).aget()
    print(began, time.monotonic(), flush=True)
    for each in waiting:
        each.cancel()


def in_own_transactions(numbers):
    with ProcessPoolExecutor(CALLERS) as callers:
        list(callers.map(_commit_each, [numbers[n::CALLERS] for n in range(CALLERS)]))


def _commit_each(numbers):
    if os.environ.get("BENCH_SILENT"):
        from leveret.stores.postgres.sessions import CallersSession

        CallersSession.send_hints = CallersSession._flush
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        task = noop.options(connection=connection)
        for number in numbers:
            task(number)
            connection.commit()
