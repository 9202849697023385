import asyncio
import os
import threading

from dbos import DBOS, DBOSClient

from benchmarks.stamps import stamp

URL = os.environ["DATABASE_URL"]
CONFIG = {"name": "bench", "system_database_url": URL, "application_version": "1"}
CONFIG |= {"sys_db_pool_size": 20, "log_level": "WARNING"}


@DBOS.step()
def nothing():
    return 1


@DBOS.workflow(name="workflow")
def workflow(number, steps):
    stamp(number)
    for _ in range(steps):
        nothing()
    stamp(number + 1)


def launch():
    DBOS(config=CONFIG)
    DBOS.launch()
    DBOS.register_queue("work", worker_concurrency=100, polling_interval_sec=0.02)


def enqueue_all(numbers, steps):
    launch()  # for its tables
    DBOS.destroy()
    client = DBOSClient(system_database_url=URL)
    for number in numbers[::2]:
        client.enqueue({"queue_name": "work", "workflow_name": "workflow"}, number, steps)


async def workflows(numbers):
    await asyncio.to_thread(enqueue_all, numbers, 10)


async def long_workflow(numbers):
    await asyncio.to_thread(enqueue_all, numbers, 300)


if __name__ == "__main__":
    launch()
    threading.Event().wait()
