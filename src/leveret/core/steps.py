"""What is stored of a task that uses steps: checkpoints, events, and a note in its extras."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from leveret.core.extras import Durable, add_extras, load_extras

RUN: Final = "run"
ATOMIC: Final = "atomic"
SLEEP: Final = "sleep"
RECEIVE: Final = "receive"
CALL: Final = "call"
START: Final = "start"

WAITING: Final = "waiting"  # a checkpoint's status, beside `completed` and `failed`

MOST_STEPS = 10_000
MOST_BYTES = 64 * 2**20
MOST_UNREAD = 1000


class Checkpoint(NamedTuple):
    """Only ever added. A step that waits has one for its beginning, and one for its end."""

    task_id: str
    generation: int  # how often the task had been made to forget steps
    name: str
    number: int  # how often its run had used this name before
    is_end: bool
    position: int  # of the step among the task's
    kind: str
    status: str
    value: str | None  # JSON: the result or the exception; at a beginning, what it waits for
    error: str | None
    started_at: float
    ended_at: float | None
    event_id: str | None = None  # the event that it took

    @property
    def key(self) -> tuple[str, int, str, int, bool]:
        return self.task_id, self.generation, self.name, self.number, bool(self.is_end)


class Event(NamedTuple):
    id: str
    task_id: str
    name: str
    key: str  # another of its task's with this key adds nothing
    value: str
    sent_at: float = 0.0  # the store sets it


class Mailbox(NamedTuple):
    """What a sender needs to know of a task."""

    has_ended: bool
    queue_name: str
    priority: int
    unread: int


def durable_of(extras: str | None) -> Durable | None:
    """None for a task that has never used a step."""
    return load_extras(extras).get("durable") if extras and '"durable":' in extras else None


def with_durable(extras: str | None, durable: Durable) -> str | None:
    return add_extras(extras, {"durable": durable})


def standing(checkpoints: Iterable[Checkpoint], durable: Durable) -> list[Checkpoint]:
    """Those that no requeue has had forgotten, in the order of their steps."""
    cuts = durable.get("cuts", [])
    kept = [c for c in checkpoints if all(c.position < cut for cut in cuts[c.generation :])]
    return sorted(kept, key=lambda each: (each.position, each.is_end))


def call_event(join_id: str) -> str:
    """The name of the event in which a `step.call` gets its value."""
    return f"leveret.call {join_id}"
