"""A scenario is a function that yields figures, and the targets that they are held to."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

RATE = "tasks/s"


class Figure(NamedTuple):
    label: str
    value: float
    unit: str


class Target(NamedTuple):
    """A bound on a figure or, with `times`, on its ratio to that other figure."""

    label: str
    at_least: float | None = None
    at_most: float | None = None
    times: str | None = None


class Scenario(NamedTuple):
    name: str
    title: str
    run: Callable[..., Iterator[Figure]]
    targets: tuple[Target, ...]
    runs: int
    long: bool  # runs only when asked for


def scenario(*targets, runs=3, long=False):
    """Its name is the function's, and its title the docstring's first line."""

    def describe(run):
        name = run.__name__.replace("_", "-")
        return Scenario(name, run.__doc__.splitlines()[0].rstrip("."), run, targets, runs, long)

    return describe


def compare(bench, unit, procedure, counts, *arguments):
    """A figure for each (system, count), all from the same procedure."""
    for system, count in counts:
        with bench.surviving(system.name):
            value = bench.measure(system, procedure, bench.size(count), *arguments)
            yield Figure(system.name, value, unit)
