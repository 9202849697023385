"""Tasks that clean up after themselves when they are stopped."""

import asyncio
import atexit
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from journal import journal

from leveret import TaskQueue

tasks = TaskQueue()


@contextmanager
def tidily(label):
    journal.write("start", label, os.getpid())
    try:
        yield
    except BaseException as error:
        journal.write("cleaned", label, type(error).__name__, getattr(error, "reason", "-"))
        raise


def wait_for(gate):
    while not Path(gate).exists():
        time.sleep(0.01)


@tasks.task(max_attempts=1)
def waits(label="a", gate="never", nap=0):
    with tidily(label):
        time.sleep(nap)
        wait_for(gate)
    return os.getpid()


@tasks.task(max_attempts=1)
async def awaits(label="a"):
    with tidily(label):
        await asyncio.sleep(3600)


@tasks.task(max_attempts=1)
def returns_a_coroutine():
    return awaits.call_local()


@tasks.task(max_attempts=1)
def swallows():
    with suppress(BaseException), tidily("a"):
        time.sleep(3600)
    return "all is well"


@tasks.task(max_attempts=1, concurrency=1, grace=60)
def cleans_slowly(label):
    try:
        waits.call_local(label)
    finally:
        wait_for("cleaned")
        journal.write("gone", label)


@tasks.task(max_attempts=1)
def enqueues_without_end():
    with tidily("a"):
        try:
            while True:
                process_id.options(delay=3600)()
        finally:
            journal.write("enqueued", process_id().id)


@tasks.task(max_attempts=1)
def waits_for_a_result():
    with tidily("a"):
        process_id.options(delay=3600)().get()


@tasks.task(max_attempts=1)
async def leaves_a_child():
    child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=-1, start_new_session=True)
    journal.write("child", child.pid)
    await asyncio.sleep(3600)


@tasks.task(max_attempts=1)
async def leaves_a_thread():
    await asyncio.to_thread(waits.call_local)


@tasks.task
def uses_an_alarm():
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with suppress(ZeroDivisionError):
        time.sleep(3600)
    return "rang"


@tasks.task(max_attempts=1, timeout=0.03)
def races(seconds):
    time.sleep(seconds)


@tasks.task
def process_id():
    return os.getpid()


@tasks.on_startup()
def note_exit():
    atexit.register(journal.write, "exit", os.getpid())


@tasks.on_shutdown()
def note_shutdown():
    journal.write("shutdown", os.getpid())


@tasks.post_execute()
def note_post_execute(task, value, exception):
    journal.write("post_execute", task.name)


@tasks.signal("error")
def note_error(signal, task, exception):
    journal.write("error", task.name)
