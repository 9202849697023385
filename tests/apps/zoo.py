"""Tasks that misbehave in every way that the tests need. Each run leaves journal lines."""

import asyncio
import ctypes
import logging
import os
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

from journal import journal

from leveret import StoreUnavailable, TaskQueue, current_task

tasks = TaskQueue()


def wait_at(gate):
    while not Path(f"{gate}.open").exists():
        time.sleep(0.01)


def open_gate(gate="gate"):
    Path(f"{gate}.open").touch()


@tasks.task
def echo(value=None):
    return value


@tasks.task
async def async_echo(value=None):
    await asyncio.sleep(0)
    return value


@tasks.task
def add(a: int, b: int) -> int:
    return a + b


@tasks.task
def large_result(size):
    journal.write("large")
    return "x" * size


@tasks.task
def length(text):
    return len(text)


@tasks.task
def note(label):
    journal.write("note", label, time.monotonic())
    return label


@tasks.task
def gated(label="", gate="gate"):
    journal.write("start", label, os.getpid())
    wait_at(gate)
    journal.write("end", label, os.getpid())
    return os.getpid()


@tasks.task
async def async_gated(label="", gate="gate"):
    journal.write("start", label, os.getpid())
    try:
        while not Path(f"{gate}.open").exists():
            await asyncio.sleep(0.01)
    finally:
        journal.write("end", label, os.getpid())
    return os.getpid()


@tasks.task
def busy(label, seconds):
    journal.write("start", label, time.monotonic())
    time.sleep(seconds)
    journal.write("end", label, time.monotonic())


@tasks.task(max_attempts=1)
def fail(text="no"):
    raise ValueError(text)


@tasks.task(retry_delay=0)
def flaky(failures):
    if current_task().attempts <= failures:
        raise ConnectionError(f"attempt {current_task().attempts}")
    return current_task().attempts


@tasks.task
def hold_the_gil(seconds):
    journal.write("start", os.getpid())
    ctypes.PyDLL(None).usleep(int(seconds * 1e6))
    return "done"


@tasks.task
def die(how):
    journal.write("dying", how)
    os._exit(3) if how == "exit" else ctypes.string_at(0)


@tasks.task(timeout=1, grace=0.3, max_attempts=1)
def overrun(how):
    if how == "child":
        sleeper = [sys.executable, "-c", "import time; time.sleep(3600)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        journal.write("pid", child.pid)
        child.wait()
    journal.write("pid", os.getpid())
    while True:
        with suppress(BaseException):
            time.sleep(3600) if how == "sleep" else sum(range(1000))


@tasks.task(timeout=1, grace=0.3, max_attempts=1)
async def async_overrun(is_stubborn):
    while is_stubborn:
        with suppress(BaseException):
            await asyncio.sleep(3600)
    await asyncio.sleep(3600)


@tasks.task
async def cancel_itself():
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


@tasks.task
def enqueue_from(folder):
    with chdir(folder):
        return echo(9).id


@tasks.task
def unstorable():
    return object()


@tasks.task
def report(steps):
    for step in range(steps):
        current_task().progress(step + 1, steps, "working")
    wait_at("gate")


@tasks.task
def talk(text):
    logging.getLogger("shop").warning("%s", text)


@tasks.task
def locked(label):
    with tasks.lock_task("the lock"):
        gated.call_local(label)


@tasks.task
def process_id(megabytes=0):
    hoard.append(b"x" * megabytes * 2**20)
    return os.getpid()


hoard = []


def break_store(method):
    """Make a method of the store raise for as long as the file `broken` exists."""
    store_class = type(tasks._engine.store)
    whole = getattr(store_class, method)

    def breakable(*arguments):
        if Path("broken").exists():
            raise StoreUnavailable("The store says no.")
        return whole(*arguments)

    setattr(store_class, method, breakable)


if "BREAK" in os.environ:
    break_store(os.environ["BREAK"])
