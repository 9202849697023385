"""The tasks of `leveret demo`."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import date, timedelta

from leveret import step
from leveret.app.task_queue import TaskQueue
from leveret.app.workflow import chord
from leveret.cli.output import print_table
from leveret.core.errors import TaskFailed
from leveret.runtime.context import current_task
from leveret.worker.options import WorkerOptions

tasks = TaskQueue()


@tasks.task(name="add")
def add(a: int, b: int) -> int:
    return a + b


@tasks.task(name="due_date")
async def due_date(sent: date, days: int) -> date:
    return sent + timedelta(days=days)


@tasks.task(name="flaky_upload", retry_delay=0.2)
def flaky_upload() -> str:
    if current_task().attempts < 3:
        raise ConnectionError("the other end hung up")
    return "uploaded"


@tasks.task(name="endless_loop", timeout=1, max_attempts=1)
def endless_loop() -> None:
    while True:
        time.sleep(60)


@tasks.task(name="fragile")
def fragile() -> str:
    if not tasks.result(current_task().id).info().crashes:
        os._exit(1)
    return "survived"


@tasks.task(name="durable")
def durable() -> str:
    paid_by = step.run("pay", os.getpid)
    if not tasks.result(current_task().id).info().failures:
        os._exit(1)
    return "resumed after its first step" if paid_by != os.getpid() else "paid twice"


@tasks.task(name="total")
def total(values: list[int]) -> int:
    return sum(values)


def show(options: WorkerOptions) -> None:
    from leveret.worker.child import WorkerProcess

    print(f"Starting a worker on {options.database_url}\n")
    with WorkerProcess(options):
        results = {
            "add(2, 3)": add(2, 3),
            "due_date(date(2027, 1, 31), 30)": due_date(date(2027, 1, 31), 30),
            "flaky_upload()": flaky_upload(),
            "endless_loop()": endless_loop(),
            "fragile()": fragile(),
            "durable()": durable(),
            "total(100 adds in parallel)": tasks.enqueue(
                chord([add.s(n, 1) for n in range(100)], total)
            ),
        }
        rows = []
        for call, result in results.items():
            with suppress(TaskFailed):
                result.get(timeout=60)
            info = result.info()
            story = [failure.error for failure in info.failures]
            story += [] if info.error else [f"returned {info.result!r}"]
            rows.append([call, info.status, info.attempts, "\n".join(story)])
    print_table(["Call", "Status", "Attempts", "What happened"], rows, "")
    print("\nFor the dashboard with live traffic: leveret demo --serve")
