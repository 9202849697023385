"""What a task costs in the shapes that production has, beside a plain one."""

import time
from dataclasses import replace
from typing import NamedTuple

import psutil

from benchmarks.procedures import pickup_ms, seconds_of, start_idle_worker
from benchmarks.scenario import RATE, Figure, scenario
from benchmarks.systems import LEVERET, producer
from tests.support.proxy import Proxy

SHAPES = replace(
    LEVERET,
    producer=producer("apps.shapes"),
    worker="-m leveret worker benchmarks.apps.shapes:tasks",
)
_OURS = "SELECT 1 FROM leveret_live WHERE stage = 'running'"


class Cost(NamedTuple):
    rate: float
    microseconds: float  # these three are the database's, for each task
    buffers: float
    wal: float

    def figures(self, label, base=None):
        yield Figure(label, self.rate, RATE)
        if base:
            yield Figure(f"{label}: rate", self.rate / base.rate, "times plain")
            yield Figure(f"{label}: database time", self.microseconds / base.microseconds, "times")
        yield Figure(f"{label}: buffers", self.buffers, "a task")
        yield Figure(f"{label}: WAL", self.wal / 1000, "KB a task")


def totals(bench, trial):
    server = psutil.Process(bench.postgres.process.pid)
    seconds = seconds_of(server, *server.children())
    here = "FROM pg_stat_database WHERE datname = current_database()"
    buffers = trial.value(f"SELECT blks_hit + blks_read {here}")
    return 1e6 * seconds, buffers, float(trial.value("SELECT pg_current_wal_lsn() - '0/0'"))


def cost(bench, verb, count, *, before=None, workers=1, round_trip=0):
    count = bench.size(count, quick=min(count, 200))
    with bench.trial(SHAPES) as trial:
        if before:
            before(trial)
        trial.producer.send(verb, range(count))
        trial.producer.close()  # A session's counts reach the server's as it leaves.
        trial.settle_database()
        if round_trip:
            proxy = trial.enter_context(Proxy(bench.postgres, round_trip))
            trial.env["DATABASE_URL"] = proxy.url(trial.url)
        began = totals(bench, trial)
        started = [trial.start_worker() for _ in range(workers)]
        starts = trial.wait_for_stamps(range(count))
        if workers > 1 or round_trip:  # Only once all are up, and up to speed.
            starts = sorted(starts)[count // 2 :]
            rate = len(starts) / (starts[-1] - starts[0])
        else:
            rate = count / trial.wait_for_drain(range(count), _OURS)
        for worker in started:
            worker.stop()
        time.sleep(0.2)
        spent = (after - first for first, after in zip(began, totals(bench, trial), strict=True))
        return Cost(rate, *(each / count for each in spent))


def under_a_snapshot(bench):
    def hold(trial):
        numbers = range(500_000, 500_000 + bench.size(100_000))
        trial.producer.send("bulk", numbers)
        reader = trial.enter_context(type(trial.connection).connect(trial.url))
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        worker = trial.start_worker()
        trial.wait_for_drain(numbers)
        worker.stop()
        trial.processes.clear()

    return hold


@scenario(long=True)
def shapes(bench):
    """Drains of no-op tasks, as ratios to a plain one."""
    plain = cost(bench, "bulk", 40_000)
    yield from plain.figures("Plain")
    for label, verb in [
        ("Limited, over 1,000 keys", "over_many_keys"),
        ("Every task has a TTL", "with_a_ttl"),
        ("Revocations stand", "beside_a_revocation"),
        ("Fair, 1 key", "fair_1"),
        ("Fair, 100 keys", "fair_100"),
        ("Fair, 10,000 keys", "fair_10000"),
    ]:
        yield from cost(bench, verb, 40_000).figures(label, plain)
    seconds = {}
    for verb in ("bulk", "fair_1", "fair_100", "fair_10000"):
        with bench.trial(SHAPES) as trial:
            trial.producer.send(verb, range(1))
            seconds[verb] = trial.producer.time(verb, range(bench.size(30_000)))
        yield Figure(f"Bulk enqueue, {verb}", seconds["bulk"] / seconds[verb], "times plain")


@scenario(long=True, runs=1)
def crowds(bench):
    """Tasks of 5 ms among others, as ratios to the same tasks alone."""

    def others_ahead(trial):
        trial.producer.send("for_another_worker", range(bench.size(200_000)))

    alone = cost(bench, "short", 4000)
    yield from alone.figures("Alone")
    yield from cost(bench, "short", 4000, before=others_ahead).figures("Behind others'", alone)
    yield from cost(bench, "short_over_many_queues", 4000).figures("Over 1,000 queues", alone)
    held = under_a_snapshot(bench)
    yield from cost(bench, "short", 4000, before=held).figures("Under a snapshot", alone)
    limited = cost(bench, "over_many_keys", 20_000)
    behind = cost(bench, "over_many_keys", 20_000, before=held)
    yield from behind.figures("Limited, under a snapshot", limited)


@scenario(long=True, runs=1)
def distance(bench):
    """With a database that is 5 or 20 ms away."""
    for workers, count in [(1, 800), (8, 10_000)]:
        found = cost(bench, "serial_over_many_keys", count, workers=workers, round_trip=0.005)
        yield Figure(f"5 ms: tasks of 20 ms over 1,000 keys, {workers} workers", found.rate, RATE)
    for label, verb, count in [
        ("plain", "bulk", 30_000),
        ("steps that take a value", "steps", 30_000),
        ("one key with concurrency=1", "serial_on_one_key", 60),
    ]:
        yield Figure(f"20 ms: {label}", cost(bench, verb, count, round_trip=0.02).rate, RATE)


@scenario(long=True, runs=1)
def surges(bench):
    """How long a task waits while much else happens."""
    with bench.trial(SHAPES) as trial:
        numbers = range(1, bench.size(200_000))
        start_idle_worker(trial)
        _, due = trial.producer.send("flood", numbers)
        late = trial.wait_for_stamps(numbers[-1:])[0] - due
        yield Figure("An urgent task, after 200,000 that fell due", 1000 * late, "ms")
    with bench.trial(SHAPES) as trial:
        trial.producer.send("fair_1", range(1, bench.size(50_000)))
        trial.start_worker()
        trial.wait_for_stamps(range(1, bench.size(5000)))
        called, _ = trial.producer.send("late_tenant", range(1))
        yield Figure(
            "A tenant, behind 50,000", 1000 * (trial.wait_for_stamps(range(1))[0] - called), "ms"
        )
    for label, verb in [("300 KB to 1,000", "wide_fan_out"), ("500 to 500", "group_after_group")]:
        yield from cost(bench, verb, 1000).figures(f"Fan-out, {label}")
    for names in (500, 5000):
        system = replace(SHAPES, env={**SHAPES.env, "BENCH_NAMES": str(names)})
        yield Figure(f"Pickup, with {names} names", bench.measure(system, pickup_ms, 50), "ms")
    for waiters in (500, 5000):
        with bench.trial(SHAPES) as trial:
            start_idle_worker(trial)
            seconds = trial.producer.time("beside_waiters", range(waiters, waiters + 100))
            yield Figure(f"A lone aget, beside {waiters}", 10 * seconds, "ms")


@scenario(long=True)
def callers(bench):
    """Enqueues in callers' own transactions, from 16 connections, beside a worker."""
    rates = {}
    for label, env in [("As it is", {}), ("Without NOTIFY", {"BENCH_SILENT": "1"})]:
        with bench.trial(replace(SHAPES, env={**SHAPES.env, **env})) as trial:
            start_idle_worker(trial)
            count = bench.size(8000)
            rates[label] = count / trial.producer.time("in_own_transactions", range(count))
            yield Figure(label, rates[label], RATE)
    yield Figure("Ratio", rates["As it is"] / rates["Without NOTIFY"], "times")
