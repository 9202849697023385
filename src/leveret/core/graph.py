"""The one mechanism under chains, groups, chords, error handlers and dependencies.

A child counts its open edges and waits until there are none. When a parent ends, each of its
edges closes with that ending and a copy of what the child needs, so pruning the parent loses
nothing. Requeueing the parent opens the edges that it broke.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from leveret.core.records import COMPLETED, EXPIRED, FAILED

VALUE: Final = "value"  # the parent must complete, and the child gets its result
ORDER: Final = "order"  # the parent must complete
ERROR: Final = "error"  # the child is a handler, which runs if the parent fails
AFTER: Final = "after"  # the parent must end, in any way
EDGE_KINDS: Final = (VALUE, ORDER, ERROR, AFTER)

NOT_NEEDED = "Not needed: no step failed."


class Edge(NamedTuple):
    parent_id: str
    child_id: str
    kind: str
    position: int = 0  # of the parent's value among the child's inputs


class ClosedEdge(NamedTuple):
    parent_id: str
    child_id: str
    kind: str
    ending: str
    parent_name: str


class Input(NamedTuple):
    """What a closed edge keeps for its child."""

    parent_id: str
    parent_name: str
    kind: str
    ending: str
    value: str | None  # the result, on a VALUE edge
    error: str | None  # this and `failures` on an ERROR edge whose parent did not complete
    failures: str | None


@dataclass
class Advance:
    """What some closed edges mean for the children that still wait."""

    closed: dict[str, int] = field(default_factory=dict)  # child: how far its count falls
    triggered: set[str] = field(default_factory=set)  # handlers that run now
    skipped: dict[str, str] = field(default_factory=dict)  # child: why it ends cancelled
    handlers: set[str] = field(default_factory=set)  # skipped as NOT_NEEDED at a count of 0


def breaks(kind: str, ending: str | None) -> bool:
    """Whether a child can never run, as long as its parent has this ending."""
    return kind in (VALUE, ORDER) and ending not in (None, COMPLETED)


def triggers(kind: str, ending: str | None) -> bool:
    return kind == ERROR and ending in (FAILED, EXPIRED)


def advance(edges: Iterable[ClosedEdge], causes: dict[str, str]) -> Advance:
    """`causes` says why a parent was itself skipped, so that the first step to stop is named."""
    step = Advance()
    for parent_id, child_id, kind, ending, parent_name in edges:
        step.closed[child_id] = step.closed.get(child_id, 0) + 1
        if kind == ERROR:
            step.handlers.add(child_id)
        if ending == COMPLETED:
            continue
        if triggers(kind, ending):
            step.triggered.add(child_id)
        elif breaks(kind, ending):
            cause = f"Not run: the step {parent_name} ({parent_id}) ended {ending}."
            step.skipped.setdefault(child_id, causes.get(parent_id, cause))
    return step


def waiting_after_requeue(edges: Iterable[tuple[str, str | None]]) -> int | None:
    """A requeued task's count, from the kind and ending of its edges; None if it can't run."""
    edges = list(edges)
    if any(breaks(kind, ending) for kind, ending in edges):
        return None
    if any(triggers(kind, ending) for kind, ending in edges):
        return 0
    waiting = sum(ending is None for _, ending in edges)
    is_handler = any(kind == ERROR for kind, _ in edges)
    return None if is_handler and not waiting else waiting


def arrange(shape: Any, values: Iterator[Any]) -> Any:
    """The parents' values, nested as their groups were."""
    return [arrange(part, values) for part in shape] if isinstance(shape, list) else next(values)
