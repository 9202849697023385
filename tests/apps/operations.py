"""An app with one of everything that the dashboard shows."""

import enum
import time
from pathlib import Path

from leveret import RetryTask, TaskQueue, current_task, step

tasks = TaskQueue()


class Colour(enum.Enum):
    RED = "red"


@tasks.task
def echo(value=None):
    return value


@tasks.task
def paint(colour: Colour, *more):
    pass


@tasks.task(max_attempts=1)
def fail(text="no", unless=""):
    if not (unless and Path(unless).exists()):
        raise ValueError(text)


@tasks.task(grace=60)
def stubborn():
    current_task().progress(1 / 3, 1, "working")
    while not Path("gate").exists():
        try:
            time.sleep(0.01)
        except BaseException:
            continue


@tasks.task
def later(pause_key=False):
    raise RetryTask(delay=3600, pause_key=pause_key)


@tasks.task(fair_key="{tenant}", rate_limit="1/h", rate_key="{tenant}")
def export(tenant):
    pass


@tasks.task
def order(number):
    price = step.run("price", lambda: number * 2)
    step.call("pack", echo.s("box"))
    return price, step.receive("approval")


@tasks.batch_task(size=2, wait=60)
def embed(items):
    return items


@tasks.periodic_task("0 9 1 1 *", timezone="Asia/Tokyo", unique=True, queue_name="yearly")
def yearly():
    pass
