"""How every system is timed: task number n writes the time into slot n of a shared file.

The file is mapped into memory, so a stamp costs the task no system call. A slot that is still
zero is a task that never ran. Peers import this too, so it uses the standard library alone.
"""

import mmap
import os
import time
from functools import cache
from pathlib import Path


def open_slots(path):
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


@cache
def _own_slots():
    return open_slots(os.environ["BENCH_STAMPS"])


def stamp(number):
    _own_slots()[number] = time.monotonic()
