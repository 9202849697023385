"""Enqueues by name, for callers without the task's code: HTTP requests and the command line."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from leveret.core.codec import PLAIN, check_size, to_json
from leveret.core.errors import InvalidValue
from leveret.core.extras import Extras, add_extras, load_extras
from leveret.core.options import Options
from leveret.core.records import NewTask
from leveret.core.specs import Catalog, TaskBuilder, builder_by_name
from leveret.core.text import to_name
from leveret.runtime.workers import published

if TYPE_CHECKING:
    from leveret.runtime.engine import Engine

_KEEP_CATALOG = 1.0
_KEEP_CATALOG_FOR_UNKNOWN = 0.1
_MOST_BUILDERS = 1000


class EnqueueByName:
    """Knows the app's own tasks, if there is an app, and those that workers have published."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: tuple[Catalog, dict[str, TaskBuilder]] = (Catalog(), {})
        self._read_at = -_KEEP_CATALOG

    @property
    def catalog(self) -> Catalog:
        return self._known[0]

    def is_current(self, names: Sequence[tuple[str, str]]) -> bool:
        """Whether the catalog will do for these names and modules, without a `refresh`."""
        age = time.monotonic() - self._read_at
        return age < _KEEP_CATALOG_FOR_UNKNOWN or (
            age < _KEEP_CATALOG and all(self.catalog.find(*each) for each in set(names))
        )

    def refresh(self) -> None:
        """Blocks on the store."""
        if self.catalog.specs:
            self._read_at = time.monotonic()  # Others can go on meanwhile with what is known.
        specs = {spec.name: spec for spec in published(self._engine.store)}
        specs |= {spec.name: spec for spec in self._engine.catalog.specs}
        if list(specs.values()) != self.catalog.specs:
            self._known = (Catalog(specs.values()), {})
        self._read_at = time.monotonic()

    def from_plain(
        self,
        name: str,
        module: str,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> NewTask:
        """A task from arguments in plain JSON, which the worker gives their annotated types."""
        builder = self._builder(name, module, options)
        encoded = [PLAIN.encode(value, f"args[{n}]") for n, value in enumerate(args)]
        PLAIN.encode(list(kwargs), "kwargs")
        named = {
            to_name(key, "A key of kwargs"): PLAIN.encode(value, f"kwargs[{key!r}]")
            for key, value in kwargs.items()
        }
        texts = to_json(encoded), to_json(named)
        check_size("The arguments", *texts)
        if definition := self._engine.find(builder.insert_options.task_name):
            definition.signature.convert(args, kwargs)
        return builder.task(*texts)

    def from_stored(
        self,
        name: str,
        module: str,
        args: str,
        kwargs: str,
        options: Mapping[str, Any],
        extras: Extras,
        *,
        partial: bool,
    ) -> NewTask:
        """A task from arguments that the codec wrote; `partial` if a parent adds to them."""
        builder = self._builder(name, module, options)
        check_size("The arguments", args, kwargs)
        if definition := self._engine.find(builder.insert_options.task_name):
            signature = definition.signature
            try:
                given = signature.load(args, kwargs)
            except Exception as error:
                raise InvalidValue(f"The arguments can't be decoded: {error!r}") from None
            signature.convert(*given, partial=partial)
        task = builder.task(args, kwargs)
        inherited = load_extras(task.extras).get("own_headers", {})
        if own := inherited | extras.get("own_headers", {}):
            extras = extras | {"own_headers": own}
        return task._replace(extras=add_extras(task.extras, extras))

    def _builder(self, name: str, module: str, options: Mapping[str, Any]) -> TaskBuilder:
        catalog, builders = self._known
        key = repr((name, module, options))
        if key not in builders:
            to_name(name, "task_name")
            if module:
                to_name(module, "module_path")
            overrides = Options.parse(options)
            builder = builder_by_name(catalog, name, module, overrides)
            if definition := self._engine.find(builder.insert_options.task_name):
                builder = TaskBuilder(definition.spec, overrides, {"unchecked": True, "fits": True})
                builder.options.check(definition.signature.names)
            if len(builders) >= _MOST_BUILDERS:
                return builder
            builders[key] = builder
        return builders[key]
