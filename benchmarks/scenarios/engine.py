"""Leveret beside its peers at the basics."""

from benchmarks.procedures import drain_rate, enqueue_rate, pickup_ms
from benchmarks.scenario import RATE, Target, compare, scenario
from benchmarks.systems import (
    CELERY,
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
    PGQUEUER,
    PROCRASTINATE,
)

FASTEST = [LEVERET, GRAPHILE, PGQUEUER]


def drains(bench, *systems):
    return compare(bench, RATE, drain_rate, [(system, system.tasks) for system in systems])


@scenario(
    Target(LEVERET.name, at_least=1.5, times=GRAPHILE.name),
    Target(LEVERET.name, at_least=2, times=PGQUEUER.name),
    Target(LEVERET.name, at_least=0.8, times=FLOOR.name),
)
def drain(bench):
    """Draining no-op tasks, on PostgreSQL unless said."""
    yield from drains(bench, *FASTEST, FLOOR, HUEY, PROCRASTINATE, LAPINQ_INLINE, LAPINQ)
    yield from drains(bench, HUEY_REDIS, DRAMATIQ, CELERY)


@scenario(
    Target(LEVERET.name, at_least=1, times=GRAPHILE.name),
    Target(LEVERET.name, at_least=1, times=PGQUEUER.name),
)
def bulk_enqueue(bench):
    """Enqueueing in batches of 1,000."""
    counts = [(system, system.tasks // 2) for system in FASTEST] + [(PROCRASTINATE, 1000)]
    return compare(bench, RATE, enqueue_rate, counts, "bulk")


@scenario(Target(LEVERET.name, at_least=1, times=GRAPHILE.name))
def single_enqueue(bench):
    """Enqueueing one task at a time."""
    counts = [(system, 2000) for system in FASTEST] + [(HUEY, 1000), (PROCRASTINATE, 500)]
    return compare(bench, RATE, enqueue_rate, counts, "each")


@scenario(
    Target(LEVERET.name, at_most=1, times=GRAPHILE.name),
    Target(LEVERET.name, at_most=1, times=PGQUEUER.name),
)
def pickup(bench):
    """From enqueue to start on an idle worker."""
    counts = [(system, 100) for system in FASTEST]
    counts += [(HUEY, 40), (PROCRASTINATE, 40), (LAPINQ_INLINE, 15)]
    return compare(bench, "ms", pickup_ms, counts)


@scenario(Target(LEVERET.name, at_least=4, times=HUEY.name))
def sqlite_drain(bench):
    """Draining no-op tasks on SQLite."""
    return drains(bench, LEVERET_SQLITE, HUEY_SQLITE)


@scenario(Target(LEVERET.name, at_most=1, times=HUEY.name))
def sqlite_pickup(bench):
    """From enqueue to start on an idle worker, on SQLite."""
    return compare(bench, "ms", pickup_ms, [(LEVERET_SQLITE, 60), (HUEY_SQLITE, 60)])
