import os

import procrastinate

from benchmarks.stamps import stamp

connector = procrastinate.PsycopgConnector(conninfo=os.environ["DATABASE_URL"])
app = procrastinate.App(connector=connector)


@app.task(name="noop")
def noop(number):
    stamp(number)


async def connect():
    await app.open_async()
    await app.schema_manager.apply_schema_async()


async def enqueue(number):
    await noop.defer_async(number=number)


async def enqueue_many(numbers):
    await noop.batch_defer_async(*({"number": number} for number in numbers))


if __name__ == "__main__":
    app.run_worker(concurrency=4)
