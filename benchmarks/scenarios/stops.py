"""How quickly a task stops, and its slot works again."""

from dataclasses import replace
from statistics import median

from benchmarks.scenario import Figure, Target, scenario
from benchmarks.systems import LEVERET, producer

STOPS = replace(
    LEVERET,
    producer=producer("apps.stops"),
    worker="-m leveret worker benchmarks.apps.stops:tasks --concurrency 1 --preload",
)


def stop_ms(trial, verb, count, import_seconds):
    trial.producer.send("each", range(4 * count, 4 * count + 1))
    trial.env["BENCH_IMPORT_SECONDS"] = str(import_seconds)
    trial.start_worker()
    trial.producer.send(verb, range(4 * count))
    stamps = trial.wait_for_stamps(range(4 * count))
    return [
        1000 * median(stamps[n + 1] - stamps[n] for n in range(k, 4 * count, 4)) for k in (1, 2)
    ]


@scenario(
    Target("From a cancel to the finally of a coroutine", at_most=100),
    Target("From a cancel to the finally of a def", at_most=100),
    Target("From the finally of a def to the next task", at_most=200),
    runs=1,
)
def stops(bench):
    """Stopping a task, with --preload and an import of 10 s."""
    for kind in ("coroutine", "def"):
        sizes = bench.size(30), bench.size(10, quick=0.1)
        to_finally, to_next = bench.measure(STOPS, stop_ms, f"cancel_{kind}s", *sizes)
        yield Figure(f"From a cancel to the finally of a {kind}", to_finally, "ms")
        yield Figure(f"From the finally of a {kind} to the next task", to_next, "ms")
