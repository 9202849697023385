"""Schedules and batches."""

import time
from dataclasses import replace

import psutil

from benchmarks.procedures import drain_rate, enqueue_rate, start_idle_worker
from benchmarks.scenario import RATE, Figure, Target, scenario
from benchmarks.systems import LEVERET, producer

APP = replace(
    LEVERET,
    producer=producer("apps.recurring"),
    worker="-m leveret worker benchmarks.apps.recurring:tasks --queues default",
)


@scenario(
    Target("No-op items in batches of 100", at_least=1, times="Plain tasks"),
    Target("Calls of 20 ms in batches of 32", at_least=0.85, times="Their ideal"),
)
def batches(bench):
    """Batch tasks."""
    for label, verb, count in [
        ("Plain tasks", "bulk", 60_000),
        ("No-op items in batches of 100", "as_items", 60_000),
        ("Calls of 20 ms in batches of 32", "for_the_model", 19_200),
    ]:
        yield Figure(label, bench.measure(APP, drain_rate, bench.size(count), verb), RATE)
    yield Figure("Their ideal", 4 * 32 / 0.02, RATE)


def fill_timetable(trial, count):
    """With copies of one schedule."""
    trial.producer.send("one_schedule", range(1))
    trial.connection.execute(
        "INSERT INTO leveret_timetable SELECT n::text, source, task_name, rule, call, version, "
        "paused, watermark, next_at, wake_at, NULL, NULL, NULL, NULL, NULL, false "
        "FROM leveret_timetable, generate_series(1, %s) AS n",
        [count - 1],
    )


def with_schedules(trial, count, idle_seconds):
    """Returns an idle worker's share of a core and size, and the rate of ticks."""
    fill_timetable(trial, count)
    trial.settle_database()
    worker = psutil.Process(start_idle_worker(trial).pid)
    before = sum(worker.cpu_times()[:2])
    time.sleep(idle_seconds)
    share = 100 * (sum(worker.cpu_times()[:2]) - before) / idle_seconds
    megabytes = worker.memory_info().rss / 1e6
    trial.connection.execute("UPDATE leveret_timetable SET watermark = 1.7e9, wake_at = 1.7e9")
    trial.wait(lambda: trial.value("SELECT count(*) FROM leveret_live") == count, "ticks", 0.5)
    seconds = trial.value("SELECT max(created_at) - min(created_at) FROM leveret_live")
    return share, megabytes, count / max(seconds, 0.001)


@scenario(
    Target("Idle, with 100,000", at_most=1.2, times="Idle, with 10"),
    Target("Its size, with 100,000", at_most=1.2, times="Its size, with 10"),
    Target("100,000 due at once", at_least=0.25, times="Bulk enqueue"),
    runs=1,
    long=True,
)
def schedules(bench):
    """Many schedules."""
    for count in (10, 100_000):
        sizes = min(count, bench.size(count)), bench.size(20, quick=1)
        share, megabytes, rate = bench.measure(APP, with_schedules, *sizes)
        yield Figure(f"Idle, with {count:,}", share, "% of a core")
        yield Figure(f"Its size, with {count:,}", megabytes, "MB")
    yield Figure("100,000 due at once", rate, RATE)
    yield Figure("Bulk enqueue", bench.measure(APP, enqueue_rate, bench.size(30_000), "bulk"), RATE)
