"""A made-up shop whose traffic fills the dashboard of `leveret demo --serve`."""

from __future__ import annotations

import asyncio
import itertools
import math
import random
import threading
import time
from dataclasses import replace

from leveret.app.task_queue import TaskQueue
from leveret.app.workflow import chord
from leveret.core.errors import TaskFailed
from leveret.runtime.context import current_task
from leveret.worker import logs
from leveret.worker.options import WorkerOptions

tasks = TaskQueue()
dice = random.Random()  # noqa: S311


@tasks.task(name="mail.send_receipt", queue_name="mail", retry_delay=2, max_attempts=2)
async def send_receipt(order_id: int) -> str:
    await asyncio.sleep(dice.uniform(0.02, 0.2))
    if dice.random() < 0.12:
        raise ConnectionError("the mail relay refused the connection")
    return f"receipt-{order_id}.pdf"


@tasks.task(name="billing.charge", queue_name="billing", rate_limit="5/s", max_attempts=1)
def charge(order_id: int, cents: int) -> dict[str, int]:
    time.sleep(dice.uniform(0.05, 0.3))
    if dice.random() < 0.06:
        raise ValueError(f"the card for order {order_id} was declined")
    return {"order_id": order_id, "charged": cents}


@tasks.task(name="video.download", queue_name="video")
def download(video_id: int) -> str:
    time.sleep(1)
    return f"video-{video_id}.mov"


@tasks.task(name="video.transcode", queue_name="video")
def transcode(height: int, source: str) -> str:
    frames = height // 10
    for frame in range(frames):
        time.sleep(0.1)
        current_task().progress(frame + 1, frames, f"Encoding {height}p")
    return source.replace(".mov", f"-{height}p.mp4")


@tasks.task(name="video.publish", queue_name="video")
def publish(files: list[str]) -> int:
    return len(files)


@tasks.task(name="video.alert", queue_name="video")
def alert(failure: TaskFailed) -> str:
    return f"Told the team: {failure}"


@tasks.periodic_task(every=20, name="stock.refresh")
def refresh_stock() -> None:
    time.sleep(0.5)


@tasks.periodic_task("30 2 * * *", timezone="Europe/Madrid", name="reports.nightly")
def nightly_report() -> None:
    time.sleep(2)


def show(options: WorkerOptions, host: str, port: int) -> None:
    from leveret.server.serving import serve

    logs.configure("INFO", as_json=False)
    closing = threading.Event()
    customers = threading.Thread(target=_place_orders, args=[closing])
    customers.start()
    try:
        serve(tasks, host, port, companion=replace(options, concurrency=12))
    finally:
        closing.set()
        customers.join()


def _place_orders(closing: threading.Event) -> None:
    for order_id in itertools.count(1000):
        send_receipt(order_id)
        if order_id % 3 == 0:
            charge(order_id, dice.randrange(500, 20_000))
        if order_id % 100 == 0:
            sizes = chord([transcode.s(height) for height in (360, 480, 720, 1080)], publish)
            tasks.enqueue(download.s(order_id).then(sizes).error(alert))
        if closing.wait(dice.expovariate(8 + 5 * math.sin(time.time() / 20))):
            return
