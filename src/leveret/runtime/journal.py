"""The steps of one run: which have a checkpoint, which are running, and which wait."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from leveret.core import kept_errors, outcomes
from leveret.core.errors import StepError, TaskFailed, TaskInterrupted
from leveret.core.extras import Durable, FailedStep
from leveret.core.records import FAILED
from leveret.core.steps import (
    ATOMIC,
    MOST_BYTES,
    MOST_STEPS,
    RUN,
    WAITING,
    Checkpoint,
    durable_of,
    standing,
)
from leveret.core.text import clip, storable
from leveret.runtime import branches
from leveret.runtime.branches import Branch
from leveret.runtime.interruption import Stop
from leveret.runtime.suspension import Suspension

if TYPE_CHECKING:
    from leveret.runtime.context import RunningTask


class Step(NamedTuple):
    name: str
    number: int
    kind: str
    position: int
    started_at: float
    begun: Checkpoint | None
    ended: Checkpoint | None


class _Uncaught(NamedTuple):
    step: Step
    error: Exception
    at: float
    place: branches.Failure


running_step: ContextVar[Step | None] = ContextVar("leveret_step", default=None)


class Journal:
    def __init__(self, task: RunningTask, stored: Sequence[Checkpoint] = ()) -> None:
        durable = durable_of(task._claim.extras) or {}
        kept = standing(stored, durable)
        self.task = task
        self.generation = len(durable.get("cuts", ()))
        self.root: Branch = task._coroutine if task._definition.is_async else task._thread
        self.suspension = Suspension(self.root)
        self.taken_events = {each.event_id for each in stored if each.event_id}
        self.mailbox_lock = threading.Lock()
        self.has_progressed = False
        self._lock = threading.Lock()
        self._kept = {(each.name, each.number, bool(each.is_end)): each for each in kept}
        self._count = len({each[:2] for each in self._kept})
        self._size = sum(map(_size_of, kept))
        self._position = kept[-1].position + 1 if kept else 0
        self._uses: Counter[str] = Counter()
        self._users: dict[str, Branch] = {}
        self._uncaught: list[_Uncaught] = []

    def identify(self, name: str, kind: str) -> Step:
        """At the call, so that the order in which branches then run does not matter."""
        self.raise_if_unwinding()
        if outer := running_step.get():
            raise StepError(f"The step {name!r} is inside the step {outer.name!r}. Move it out.")
        line = self.suspension.note_branch()
        with self._lock:
            user = self._users.get(name, self.root)
            if not (user == self.root or user in line or branches.has_ended(user)):
                raise StepError(
                    f"The step {name!r} is used from two concurrent branches, which a replay might "
                    "run in another order. Give each its own name."
                )
            self._users[name], number = line[-1], self._uses[name]
            self._uses[name] += 1
            begun, ended = (
                self._kept.get((name, number, False)),
                self._kept.get((name, number, True)),
            )
            if known := begun or ended:
                if known.kind != kind and {known.kind, kind} != {RUN, ATOMIC}:
                    raise StepError(
                        f"The step {name!r} was a {known.kind}. As a {kind}, rename it."
                    )
                return Step(name, number, kind, known.position, known.started_at, begun, ended)
            if self._count >= MOST_STEPS:
                raise StepError(f"The step {name!r} is past the limit of {MOST_STEPS:,} steps.")
            self._count, self._position = self._count + 1, self._position + 1
            return Step(name, number, kind, self._position - 1, self.task._engine.now(), None, None)

    def key_of(self, step: Step) -> str:
        return f"{self.task.id}:{self.generation}:{step.name}:{step.number}"

    def raise_if_unwinding(self) -> None:
        if stop := self.task._stop:
            stop.take()
            raise self._interruption(stop)
        self.suspension.raise_if_begun()

    def checkpoint(self, step: Step, status: str, value: str | None, **more: Any) -> Checkpoint:
        """A new one, which counts against the task's limit."""
        is_end, now = status != WAITING, self.task._engine.now()
        place = (self.task.id, self.generation, step.name, step.number, is_end, step.position)
        made = Checkpoint(
            *place, step.kind, status, value, None, step.started_at, now if is_end else None
        )
        self._size += _size_of(made)
        if self._size > MOST_BYTES:
            self._size -= _size_of(made)
            raise StepError(f"The step {step.name!r} takes the task past the limit of 64 MiB.")
        return made._replace(**more) if more else made

    def committed(self, is_accepted: bool) -> None:
        """A run whose checkpoint was refused goes no further."""
        task = self.task
        if not is_accepted:
            task._stop = task._stop or Stop("lost")
            self.raise_if_unwinding()
        if not self.has_progressed:
            self.has_progressed = True
            if task._host and (task._claim.attempts > 1 or task._claim.crashes):
                task._host.progressed(task._claim)
                task._claim = task._claim._replace(attempts=1, crashes=0)

    def failed(self, step: Step, error: Exception) -> None:
        self._uncaught.append(_Uncaught(step, error, self.task._engine.now(), branches.Failure()))

    def caught_failures(self) -> list[Checkpoint]:
        """Those that the task has gone on from, now that it begins another step."""
        if not self._uncaught:
            return []
        line = branches.lineage()
        with self._lock:
            caught = [each for each in self._uncaught if each.place.is_behind(line, self.root)]
            self._uncaught = [each for each in self._uncaught if each not in caught]
        return [self.as_failed(each.step, each.error)._replace(ended_at=each.at) for each in caught]

    def as_failed(self, step: Step, error: Exception) -> Checkpoint:
        return self.checkpoint(step, FAILED, kept_errors.dumps(error), error=_summary(error))

    def last_failure(self) -> Durable:
        """Of a run that has failed."""
        for step, error, at, _ in self._uncaught[:1]:
            culprit = error.task_id if isinstance(error, TaskFailed) else None
            failed = FailedStep(
                name=step.name,
                number=step.number,
                kind=step.kind,
                error=_summary(error),
                started_at=step.started_at,
                ended_at=at,
                culprit=culprit,
            )
            return {"failed": failed}
        return {}

    def _interruption(self, stop: Stop) -> BaseException:
        if branches.current_coroutine():
            import asyncio

            return asyncio.CancelledError()
        return TaskInterrupted(stop.reason)


def _summary(error: Exception) -> str:
    return storable(clip(outcomes.describe(error)[0], 2000))


def _size_of(checkpoint: Checkpoint) -> int:
    value = checkpoint.value or ""
    return len(value) if value.isascii() else len(value.encode())
