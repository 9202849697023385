"""An app's tasks, by name."""

from __future__ import annotations

from functools import cached_property

from leveret.core.errors import InvalidValue
from leveret.core.specs import Catalog
from leveret.runtime.definition import Definition


class Registry:
    def __init__(self) -> None:
        self._by_name: dict[str, Definition] = {}
        self._by_other_name: dict[str, Definition] = {}
        self._tests: dict[str, object] = {}

    def add(self, definition: Definition, test: object) -> None:
        """`test` stands for the test that is running, if one is."""
        names = (definition.name, *definition.aliases)
        for name in names:
            earlier = self._by_name.get(name)
            if earlier and not _may_replace(earlier, definition, self._tests[name] is test):
                raise _two_tasks(name, earlier, definition)
        self._by_name |= dict.fromkeys(names, definition)
        self._tests |= dict.fromkeys(names, test)
        taken = self._by_name.keys() | self._by_other_name.keys()
        definition.other_names = [name for name in definition.other_names if name not in taken]
        self._by_other_name |= dict.fromkeys(definition.other_names, definition)
        self.__dict__.pop("catalog", None)

    def find(self, name: str) -> Definition | None:
        return self._by_name.get(name) or self._by_other_name.get(name)

    def check_current(self, definition: Definition) -> None:
        """Refuse a call that would run what has replaced this definition, if that differs."""
        current = self._by_name[definition.name]
        if current is not definition and not current.origin.behaves_like(definition.origin):
            raise _two_tasks(definition.name, definition, current)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(each.spec for each in dict.fromkeys(self._by_name.values()))


def _may_replace(earlier: Definition, later: Definition, in_same_test: bool) -> bool:
    """An app factory makes the same task again around new objects, and tests around new values."""
    old, new = earlier.origin, later.origin
    if earlier.name != later.name:
        return False
    if new.is_reimport_of(old):
        return True
    return new.has_code_of(old) and (new.has_constants_of(old) or not in_same_test)


def _two_tasks(name: str, earlier: Definition, later: Definition) -> InvalidValue:
    both = f"{earlier.origin}, and {later.origin}"
    if str(earlier.origin) == str(later.origin):
        both = f"both are {later.origin}, with different values"
    return InvalidValue(f"Two tasks are named {name!r}: {both}. Give each its own name=.")
