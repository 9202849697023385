"""Workflows as a program describes them. `workflow_plan` turns one into tasks and edges."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from leveret.core.errors import InvalidType, InvalidValue
from leveret.core.specs import NO_OPTIONS, TaskBuilder
from leveret.core.text import clip
from leveret.runtime.definition import Definition
from leveret.runtime.engine import Engine

R = TypeVar("R")


class BaseTask:
    """What a workflow needs of a `Task`: its definition, and the options of its calls."""

    def __init__(self, engine: Engine, definition: Definition) -> None:
        self._engine = engine
        self._definition = definition
        self._overrides = NO_OPTIONS
        self._depends_on: Sequence[str] = ()
        self._connection: Any = None

    @property
    def name(self) -> str:
        """The name that it is registered under."""
        return self._definition.name

    @cached_property
    def _builder(self) -> TaskBuilder:
        return TaskBuilder(self._definition.spec, self._overrides)


class Flow:
    """Something to run, the steps that follow it, and handlers for the failure of any of them."""

    def __init__(self) -> None:
        self._following: list[Flow] = []
        self._handlers: list[Flow] = []

    def then(self, step: BaseTask | Flow, /, *args: Any, **kwargs: Any) -> Self:
        """Add a step at the end. This changes the workflow, and returns it."""
        self._following.append(to_flow(step, args, kwargs))
        return self

    def error(self, handler: BaseTask | Flow, /, *args: Any, **kwargs: Any) -> Self:
        """Run `handler` once, with a `TaskFailed`, if any step fails for good."""
        self._handlers.append(to_flow(handler, args, kwargs))
        return self


class Signature(Flow, Generic[R]):
    """A task with arguments: `task.s(…)`."""

    def __init__(
        self, task: BaseTask, args: Sequence[Any], kwargs: Mapping[str, Any], takes_value: bool
    ) -> None:
        super().__init__()
        self._task = task
        self._args = args
        self._kwargs = kwargs
        self._takes_value = takes_value

    def __repr__(self) -> str:
        return f"<Signature of {self._task.name}>"


class chain(Flow):
    """Steps one after another, each given the value of the one before."""

    def __init__(self, *steps: BaseTask | Flow | Iterable[Flow]) -> None:
        super().__init__()
        self._following = _to_flows(steps)
        if not self._following:
            raise InvalidValue("A chain needs at least one step.")


class group(Flow):
    """Members side by side. A step after it gets the list of their values."""

    def __init__(self, *members: BaseTask | Flow | Iterable[Flow]) -> None:
        super().__init__()
        self._members = _to_flows(members)


class chord(Flow):
    """Members side by side, and then `callback` with the list of their values, in order."""

    def __init__(self, members: group | Iterable[Flow], callback: BaseTask | Flow) -> None:
        super().__init__()
        self._header = members if isinstance(members, group) else group(members)
        self._callback = to_flow(callback)


def to_flow(
    step: object, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
) -> Flow:
    if isinstance(step, Flow):
        if args or kwargs:
            raise InvalidType("Give arguments with a task, or in its .s(...), but not both.")
        return step
    if isinstance(step, type) and hasattr(step, "_definition"):  # a `task_class`
        step = step._definition.task
    if isinstance(step, BaseTask):
        return Signature(step, args, kwargs or {}, takes_value=True)
    raise InvalidType(
        "A step of a workflow is a task, task.s(...), a chain, a group or a chord, not "
        f"{clip(repr(step), 80)}. (Calling a task enqueues it; .s(...) describes the call.)"
    )


def _to_flows(given: Sequence[object]) -> list[Flow]:
    steps = given[0] if len(given) == 1 and isinstance(given[0], Iterable) else given
    return [step if isinstance(step, Flow) else to_flow(step) for step in steps]
