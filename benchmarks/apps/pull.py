"""A put, next, complete loop. BENCH_PULL names the package whose `Queue` it uses."""

import importlib
import os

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
