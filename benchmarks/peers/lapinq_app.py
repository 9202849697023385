"""Enqueues straight into lapinq's storage; its HTTP server has a benchmark of its own."""

import os

from lapinq.storage import Storage

from benchmarks.stamps import stamp


def noop(number):
    stamp(number)


async def connect():
    global storage
    storage = await Storage.create(os.environ["DATABASE_URL"])


async def enqueue(number):
    await storage.enqueue("noop", "default", __name__, [number])
