"""A put, next, complete loop. BENCH_PULL names the package whose `Queue` it uses."""

import importlib
import os
import uuid

import pymongo

Queue = importlib.import_module(os.environ["BENCH_PULL"]).Queue
database = pymongo.MongoClient(os.environ["DATABASE_URL"], journal=True).get_database()
queue = Queue(database.jobs, "benchmark")


def enqueue(number):
    queue.put({"number": number})


def cycle(numbers):
    for number in numbers:
        enqueue(number)
        queue.next().complete()


def check_size(numbers):
    assert queue.size() == len(numbers), f"{queue.size()} jobs are waiting, not {len(numbers)}"


def fill(numbers):
    """A backlog of copies of one real job, since putting 100,000 would take minutes."""
    if not numbers:
        return
    enqueue(0)
    ours = "leveret_tasks" in database.list_collection_names()
    collection = database.leveret_tasks if ours else database.jobs
    job = collection.find_one({}, {"_id": False})
    key = "_id" if ours else "job_id"
    collection.insert_many(job | {key: str(uuid.uuid4())} for _ in numbers[1:])
