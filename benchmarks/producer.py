"""Enqueues on the harness's orders, with one system's own client.

An order is a line, `VERB FIRST END`, and its answer the clock before and after. The verb `each`
calls the app's `enqueue(number)` for each number, and `bulk` its `enqueue_many(numbers)` in
batches; any other verb is a function of the app that takes the numbers. Any of them may be async.
"""

import asyncio
import importlib
import inspect
import sys
import time

BATCH = 1000


def batches(numbers, size=BATCH):
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def calls(app, verb, numbers):
    if verb == "bulk" and hasattr(app, "enqueue_many"):
        return app.enqueue_many, batches(numbers)
    if verb in ("bulk", "each"):
        return app.enqueue, numbers
    return getattr(app, verb), [numbers]


async def serve(app):
    if hasattr(app, "connect"):
        await app.connect()
    print("ready", flush=True)
    for order in sys.stdin:
        verb, first, end = order.split()
        function, arguments = calls(app, verb, range(int(first), int(end)))
        is_async = inspect.iscoroutinefunction(function)
        started = time.monotonic()
        for argument in arguments:
            if is_async:
                await function(argument)
            else:
                function(argument)
        print(started, time.monotonic(), flush=True)


if __name__ == "__main__":
    app = importlib.import_module(sys.argv[1])
    getattr(app, "run_loop", asyncio.run)(serve(app))
