"""MongoDB, journaled on both sides."""

from benchmarks.procedures import drain_rate, pickup_ms
from benchmarks.scenario import RATE, Figure, Target, scenario
from benchmarks.systems import LEVERET_MONGODB, LEVERET_PULL, MONGO_QUEUE
from tests.support.proxy import Proxy

THEIRS = MONGO_QUEUE.name


def cycle_rate(trial, count, backlog):
    trial.producer.send("fill", range(backlog))
    trial.producer.send("cycle", range(3))
    seconds = trial.producer.time("cycle", range(count))
    trial.producer.send("check_size", range(backlog))
    return count / seconds


def distant_pickup_ms(trial, count, round_trip):
    """The producer stays near, so that only the worker's round trips count."""
    trial.producer = trial.start_producer()
    trial.env["DATABASE_URL"] = trial.enter_context(Proxy(trial.server, round_trip)).url(trial.url)
    return pickup_ms(trial, count)


@scenario(
    Target("Leveret, short queue", at_least=1, times=f"{THEIRS}, short queue"),
    Target("Leveret, 100,000 waiting", at_least=50, times=f"{THEIRS}, 100,000 waiting"),
    Target("leveret worker", at_least=15, times=f"{THEIRS}, short queue"),
)
def mongodb(bench):
    """A put, next, complete loop on MongoDB, and a worker's drain."""
    for label, backlog, theirs in [("short queue", 0, 600), ("100,000 waiting", 100_000, 10)]:
        for system, count in [(LEVERET_PULL, 600), (MONGO_QUEUE, theirs)]:
            rate = bench.measure(
                system, cycle_rate, bench.size(count), backlog and bench.size(backlog)
            )
            yield Figure(f"{system.name}, {label}", rate, RATE)
    drained = bench.measure(LEVERET_MONGODB, drain_rate, bench.size(LEVERET_MONGODB.tasks))
    yield Figure("leveret worker", drained, RATE)


@scenario()
def mongodb_pickup(bench):
    """From an enqueue to the task's first line on MongoDB."""
    near = bench.measure(LEVERET_MONGODB, pickup_ms, bench.size(100))
    yield Figure("On the same machine", near, "ms")
    far = bench.measure(LEVERET_MONGODB, distant_pickup_ms, bench.size(30), 0.02)
    yield Figure("With the worker 20 ms away", far, "ms")
