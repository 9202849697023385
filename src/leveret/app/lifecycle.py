"""The part of `TaskQueue` around a task's life: hooks, signals, revocation and locks."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from leveret.app.locks import TaskLock
from leveret.core.errors import InvalidType, InvalidValue
from leveret.core.text import to_id
from leveret.core.times import Moment
from leveret.runtime import revocation
from leveret.runtime.definition import Definition
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import Hook, Named, to_signal

F = TypeVar("F", bound=Callable[..., Any])


class Lifecycle:
    """Hooks and receivers may be `def` or `async def`. One that raises is logged."""

    _engine: Engine

    def propagate(self, *variables: ContextVar[Any]) -> None:
        """Set these, while a task runs, to the values that they had at its enqueue."""
        known = self._engine.hooks.propagated
        for variable in variables:
            if not isinstance(variable, ContextVar):
                raise InvalidType(f"propagate takes a ContextVar, not {variable!r}.")
            if known.setdefault(variable.name, variable) is not variable:
                raise InvalidValue(f"Two propagated variables are named {variable.name!r}.")

    def pre_enqueue(self, name: str | None = None) -> Callable[[F], F]:
        """Call `(task)` in the caller, for each new task. If it raises, nothing is stored."""
        return _adder(self._engine.hooks.pre_enqueue, name)

    def around_execute(self, name: str | None = None) -> Callable[[F], F]:
        """Wrap each run and its hooks in a generator `(task)` with one `yield`."""
        return _adder(self._engine.hooks.around_execute, name, _check_generator)

    def on_failure(self, name: str | None = None) -> Callable[[F], F]:
        """Call `(task, failure)` when a task ends `failed`, whatever the cause."""
        return _adder(self._engine.hooks.on_failure, name)

    def pre_execute(self, name: str | None = None) -> Callable[[F], F]:
        """Call `(task)` before each run. Raising `CancelExecution` ends the task unrun."""
        return _adder(self._engine.hooks.pre_execute, name)

    def post_execute(self, name: str | None = None) -> Callable[[F], F]:
        """Call `(task, task_value, exception)` after each run."""
        return _adder(self._engine.hooks.post_execute, name)

    def on_startup(self, name: str | None = None, *, required: bool = False) -> Callable[[F], F]:
        """Call `()` once in each process that runs tasks, before its first.

        If one that is `required` raises, it is tried again, and until then no task starts.
        """
        hooks = self._engine.hooks
        add = _adder(hooks.startup, name)
        if not required:
            return add

        def require(hook: F) -> F:
            hooks.required.add(add(hook))
            return hook

        return require

    def on_shutdown(self, name: str | None = None) -> Callable[[F], F]:
        """Call `()` once in each such process, when it exits of its own accord."""
        return _adder(self._engine.hooks.shutdown, name)

    def unregister_pre_enqueue(self, name: str | Hook) -> bool:
        return self._engine.hooks.pre_enqueue.remove(name)

    def unregister_around_execute(self, name: str | Hook) -> bool:
        return self._engine.hooks.around_execute.remove(name)

    def unregister_on_failure(self, name: str | Hook) -> bool:
        return self._engine.hooks.on_failure.remove(name)

    def unregister_pre_execute(self, name: str | Hook) -> bool:
        return self._engine.hooks.pre_execute.remove(name)

    def unregister_post_execute(self, name: str | Hook) -> bool:
        return self._engine.hooks.post_execute.remove(name)

    def unregister_on_startup(self, name: str | Hook) -> bool:
        return self._engine.hooks.startup.remove(name)

    def unregister_on_shutdown(self, name: str | Hook) -> bool:
        return self._engine.hooks.shutdown.remove(name)

    def signal(self, *signals: str) -> Callable[[F], F]:
        """Call `(signal, task)` on these signals, or on all. The error one adds `exception`."""
        names = [to_signal(each) for each in signals]

        def connect(receiver: F) -> F:
            self._engine.hooks.connect(receiver, names)
            return receiver

        return connect

    def disconnect_signal(self, receiver: Hook, *signals: str) -> None:
        self._engine.hooks.disconnect(receiver, [to_signal(each) for each in signals])

    def revoke_all(
        self, task_class: object, revoke_until: Moment | None = None, revoke_once: bool = False
    ) -> None:
        """End this function's tasks unrun as they come up: all, until a time, or just the next."""
        revocation.revoke(self._engine, _definition_of(task_class), revoke_until, revoke_once)

    def restore_all(self, task_class: object) -> bool:
        return revocation.restore(self._engine, _definition_of(task_class))

    def revoke_by_id(
        self, id: object, revoke_until: Moment | None = None, revoke_once: bool = False
    ) -> None:
        revocation.revoke(self._engine, to_id(id), revoke_until, revoke_once)

    def restore_by_id(self, id: object) -> bool:
        return revocation.restore(self._engine, to_id(id))

    def is_revoked(self, task: object, timestamp: Moment | None = None, peek: bool = True) -> bool:
        """For a task function, a result or an id. Without `peek`, a `revoke_once` is used up."""
        is_function = isinstance(task, type) or hasattr(task, "task_class")
        subject = _definition_of(task) if is_function else to_id(task)
        return revocation.is_revoked(self._engine, subject, timestamp, peek)

    def lock_task(self, name: str) -> TaskLock:
        """A decorator or context manager that raises `TaskLockedException` if the lock is held."""
        return TaskLock(self._engine, name)


def _check_generator(hook: Hook) -> None:
    if not (inspect.isgeneratorfunction(hook) or inspect.isasyncgenfunction(hook)):
        raise InvalidType(
            f"{getattr(hook, '__name__', hook)} must be a generator with one yield, where the task "
            "runs. It needs no @contextmanager."
        )


def _adder(hooks: Named, name: Any, check: Callable[[Hook], object] = callable) -> Callable[[F], F]:
    def add(hook: F) -> F:
        check(hook)
        hooks.add(hook, None if hook is name else name)
        return hook

    # Without its brackets, the decorator is given the hook itself.
    return add(name) if callable(name) else add


def _definition_of(task: object) -> Definition:
    definition = getattr(task, "_definition", None)
    if not isinstance(definition, Definition):
        raise InvalidType(f"{task!r} is not a task. Give the function that @tasks.task decorates.")
    return definition
