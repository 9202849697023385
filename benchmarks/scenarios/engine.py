"""Leveret beside its peers at the basics."""

from dataclasses import replace

from benchmarks.procedures import drain_rate, enqueue_rate, paced_pickup_ms, pickup_ms
from benchmarks.scenario import RATE, Target, compare, scenario
from benchmarks.systems import (
    ABSURD,
    CELERY,
    DBOS,
    DRAMATIQ,
    FLOOR,
    GRAPHILE,
    HUEY,
    HUEY_REDIS,
    HUEY_SQLITE,
    LAPINQ,
    LAPINQ_INLINE,
    LEVERET,
    LEVERET_SQLITE,
    OBAN,
    PGQUEUER,
    PROCRASTINATE,
)

FASTEST = [LEVERET, GRAPHILE, PGQUEUER]
FIRST_FLOOR = "The floor of 1.0"


def drains(bench, *systems):
    return compare(bench, RATE, drain_rate, [(system, system.tasks) for system in systems])


@scenario(
    Target(LEVERET.name, at_least=2, times=GRAPHILE.name),
    Target(LEVERET.name, at_least=2, times=PGQUEUER.name),
    Target(LEVERET.name, at_least=0.9, times=FIRST_FLOOR),
    runs=6,
)
def drain(bench):
    """Draining no-op tasks, on PostgreSQL unless said."""
    folder, env = bench.first_release
    worker = str(folder / "benchmarks/apps/floor.py")
    first_floor = replace(FLOOR, name=FIRST_FLOOR, worker=worker, env=env)
    yield from drains(bench, *FASTEST, FLOOR, first_floor, OBAN, HUEY, ABSURD, DBOS, PROCRASTINATE)
    yield from drains(bench, LAPINQ_INLINE, LAPINQ, HUEY_REDIS, DRAMATIQ, CELERY)


@scenario()
def long_drain(bench):
    """Draining four times as many."""
    return compare(bench, RATE, drain_rate, [(system, 4 * system.tasks) for system in FASTEST])


@scenario(
    Target(LEVERET.name, at_least=1, times=GRAPHILE.name),
    Target(LEVERET.name, at_least=1, times=PGQUEUER.name),
)
def bulk_enqueue(bench):
    """Enqueueing in batches of 1,000."""
    counts = [(system, system.tasks // 2) for system in FASTEST]
    counts += [(OBAN, 4000), (PROCRASTINATE, 1000)]
    return compare(bench, RATE, enqueue_rate, counts, "bulk")


@scenario(*(Target(LEVERET.name, at_least=1, times=s.name) for s in (GRAPHILE, PGQUEUER, HUEY)))
def single_enqueue(bench):
    """Enqueueing one task at a time."""
    counts = [(system, 2000) for system in FASTEST]
    counts += [(HUEY, 1000), (OBAN, 500), (ABSURD, 500), (DBOS, 300), (PROCRASTINATE, 500)]
    return compare(bench, RATE, enqueue_rate, counts, "each")


@scenario(
    Target(LEVERET.name, at_most=0.9, times=GRAPHILE.name),
    Target(LEVERET.name, at_most=1, times=PGQUEUER.name),
)
def pickup(bench):
    """From enqueue to start on an idle worker."""
    counts = [(system, 100) for system in FASTEST]
    counts += [(HUEY, 40), (OBAN, 40), (PROCRASTINATE, 40), (LAPINQ_INLINE, 15)]
    return compare(bench, "ms", pickup_ms, counts)


@scenario(Target(LEVERET.name, at_most=0.9, times=GRAPHILE.name))
def paced_pickup(bench):
    """From enqueue to start, with a task every 30 ms."""
    return compare(bench, "ms", paced_pickup_ms, [(system, 150) for system in FASTEST])


@scenario(Target(LEVERET.name, at_least=1, times=HUEY.name))
def sqlite_enqueue(bench):
    """Enqueueing one task at a time, on SQLite."""
    counts = [(LEVERET_SQLITE, 3000), (HUEY_SQLITE, 3000)]
    return compare(bench, RATE, enqueue_rate, counts, "each")


@scenario(Target(LEVERET.name, at_least=4, times=HUEY.name))
def sqlite_drain(bench):
    """Draining no-op tasks on SQLite."""
    return drains(bench, LEVERET_SQLITE, HUEY_SQLITE)


@scenario(Target(LEVERET.name, at_most=1, times=HUEY.name))
def sqlite_pickup(bench):
    """From enqueue to start on an idle worker, on SQLite."""
    return compare(bench, "ms", pickup_ms, [(LEVERET_SQLITE, 60), (HUEY_SQLITE, 60)])
