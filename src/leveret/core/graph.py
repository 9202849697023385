"""The one mechanism under chains, groups, chords, error handlers and dependencies.

A child waits until it has no open edge. When a parent ends, each of its edges closes with that
ending and a copy of what the child needs, so pruning the parent loses nothing. Requeueing the
parent opens the edges that it broke.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple

from leveret.core.records import COMPLETED, EXPIRED, FAILED

VALUE: Final = "value"  # the parent must complete, and the child gets its result
ORDER: Final = "order"  # the parent must complete
ERROR: Final = "error"  # the child is a handler, which runs if the parent fails
AFTER: Final = "after"  # the parent must end, in any way

# A longer value that several children take is stored once, and not on each edge.
LONGEST_COPIED_VALUE: Final = 2000

NOT_RUN = "Not run:"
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
    cause: str | None = None  # why the parent was itself skipped


class Input(NamedTuple):
    """What a closed edge keeps for its child."""

    parent_id: str
    parent_name: str
    kind: str
    ending: str
    value: str | None  # the result, on a VALUE edge
    error: str | None  # this and `failures` on an ERROR edge whose parent did not complete
    failures: str | None


class Parents(NamedTuple):
    """What a child's edges say. Those that closed without consequence may be left out."""

    open: int = 0
    closed: Sequence[ClosedEdge] = ()

    @property
    def waiting(self) -> int:
        """How many it still waits for. A handler runs at the first failure."""
        return 0 if self._has_trigger() else self.open

    def obstacle(self) -> str | None:
        """Why the child can't run, as things stand. It names the first step to have stopped."""
        if reasons := self.stopped_steps():
            return reasons[0]
        is_handler = any(edge.kind == ERROR for edge in self.closed)
        return NOT_NEEDED if is_handler and not self.open and not self._has_trigger() else None

    def stopped_steps(self) -> list[str]:
        """A sentence for each parent that keeps the child from running."""
        return [
            edge.cause
            or f"{NOT_RUN} the step {edge.parent_name} ({edge.parent_id}) ended {edge.ending}."
            for edge in sorted(self.closed, key=lambda each: each.parent_id)
            if breaks(edge.kind, edge.ending)
        ]

    def _has_trigger(self) -> bool:
        return any(triggers(edge.kind, edge.ending) for edge in self.closed)


def breaks(kind: str, ending: str | None) -> bool:
    """Whether a child can never run, as long as its parent has this ending."""
    return kind in (VALUE, ORDER) and ending not in (None, COMPLETED)


def triggers(kind: str, ending: str | None) -> bool:
    return kind == ERROR and ending in (FAILED, EXPIRED)


def gives_input(kind: str, ending: str | None) -> bool:
    return kind == VALUE or triggers(kind, ending)


def arrange(shape: Any, values: Iterator[Any]) -> Any:
    """The parents' values, nested as their groups were."""
    return [arrange(part, values) for part in shape] if isinstance(shape, list) else next(values)


def leaves_of(tree: Any) -> list[str]:
    """The ids in nested lists of them, in order."""
    return [each for part in tree for each in leaves_of(part)] if isinstance(tree, list) else [tree]


def shape_of(tree: Any) -> Any:
    return [shape_of(each) for each in tree] if isinstance(tree, list) else 0
