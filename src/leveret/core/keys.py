"""Key templates such as "{customer_id}", filled from a task's stored arguments.

Keys come from the stored JSON, not from Python objects, so that a task gets the same key whether
it was enqueued by a call, over HTTP or from SQL.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from string import Formatter
from typing import Any, NamedTuple

from leveret.core.codec import TAG, untagged
from leveret.core.errors import InvalidValue
from leveret.core.text import storable

_STEP = re.compile(r"[^.\[\]]+")
_LONGEST_KEY = 200


class Parameters(NamedTuple):
    """As much of a signature as keys need. Workers publish it with each task."""

    positional: Sequence[str] = ()
    defaults: Mapping[str, Any] = {}
    look_alikes: Sequence[str] = []  # classes whose names count, since their fields are the same

    def bind(self, args: str, kwargs: str) -> dict[str, Any]:
        try:
            given, named = json.loads(args)[:], {} if kwargs == "{}" else {**json.loads(kwargs)}
            if TAG in args or TAG in kwargs or "\\u" in args + kwargs:
                given = [untagged(value, self.look_alikes) for value in given]
                named = {key: untagged(value, self.look_alikes) for key, value in named.items()}
        except (AttributeError, LookupError, RecursionError, TypeError):
            raise InvalidValue(
                "The arguments must be a JSON array and a JSON object, at most 100 levels deep."
            ) from None
        bound = {**self.defaults, **dict(zip(self.positional, given, strict=False))}
        if rest := given[len(self.positional) :]:
            bound["*"] = rest
        return bound | named


def check_template(template: str, option: str, names: Collection[str]) -> None:
    try:
        fields = [field for _, field, _, _ in Formatter().parse(template) if field is not None]
    except ValueError as error:
        raise InvalidValue(f"{option}={template!r} is not a valid template: {error}.") from None
    known = ", ".join(names) or "none"
    if not fields:
        raise InvalidValue(
            f"{option}={template!r} names no parameter. Put one in braces (the task has: {known}), "
            "or leave the template out to cover the task as a whole."
        )
    for field in fields:
        if next(iter(_STEP.findall(field.strip())), "") not in names:
            raise InvalidValue(
                f"{option}={template!r} names {{{field}}}, which is not a parameter of the task "
                f"(it has: {known})."
            )


def make_key(kind: str, scope: str, template: str | bool | None, bound: Mapping[str, Any]) -> str:
    """The key for one task. `True` covers all of its arguments, and `None` none."""
    if isinstance(template, str):
        filled = _fill_all(template, bound)
    else:
        filled = json.dumps(bound, sort_keys=True) if template else ""
    return _shortened(f"{kind} {json.dumps([scope, filled])}")


def key_in_words(key: str) -> str:
    """Such as "shop.charge: 17", for a key from `make_key`."""
    try:
        return ": ".join(filter(None, json.loads(key.partition(" ")[2])))
    except ValueError:  # It was shortened.
        return key


def make_fair_key(template: str, bound: Mapping[str, Any]) -> str | None:
    """Only the value, which tasks of different functions share. An empty one is no key."""
    return _shortened(storable(_fill_all(template, bound))) or None


def _shortened(key: str) -> str:
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[:100]} {hashlib.sha256(key.encode()).hexdigest()}"


def _fill_all(template: str, bound: Mapping[str, Any]) -> str:
    filled = ""
    for text, field, spec, _ in _parsed(template):
        filled += text if field is None else text + _fill(field, spec or "", template, bound)
    return filled


@lru_cache(1000)
def _parsed(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(Formatter().parse(template))


def _fill(field: str, spec: str, template: str, bound: Mapping[str, Any]) -> str:
    value: Any = bound
    try:
        for step in [field] if field in bound else _STEP.findall(field.strip()):
            value = value[int(step) if isinstance(value, list) else step]
        if spec:
            return format(value, spec)
    except (LookupError, TypeError, ValueError):
        raise InvalidValue(
            f"The key {template!r} needs {{{field}}}, which the arguments given don't supply. "
            "A key is made at the enqueue, so a parent's value can't be part of it."
        ) from None
    return str(value) if type(value) in (str, int) else json.dumps(value, sort_keys=True)
