"""Whether the drain rate holds when the database is large, busy or held back."""

import time

import psycopg

from benchmarks.apps.features import NAP
from benchmarks.procedures import drain_rate, fill_history, start_idle_worker
from benchmarks.scenario import RATE, Figure, Target, scenario
from benchmarks.systems import LEVERET_FEATURES as FEATURES
from benchmarks.trial import largest_mb

PLAIN = "60,000 tasks"
IN_FLIGHT = 1000
YEAR = 365 * 86400


@scenario(Target("1,000 slots", at_least=0.85, times="The ideal"))
def in_flight(bench):
    """Async tasks that each wait 100 ms."""
    flags = f"--concurrency {IN_FLIGHT}"
    yield Figure(
        "1,000 slots",
        bench.measure(FEATURES, drain_rate, bench.size(60_000), "napping", flags),
        RATE,
    )
    yield Figure("The ideal", IN_FLIGHT / NAP, RATE)


def after_history(trial, count, rows, age=0):
    trial.producer.send("each", range(1))
    fill_history(trial, rows, age)
    return drain_rate(trial, count)


def beside_scheduled(trial, count, rows):
    trial.producer.send("for_tomorrow", range(rows))
    running = "SELECT 1 FROM leveret_live WHERE stage = 'running'"
    return drain_rate(trial, count, unfinished=running)


def under_a_snapshot(trial, count):
    trial.producer.send("each", range(1))
    with psycopg.connect(trial.url) as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        return drain_rate(trial, count)


@scenario(
    Target("600,000 tasks", at_least=0.8, times=PLAIN),
    Target("With 5 million in history", at_least=0.8, times=PLAIN),
    Target("With a million due tomorrow", at_least=0.8, times=PLAIN),
    Target("100,000 under a held snapshot", at_least=0.5, times=PLAIN),
    long=True,
)
def scale(bench):
    """Draining from a large database."""
    count, million = bench.size(60_000), bench.size(1_000_000)
    for label, procedure, *sizes in [
        (PLAIN, drain_rate, count),
        ("600,000 tasks", drain_rate, 10 * count),
        ("With 5 million in history", after_history, count, 5 * million),
        ("With a million due tomorrow", beside_scheduled, count, million),
        ("While a million are pruned", after_history, count, million, YEAR),
        ("100,000 under a held snapshot", under_a_snapshot, million // 10),
    ]:
        yield Figure(label, bench.measure(FEATURES, procedure, *sizes), RATE)


def from_a_hundred(trial, count, notifies):
    trial.env["LEVERET_POOL_SIZE"] = "25"
    if not notifies:
        # A function of the same name, earlier on the search path, that does nothing.
        trial.connection.execute(
            "CREATE FUNCTION pg_notify(text, text) RETURNS void LANGUAGE sql AS 'SELECT';"
            f"ALTER DATABASE {trial.connection.info.dbname} SET search_path = public, pg_catalog"
        )
    start_idle_worker(trial)
    producers = [trial.start_producer() for _ in range(4)]
    for n, producer in enumerate(producers):
        producer.order("from_threads", range(n * count // 4, (n + 1) * count // 4))
    times = [float(moment) for producer in producers for moment in producer.answer()]
    trial.wait_for_stamps(range(count))
    return count / (max(times) - min(times))


@scenario(Target("With notifications", at_least=0.85, times="Without"))
def producers(bench):
    """Single enqueues from 100 connections, while a worker drains."""
    for label, notifies in [("With notifications", True), ("Without", False)]:
        yield Figure(
            label, bench.measure(FEATURES, from_a_hundred, bench.size(12_000), notifies), RATE
        )


@scenario(
    Target("Last fifth", at_least=0.9, times="First fifth"),
    Target("Largest process, at the end", at_most=1.1, times="Largest process, first fifth"),
    runs=1,
    long=True,
)
def steady(bench):
    """Ten minutes of enqueueing and draining as fast as they go."""
    count = bench.size(20_000)
    with bench.trial(FEATURES) as trial:
        worker, fifths, largest_table = start_idle_worker(trial), [], 0
        for _ in range(5):
            began, done = time.monotonic(), 0
            while time.monotonic() - began < bench.size(120, 1):
                trial.clear_stamps(range(count))
                trial.producer.send("bulk", range(count))
                trial.wait_for_stamps(range(count))
                done += count
                size = trial.value("SELECT pg_total_relation_size('leveret_live')")
                largest_table = max(largest_table, size / 1e6)
            fifths.append((done / (time.monotonic() - began), largest_mb(worker), largest_table))
    yield Figure("First fifth", fifths[0][0], RATE)
    yield Figure("Last fifth", fifths[-1][0], RATE)
    yield Figure("Largest process, first fifth", fifths[0][1], "MB")
    yield Figure("Largest process, at the end", fifths[-1][1], "MB")
    yield Figure("Live table and indexes, most in the first fifth", fifths[0][2], "MB")
    yield Figure("Live table and indexes, most overall", largest_table, "MB")
