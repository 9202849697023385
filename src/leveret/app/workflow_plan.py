"""A workflow as tasks and edges, checked whole before anything is stored."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from leveret.app.result import Result, ResultGroup
from leveret.app.workflow import Flow, Signature, chord, group
from leveret.core import joins
from leveret.core.errors import InvalidValue
from leveret.core.extras import Extras, add_extras
from leveret.core.graph import ERROR, ORDER, VALUE, Edge, shape_of
from leveret.core.records import NewTask
from leveret.core.specs import new_join
from leveret.core.text import new_id
from leveret.runtime.engine import Engine
from leveret.runtime.enqueue import EnqueueRequest

Tree = Any  # a task's id, or a list of trees


class _Output(NamedTuple):
    """What a part of a workflow hands to the next."""

    tree: Tree = None  # None at the start, where there is no value
    ids: Sequence[str] = ()  # the tree's, in order
    after: Sequence[str] = ()  # these must complete too: the parents of an empty group
    is_failure: bool = False
    is_joined: bool = False  # `ids` is the one join that gathers the tree's values


# A generator yields each part that it needs planned, so that deep nesting needs no deep stack.
_Planning = Generator[tuple[Flow, _Output], list[_Output], list[_Output]]


class Plan:
    """`ids` are for its tasks in place of new ones, and `extras` are added to each."""

    def __init__(
        self,
        engine: Engine,
        flow: Flow,
        connection: Any,
        ids: Iterator[str] | None = None,
        extras: Extras | None = None,
    ) -> None:
        self._ids = ids
        self._extras = cache(partial(add_extras, more=extras or {}))
        self._engine = engine
        self._connection = connection
        self._tasks: list[NewTask] = []
        self._edges: list[Edge] = []
        self._watched: list[str] = []  # the tasks whose failure an enclosing handler answers
        self._joins: dict[str, tuple[int, int]] = {}  # where the edges from its values' tasks are
        self._flow_id = new_id()
        self._steps = self._walk(flow)

    @property
    def request(self) -> EnqueueRequest:
        alone = [task._replace(flow_id=None) for task in self._tasks[:1]]
        return EnqueueRequest(
            self._tasks if len(self._tasks) > 1 else alone, self._edges, self._connection
        )

    @property
    def tree(self) -> Tree:
        trees = [step.tree for step in self._steps]
        return trees if len(trees) > 1 else trees[0]

    @property
    def ending(self) -> tuple[Tree, Sequence[str]]:
        """Whose values are the whole's value, and who else must complete."""
        return self._steps[-1].tree, self._steps[-1].after

    def results(self, duplicates: Mapping[str, str]) -> Any:
        return handles_of(self._engine, self.tree, duplicates)

    def _as_member(self, task: NewTask) -> NewTask:
        task_id = next(self._ids) if self._ids else task.id
        return task._replace(id=task_id, extras=self._extras(task.extras), flow_id=self._flow_id)

    def _walk(self, root: Flow) -> list[_Output]:
        stack = {root: self._plan(root, _Output())}
        answer: Any = None
        while stack:
            flow = next(reversed(stack))
            try:
                part, given = stack[flow].send(answer)
            except StopIteration as stop:
                answer = stop.value
                stack.popitem()
                continue
            if part in stack:
                raise InvalidValue("A workflow can't contain itself. Make a new .s() for each use.")
            stack[part], answer = self._plan(part, given), None
        return answer  # type: ignore[no-any-return]

    def _plan(self, flow: Flow, given: _Output) -> _Planning:
        first = len(self._watched)
        steps: list[_Output] = []
        if isinstance(flow, Signature):
            steps = [self._add(flow, given)]
        elif isinstance(flow, group):
            members = []
            given = self._joined(given, len(flow._members))
            for member in flow._members:
                members.append((yield member, given)[-1])
            steps = [_side_by_side(members, given)]
        elif isinstance(flow, chord):
            header = yield flow._header, given
            steps = (yield flow._callback, header[-1])[-1:]
        for step in flow._following:
            steps += yield step, steps[-1] if steps else given
        for handler in flow._handlers:
            end = len(self._watched)
            if end > first:
                yield handler, _Output(ERROR, self._watched[first:], is_failure=True)
            del self._watched[end:]
        return steps

    def _joined(self, given: _Output, children: int) -> _Output:
        parents = [*given.ids, *given.after]
        if given.is_failure or not joins.is_worth_a_join(len(parents), children):
            return given
        last = self._tasks[-1].options
        self._tasks.append(join := self._as_member(new_join(last.queue_name, last.priority)))
        self._joins[join.id] = len(self._edges), len(given.ids)
        self._edges += [Edge(parent, join.id, ORDER, n) for n, parent in enumerate(parents)]
        return _Output(given.tree, [join.id], is_joined=True)

    def _take_from(self, given: _Output) -> None:
        """A join gathers values only once some child takes them."""
        if given.is_joined and given.ids[0] in self._joins:
            first, count = self._joins.pop(given.ids[0])
            edges = self._edges[first : first + count]
            self._edges[first : first + count] = [edge._replace(kind=VALUE) for edge in edges]

    def _add(self, signature: Signature[Any], given: _Output) -> _Output:
        source = signature._task
        if source._engine is not self._engine:
            raise InvalidValue(f"{source.name} belongs to another TaskQueue than this workflow.")
        self._engine.registry.check_current(source._definition)
        takes_value = signature._takes_value and given.tree is not None
        contract, given_to_it = source._definition.signature, (signature._args, signature._kwargs)
        # Decided now, or a parameter that a later deploy adds would get the value.
        takes_value = takes_value and contract.has_room(*given_to_it)
        texts = contract.dump(*given_to_it, partial=takes_value)
        task = self._as_member(source._builder.task(*texts))
        if task.unique_key and (given.ids or given.after):
            raise InvalidValue(
                f"{source.name} is unique, so it can only be a first step: a duplicate of it "
                "would not wait for the steps before. Use .options(unique=False).s(...)."
            )
        if given.is_failure and source._depends_on:
            raise InvalidValue(f"{source.name} is an error handler, so it can't have depends_on.")
        extras = task.extras
        if takes_value:
            shape = ERROR if given.is_failure else shape_of(given.tree)
            extras = add_extras(extras, {"inputs": shape})
            if given.is_joined:
                extras = add_extras(extras, {"joined": True})
                task = task._replace(options=task.options._replace(reserved=True))
            self._take_from(given)
        self._tasks.append(task._replace(extras=extras))
        kind = ERROR if given.is_failure else VALUE if takes_value else ORDER
        parents = [(parent, kind) for parent in given.ids]
        parents += [(parent, ORDER) for parent in (*given.after, *source._depends_on)]
        self._edges += [Edge(parent, task.id, how, n) for n, (parent, how) in enumerate(parents)]
        self._watched.append(task.id)
        if self._connection is None:
            self._connection = source._connection
        return _Output(task.id, [task.id])


def _side_by_side(members: Sequence[_Output], given: _Output) -> _Output:
    if not members and given.is_failure:
        raise InvalidValue("An error handler can't start with an empty group.")
    ids = [task_id for member in members for task_id in member.ids]
    after = [i for member in members for i in member.after] if members else given.ids
    return _Output([member.tree for member in members], ids, [*after, *given.after])


def handles_of(engine: Engine, tree: Tree, duplicates: Mapping[str, str]) -> Any:
    if isinstance(tree, str):
        return Result.of(engine, tree, duplicates)
    return ResultGroup([handles_of(engine, each, duplicates) for each in tree])
