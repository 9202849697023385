"""What is known about a task by name, and how a call of it becomes a stored task."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, cast

from leveret.core.batches import Batching, BatchKey
from leveret.core.codec import to_json
from leveret.core.errors import InvalidValue
from leveret.core.extras import Extras, add_extras, load_extras
from leveret.core.joins import JOIN
from leveret.core.keys import Parameters, make_fair_key, make_key
from leveret.core.options import (
    DEFAULT_ATTEMPTS,
    DEFAULT_QUEUE,
    RUN_OPTIONS,
    Options,
    from_stored,
    to_stored,
)
from leveret.core.records import InsertOptions, NewTask
from leveret.core.text import new_id

NO_OPTIONS = Options()


@dataclass(frozen=True)
class TaskSpec:
    """A task without its code. Workers publish these for those who enqueue by name."""

    name: str
    module: str
    function: str
    aliases: tuple[str, ...] = ()
    options: Options = NO_OPTIONS
    parameters: Parameters = field(default_factory=Parameters)
    former_names: tuple[str, ...] = ()  # the aliases that it was given, the oldest first
    batching: Batching | None = None

    @property
    def key_name(self) -> str:
        """Its keys stay under its first name, which is all that the code from then knows."""
        return self.former_names[0] if self.former_names else self.name

    def dumps(self) -> str:
        # Retry delays are worked out where the code is, so a function need not be called here.
        options = replace(self.options, retry_delay=None).as_json()
        return to_json(vars(self) | to_stored(options) | {"parameters": self.parameters._asdict()})

    @classmethod
    def loads(cls, text: str) -> TaskSpec:
        """What only a later Leveret understands is left to the worker that has the task."""
        stored = json.loads(text)
        options = {k: v for k, v in from_stored(stored).items() if k in vars(NO_OPTIONS)}
        parameters = {k: v for k, v in stored["parameters"].items() if k in Parameters._fields}
        return cls(
            stored["name"],
            stored["module"],
            stored["function"],
            tuple(stored["aliases"]),
            Options.parse(options),
            Parameters(**parameters),
            tuple(stored.get("former_names", ())),
            Batching(*stored["batching"][:3]) if stored.get("batching") else None,
        )


_JOIN_SPEC = TaskSpec(JOIN, "leveret", "join")


class Catalog:
    """Finds tasks by the names that other programs use for them."""

    def __init__(self, specs: Iterable[TaskSpec] = ()) -> None:
        self.specs = list(specs)
        self._by_name = {alias: spec for spec in self.specs for alias in spec.aliases}
        self._by_name |= {spec.name: spec for spec in self.specs}
        self.names = sorted(self._by_name)
        self.batched_names = [name for name in self.names if self._by_name[name].batching]
        families = [(spec.name, *spec.former_names) for spec in self.specs if spec.former_names]
        self.renamed = {name: family for family in families for name in family}
        self._by_function: dict[str, list[TaskSpec]] = {}
        for spec in self.specs:
            self._by_function.setdefault(spec.function, []).append(spec)

    def __contains__(self, name: str) -> bool:
        """Whether a worker with these tasks can run a stored task of this name."""
        return name in self._by_name or name == JOIN

    def names_of(self, name: str) -> tuple[str, ...]:
        """All that the task of this name is or was called."""
        return self.renamed.get(name) or (name,)

    def has_function(self, name: str) -> bool:
        return name in self._by_function

    def find(self, name: str, module: str = "") -> TaskSpec | None:
        """By registered name, else by module and function, else by a script's function alone."""
        if name in self._by_name:
            return self._by_name[name]
        namesakes = self._by_function.get(name, [])
        if module not in ("", "__main__"):
            namesakes = [spec for spec in namesakes if spec.module == module]
        return namesakes[0] if len(namesakes) == 1 else None


class TaskBuilder:
    """A task with the options of one call laid over its own, ready to be given arguments."""

    def __init__(
        self,
        spec: TaskSpec,
        overrides: Options = NO_OPTIONS,
        extras: Extras | None = None,
        *,
        resolved: bool = True,
    ) -> None:
        self._spec = spec
        self._batch_key = (
            lru_cache(100)(self._new_batch_key) if spec.batching else self._new_batch_key
        )
        self.options = options = overrides.over(spec.options)
        rate = options.rate_limit
        given = replace(options, retry_delay=overrides.retry_delay).as_json()
        if headers := given.pop("headers", None):
            extras = extras or Extras()
            extras = extras | {"own_headers": headers | extras.get("own_headers", {})}
        carried = {n: given[n] for n in RUN_OPTIONS if getattr(overrides, n) is not None}
        if not resolved:
            carried = given
        stored = cast("Extras", to_stored(carried) if carried else {})
        self._extras = add_extras(None, (extras or {}) | stored)
        keyed = options.unique or options.concurrency or rate or options.fair_key or spec.batching
        if spec.batching and options.debounce:
            raise InvalidValue(f"{spec.name} is a batch task, so it can't be debounced. See wait=.")
        self._keyed = resolved and bool(keyed)
        self._needs_arguments = keyed is not spec.batching or bool(
            spec.batching and spec.batching.key
        )
        self.insert_options = InsertOptions(
            task_name=spec.name,
            module_path=spec.module,
            queue_name=options.queue_name or DEFAULT_QUEUE,
            priority=options.priority or 0,
            max_attempts=options.max_attempts or DEFAULT_ATTEMPTS,
            delay=max(options.delay or 0.0, options.debounce or 0.0),
            scheduled_at=options.scheduled_at,
            ttl=options.ttl_seconds,
            debounced=options.debounce is not None,
            concurrency=options.concurrency,
            rate_starts=rate.starts if rate else None,
            rate_window=rate.window if rate else None,
            fair_weight=options.fair_weight,
            resolved=resolved,
            reserved=spec.batching is not None,
            given=to_json(given),
        )

    def task(self, args: str, kwargs: str) -> NewTask:
        if not self._keyed:
            return NewTask(new_id(), self.insert_options, args, kwargs, self._extras)
        options, name = self.options, self._spec.key_name
        bound = self._spec.parameters.bind(args, kwargs) if self._needs_arguments else {}
        scope = f"group {options.limit_group}" if options.limit_group else name
        rate = options.rate_limit
        task = NewTask(
            new_id(),
            self.insert_options,
            args,
            kwargs,
            self._extras,
            make_key("unique", name, options.unique, bound) if options.unique else None,
            make_key("concurrency", scope, options.concurrency_key, bound)
            if options.concurrency
            else None,
            make_key(f"rate/{rate.window}", scope, options.rate_key, bound) if rate else None,
            make_fair_key(options.fair_key, bound) if options.fair_key else None,
        )
        if not (batching := self._spec.batching):
            return task
        own = make_fair_key(batching.key, bound) if batching.key else None
        return task._replace(
            batch_key=self._batch_key(own, task.concurrency_key, task.rate_key, task.fair_key)
        )

    def _new_batch_key(self, *keys: str | None) -> str:
        """Items run together only if they would be claimed alike."""
        options, spec = self.insert_options, self._spec
        place = spec.key_name, options.queue_name, options.priority
        assert spec.batching  # noqa: S101
        return str(
            BatchKey.make(spec.batching, *place, self.options.timeout, self.options.grace, *keys)
        )


def check_may_have_parents(options: InsertOptions) -> None:
    if options.debounced:
        raise InvalidValue(
            f"{options.task_name} is debounced, so it can't have depends_on: a later call replaces "
            "only its arguments. Have a task that depends on the parents enqueue it."
        )


def new_join(queue_name: str, priority: int, extras: Extras | None = None) -> NewTask:
    """A worker that serves this queue will do it."""
    options = Options(queue_name=queue_name, priority=priority)
    return TaskBuilder(_JOIN_SPEC, options, extras).task("[]", "{}")


def builder_by_name(
    catalog: Catalog, name: str, module: str, overrides: Options, extras: Extras | None = None
) -> TaskBuilder:
    """For a caller without the task's code. An unknown name waits for a worker that knows it."""
    if name == JOIN:
        return TaskBuilder(_JOIN_SPEC, overrides)
    extras = (extras or Extras()) | Extras(unchecked=True)
    if spec := catalog.find(name, module):
        return TaskBuilder(spec, overrides, extras)
    return TaskBuilder(TaskSpec(name, module, name), overrides, extras, resolved=False)


def resolve(spec: TaskSpec, task_id: str, args: str, kwargs: str, extras: str | None) -> NewTask:
    """An unresolved task as it would have been stored had its name been known.

    Raises a `LeveretError`, or `json`'s `ValueError`, if its arguments or options are unusable.
    """
    carried = load_extras(extras)
    builder = TaskBuilder(
        spec, Options.parse(from_stored(cast("dict[str, Any]", carried))), carried
    )
    return builder.task(args, kwargs)._replace(id=task_id)
