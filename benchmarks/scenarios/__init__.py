from benchmarks.scenario import Scenario
from benchmarks.scenarios import engine

SCENARIOS = {
    value.name: value
    for module in (engine,)
    for value in vars(module).values()
    if isinstance(value, Scenario)
}
