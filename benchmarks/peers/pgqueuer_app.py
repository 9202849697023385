import os

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, Queries, QueueManager

from benchmarks.stamps import stamp

run_loop = uvloop.run


async def open_queries():
    return Queries(AsyncpgDriver(await asyncpg.connect(os.environ["DATABASE_URL"])))


async def connect():
    global queries
    queries = await open_queries()
    await queries.install()


async def enqueue(number):
    await queries.enqueue("noop", b"%d" % number)


async def enqueue_many(numbers):
    count = len(numbers)
    await queries.enqueue(["noop"] * count, [b"%d" % number for number in numbers], [0] * count)


async def work():
    manager = QueueManager(await open_queries())

    @manager.entrypoint("noop")
    async def noop(job):
        stamp(int(job.payload))

    await manager.run(batch_size=500)


if __name__ == "__main__":
    uvloop.run(work())
