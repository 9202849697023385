"""A decorated function: calling it enqueues it."""

from __future__ import annotations

import copy
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypeVar, Unpack

from leveret.app.result import Result, ResultGroup
from leveret.app.workflow import BaseTask, Signature
from leveret.core.errors import InvalidType
from leveret.core.graph import ORDER, Edge
from leveret.core.options import OptionArguments, Options
from leveret.core.specs import check_may_have_parents
from leveret.core.text import to_id
from leveret.core.times import Moment
from leveret.runtime import revocation
from leveret.runtime.context import RunningTask
from leveret.runtime.definition import Definition
from leveret.runtime.engine import Engine
from leveret.runtime.enqueue import EnqueueRequest, asend, send
from leveret.runtime.interruption import interruptible

P = ParamSpec("P")
R = TypeVar("R")


class Task(BaseTask, Generic[P, R]):
    """What `@tasks.task` returns."""

    def __init__(self, engine: Engine, definition: Definition) -> None:
        update_wrapper(self, definition.function, updated=())
        super().__init__(engine, definition)

    def __repr__(self) -> str:
        return f"<Task {self.name}>"

    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            """In a class. Called as a method, its first argument would be taken for `self`."""
            if instance is None or self._definition.signature.names[:1] not in (["self"], ["cls"]):
                return self

            def refuse(*args, **kwargs):
                raise InvalidType(
                    f"{self.name} is a method, and its instance can't be stored. Make it a "
                    "function that takes an id, and looks the instance up."
                )

            return refuse

    @property
    def task_class(self) -> type[RunningTask]:
        """The class of what hooks get for this task. It is accepted wherever the task is."""
        return self._definition.task_class  # type: ignore[no-any-return]

    def queue(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:
        """Enqueue a call. The task is durable when this returns."""
        request = self._request([(args, kwargs)])
        return Result.of(self._engine, request.tasks[0].id, send(self._engine, request))

    __call__ = queue

    async def aqueue(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:
        request = self._request([(args, kwargs)])
        return Result.of(self._engine, request.tasks[0].id, await asend(self._engine, request))

    def map(self, items: Iterable[Any]) -> ResultGroup[R]:
        """Enqueue a call for each item, all or none. A tuple is spread over the parameters."""
        request = self._request(_spread(items, not self._definition.batching))
        return self._results(request, send(self._engine, request))

    async def amap(self, items: Iterable[Any]) -> ResultGroup[R]:
        request = self._request(_spread(items, not self._definition.batching))
        return self._results(request, await asend(self._engine, request))

    @interruptible
    def call_local(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The plain function."""
        return self._definition.function(*args, **kwargs)  # type: ignore[no-any-return]

    def options(
        self,
        *,
        depends_on: Iterable[object] | object = None,
        connection: Any = None,
        **options: Unpack[OptionArguments],
    ) -> Self:
        """The same task with these options for the calls made through it."""
        other = copy.copy(self)
        other.__dict__.pop("_builder", None)
        other._overrides = Options.parse(options).over(self._overrides)
        other._overrides.over(self._definition.options).check(self._definition.signature.names)
        if depends_on is not None:
            other._depends_on = list(dict.fromkeys(_ids_in(depends_on)))
        if other._depends_on:
            check_may_have_parents(other._builder.insert_options)
        if connection is not None:
            other._connection = connection
        return other

    def schedule(
        self,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        eta: Moment | None = None,
        **options: Unpack[OptionArguments],
    ) -> Result[R]:
        """huey's spelling of `options(scheduled_at=eta, delay=…)(*args, **kwargs)`."""
        if not isinstance(args, tuple | list):
            raise InvalidType(f"args must be a tuple of the task's arguments, not {args!r}.")
        if eta is not None:
            options["scheduled_at"] = eta
        return self.options(**options).queue(*args, **(kwargs or {}))

    def s(self, /, *args: Any, **kwargs: Any) -> Signature[R]:
        """A step of a workflow, which gets its parent's value after these arguments."""
        return Signature(self, args, kwargs, takes_value=True)

    def si(self, /, *args: P.args, **kwargs: P.kwargs) -> Signature[R]:
        """A step that takes nothing from its parent."""
        return Signature(self, args, kwargs, takes_value=False)

    def revoke(self, revoke_until: Moment | None = None, revoke_once: bool = False) -> None:
        """Revoke every task of this function."""
        revocation.revoke(self._engine, self._definition, revoke_until, revoke_once)

    def restore(self) -> bool:
        return revocation.restore(self._engine, self._definition)

    def is_revoked(self, timestamp: Moment | None = None, peek: bool = True) -> bool:
        return revocation.is_revoked(self._engine, self._definition, timestamp, peek)

    def _request(self, calls: Iterable[tuple[Sequence[Any], Mapping[str, Any]]]) -> EnqueueRequest:
        self._engine.registry.check_current(self._definition)
        make, dump = self._builder.task, self._definition.signature.dump
        tasks = [make(*dump(args, kwargs)) for args, kwargs in calls]
        parents = list(enumerate(self._depends_on))
        edges = [Edge(parent, task.id, ORDER, n) for n, parent in parents for task in tasks]
        return EnqueueRequest(tasks, edges, self._connection)

    def _results(self, request: EnqueueRequest, duplicates: Mapping[str, str]) -> ResultGroup[R]:
        return ResultGroup([Result.of(self._engine, task.id, duplicates) for task in request.tasks])


if TYPE_CHECKING:

    class CoroutineTask(Task[P, R]):
        def call_local(  # type: ignore[override]
            self, /, *args: P.args, **kwargs: P.kwargs
        ) -> Coroutine[Any, Any, R]: ...


def _spread(
    items: Iterable[Any], tuples: bool
) -> Iterable[tuple[Sequence[Any], Mapping[str, Any]]]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InvalidType(f"map takes a list with an item for each call, not {items!r}.")
    no_keywords: dict[str, Any] = {}
    return ((item if tuples and type(item) is tuple else (item,), no_keywords) for item in items)


def _ids_in(given: object) -> Iterable[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [task_id for each in given for task_id in _ids_in(each)]
    return [to_id(given)]
