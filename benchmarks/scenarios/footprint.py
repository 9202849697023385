"""What Leveret costs a machine and a program that are not busy with it."""

import statistics
import subprocess
import sys
import time

from benchmarks.procedures import start_idle_worker
from benchmarks.scenario import Figure, Target, scenario
from benchmarks.systems import LEVERET, LEVERET_SQLITE
from benchmarks.trial import family, largest_mb

ISOLATION = """
import leveret.testing, time
tasks = leveret.TaskQueue()
noop = tasks.task(lambda: None)
for _ in range(20):
    began = time.perf_counter()
    with leveret.testing.isolated(tasks) as queue:
        noop()
        queue.drain()
    print(time.perf_counter() - began)
"""


def idle_percent(trial, seconds):
    processes = family(start_idle_worker(trial))

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


def memory_by_round(trial, count, rounds):
    worker, sizes = start_idle_worker(trial), []
    for _ in range(rounds):
        trial.clear_stamps(range(count))
        trial.producer.send("bulk", range(count))
        trial.wait_for_drain(range(count))
        sizes.append(largest_mb(worker))
    return sizes


@scenario(
    Target("Idle on PostgreSQL", at_most=2),
    Target("Idle on SQLite", at_most=2),
    Target("Largest process after a million tasks", at_most=80),
    Target("Largest process after a million tasks", at_most=1.1, times="After 100,000"),
    runs=1,
)
def footprint(bench):
    """A worker's processor time and memory."""
    for label, system in [("PostgreSQL", LEVERET), ("SQLite", LEVERET_SQLITE)]:
        percent = bench.measure(system, idle_percent, bench.size(15, 1))
        yield Figure(f"Idle on {label}", percent, "% of a core")
    sizes = bench.measure(LEVERET, memory_by_round, bench.size(100_000), 10)
    yield Figure("After 100,000", sizes[0], "MB")
    yield Figure("Largest process after a million tasks", sizes[-1], "MB")


def printed_ms(*programs):
    runs = [subprocess.check_output([sys.executable, "-c", each]) for each in programs]
    return 1000 * statistics.median(float(line) for run in runs for line in run.split())


@scenario(
    Target("import leveret", at_most=1.5, times="from pydantic import TypeAdapter"),
    Target("The test fixture, with one task", at_most=50),
)
def start_up(bench):
    """Importing, and the test fixture."""
    for statement in ("import leveret", "from pydantic import TypeAdapter"):
        timed = f"from time import perf_counter as t; began = t(); {statement}; print(t() - began)"
        yield Figure(statement, printed_ms(*[timed] * 7), "ms")
    yield Figure("The test fixture, with one task", printed_ms(ISOLATION), "ms")
