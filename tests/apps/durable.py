"""Durable tasks. With KILL set, a process is killed at each point between two writes, once."""

import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from journal import journal

from leveret import TaskFailed, TaskQueue, current_task, group, step

tasks = TaskQueue()
store = tasks._engine.store
URL = os.environ["LEVERET_DATABASE_URL"]


def ran(name, value=None):
    journal.write("ran", name)
    return value


@tasks.task(max_attempts=1)
def child(n):
    journal.write("child", n, current_task().id)
    if Path(f"{n}.broken").exists():
        raise ValueError(f"child {n} is broken")
    return 10 * n


@tasks.task(concurrency=1)
def tree(depth):
    return sum(step.call("below", group(tree.s(depth - 1) for _ in "ab"))) if depth else 1


@tasks.task(max_attempts=2, retry_delay=0)
def parent(numbers, delay=0, catches=False):
    try:
        return step.call("all", group(child.options(delay=delay).s(n) for n in numbers))
    except TaskFailed as failure:
        if not catches:
            raise
        step.sleep("nap", 0.05)
        return failure.error


@tasks.task
async def starter():
    started = await step.astart("begin", child.s(1).then(child))
    return started[0].id, await step.acall("wait", started), await step.acall("none", group())


@tasks.task
def collector(count):
    return [poll() if n % 2 else step.receive("item") for n in range(count)]


def poll():
    while True:
        with suppress(TimeoutError):
            return step.receive("item", timeout=0.01)


@tasks.task
def gated():
    step.run("one", ran, "one")
    while not Path("gate").exists():
        pass
    step.run("two", ran, "two")
    step.run("three", ran, "three")


@tasks.task(grace=60)
def sleeper():
    if Path("gate").exists():
        return "again"
    try:
        step.run("begun", dict)
        return step.run("in C", time.sleep, 3600)
    finally:
        journal.write("tidying")
        while not Path("gate").exists():
            time.sleep(0.01)


@tasks.task
def minder():
    return step.call("sleeper", sleeper.s())


@tasks.task(max_attempts=1)
def careless():
    with ThreadPoolExecutor() as pool:
        pool.submit(step.run, "lost", dict).result()
    with connected() as (connection, _):
        step.atomic("pay", connection, lambda: child(1).id)


@contextmanager
def connected():
    """A connection of the task's own, and a function that writes a row through it."""
    if URL.startswith("mongodb"):
        import pymongo

        with pymongo.MongoClient(URL) as client, client.start_session() as session:
            paid = client.get_default_database().paid
            yield session, lambda: paid.insert_one({}, session=session) and None
        return
    import psycopg

    is_sqlite = URL.startswith("sqlite")
    connection = sqlite3.connect(URL[10:], timeout=30) if is_sqlite else psycopg.connect(URL)
    with closing(connection):
        connection.execute("CREATE TABLE IF NOT EXISTS paid (n integer)")
        connection.commit()
        yield connection, lambda: connection.execute("INSERT INTO paid VALUES (1)") and None


@tasks.task
def everything():
    value = step.run("run", ran, "run", 1)
    with connected() as (connection, pay):
        step.atomic("atomic", connection, pay)
    step.start("start", child.s(2))
    step.sleep("sleep", 0.2)
    return [value, step.call("call", group(child.s(3), child.s(4))), step.receive("event")]


def die_once_at(point):
    try:
        Path("points", point).touch(exist_ok=False)
    except FileExistsError:
        return
    me = psutil.Process()
    supervisor = me.parent() if current_task() else me
    if os.environ["KILL"] == "worker":
        supervisor.kill()
    for executor in supervisor.children():
        executor.kill()
    if me != supervisor:
        os.kill(me.pid, signal.SIGKILL)


def with_points(holder, name, label):
    method = getattr(holder, name)

    def wrapped(self, *args, **kwargs):
        point = f"{name} {label(*args)}"
        if os.environ["WHEN"] == "before":
            die_once_at(point)
        result = method(self, *args, **kwargs)
        # Not by its result: MongoDB keeps one whose claim was lost during the write.
        if name == "write" and any(c.name == "run" for c in self.load(args[0][0][1].task_id)):
            journal.write("committed run")
        die_once_at(point)
        return result

    setattr(holder, name, wrapped)


if "KILL" in os.environ:
    Path("points").mkdir(exist_ok=True)
    with_points(type(store.steps), "write", lambda all, *_: f"{all[0][1].name} {all[0][1].is_end}")
    with_points(type(store.steps), "start", lambda tasks, *_: len(tasks))
    with_points(type(store.steps), "send", lambda *_: "")
    with_points(
        type(store), "settle", lambda all: all[0].transition + str(len(all[0].durable or ""))
    )
