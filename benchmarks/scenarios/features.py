"""What workflows and limits cost."""

import statistics
from itertools import pairwise

from benchmarks.procedures import drain_rate, drain_seconds, pickup_ms, start_idle_worker
from benchmarks.scenario import RATE, Figure, Target, scenario
from benchmarks.systems import LEVERET_FEATURES as FEATURES
from benchmarks.trial import largest_mb


def chord_cost(trial, count):
    trial.producer.send("as_chord", range(count))
    trial.settle_database()
    worker = trial.start_worker()
    return trial.wait_for_drain(range(count)), largest_mb(worker)


def step_ms(trial, count):
    start_idle_worker(trial)
    trial.producer.send("as_chain", steps := range(1, count + 1))
    return 1000 * statistics.median(b - a for a, b in pairwise(trial.wait_for_stamps(steps)))


@scenario(
    Target("Chord of 10,000", at_most=3, times="10,000 plain tasks"),
    Target("Chord of 100,000", at_most=12, times="Chord of 10,000"),
    Target("A step of a chain of 5,000", at_most=2, times="Idle pickup"),
)
def workflows(bench):
    """Workflows."""
    yield Figure(
        "10,000 plain tasks", bench.measure(FEATURES, drain_seconds, bench.size(10_000)), "s"
    )
    for count in (10_000, 100_000):
        seconds, megabytes = bench.measure(FEATURES, chord_cost, bench.size(count))
        yield Figure(f"Chord of {count:,}", seconds, "s")
        yield Figure(f"Its largest process, for {count:,}", megabytes, "MB")
    yield Figure("Idle pickup", bench.measure(FEATURES, pickup_ms, bench.size(100)), "ms")
    step = bench.measure(FEATURES, step_ms, bench.size(5000))
    yield Figure("A step of a chain of 5,000", step, "ms")


def beside_a_blocked_key(trial, count, blocked):
    trial.producer.send("behind_one_key", range(blocked))
    trial.producer.send("bulk", tasks := range(1, count + 1))
    trial.settle_database()
    trial.start_worker("--concurrency 5")  # one more slot, for the task that holds the key
    ours = "SELECT 1 FROM leveret_live WHERE stage = 'running' AND concurrency_key IS NULL"
    return count / trial.wait_for_drain(tasks, ours)


def delivered_rate(trial, count):
    trial.producer.send("rate_limited", range(count))
    trial.start_worker()
    starts = sorted(trial.wait_for_stamps(range(count)))
    return (count - 100) / (starts[-1] - starts[99])  # The first hundred need no wait.


@scenario(
    Target("Beside 100,000 blocked on one key", at_least=0.8, times="Plain"),
    Target("Limited, over 1,000 keys", at_least=1 / 8, times="Plain"),
    Target("Under a limit of 100/s", at_least=90),
)
def limits(bench):
    """Draining under limits."""
    count = bench.size(60_000)
    yield Figure("Plain", bench.measure(FEATURES, drain_rate, count), RATE)
    beside = bench.measure(FEATURES, beside_a_blocked_key, count, bench.size(100_000))
    yield Figure("Beside 100,000 blocked on one key", beside, RATE)
    spread = bench.measure(FEATURES, drain_rate, count // 3, "over_many_keys")
    yield Figure("Limited, over 1,000 keys", spread, RATE)
    limited = bench.measure(FEATURES, delivered_rate, bench.size(700, 200))
    yield Figure("Under a limit of 100/s", limited, RATE)
