"""Today's code beside the first release."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.procedures import drain_rate, enqueue_rate, pickup_ms
from benchmarks.scenario import RATE, Figure, scenario
from benchmarks.systems import LEVERET
from tests.support import releases


@scenario(runs=5, long=True)
def versus_first_release(bench):
    """Today's code and Leveret 1.0, in turn, on PostgreSQL."""
    with tempfile.TemporaryDirectory() as folder:
        env = releases.install(releases.FIRST_RELEASE, Path(folder))
        systems = [LEVERET, replace(LEVERET, name="Leveret 1.0", env={**LEVERET.env, **env})]
        for what, unit, procedure, count, *verb in [
            ("Drain", RATE, drain_rate, LEVERET.tasks),
            ("Bulk enqueue", RATE, enqueue_rate, 30_000, "bulk"),
            ("Single enqueue", RATE, enqueue_rate, 2000, "each"),
            ("Pickup", "ms", pickup_ms, 100),
        ]:
            now, then = (bench.measure(s, procedure, bench.size(count), *verb) for s in systems)
            yield Figure(f"{what}, today", now, unit)
            yield Figure(f"{what}, as a ratio to 1.0", now / then, "times")
