from benchmarks.scenario import Scenario
from benchmarks.scenarios import (
    engine,
    features,
    footprint,
    mongodb,
    recurring,
    releases,
    scale,
    server,
    shapes,
    steps,
    stops,
)

SCENARIOS = {
    value.name: value
    for module in (
        engine,
        footprint,
        features,
        server,
        mongodb,
        releases,
        scale,
        recurring,
        shapes,
        steps,
        stops,
    )
    for value in vars(module).values()
    if isinstance(value, Scenario)
}
