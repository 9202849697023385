"""Key templates such as "{customer_id}", filled from a task's stored arguments.

Keys come from the stored JSON, not from Python objects, so that a task gets the same key whether
it was enqueued by a call, over HTTP or from SQL.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from string import Formatter
from typing import Any, NamedTuple

from leveret.core.codec import untagged
from leveret.core.errors import InvalidValue

_STEP = re.compile(r"[^.\[\]]+")
_LONGEST_KEY = 200


class Parameters(NamedTuple):
    """As much of a signature as keys need. Workers publish it with each task."""

    positional: Sequence[str] = ()
    defaults: Mapping[str, Any] = {}
    look_alikes: Sequence[str] = []  # classes whose names count, since their fields are the same

    def bind(self, args: str, kwargs: str) -> dict[str, Any]:
        plain = partial(untagged, named=self.look_alikes)
        try:
            given = [plain(value) for value in json.loads(args)[:]]
            named = {key: plain(value) for key, value in json.loads(kwargs).items()}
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
        filled = "".join(
            text + ("" if field is None else _fill(field, spec or "", template, bound))
            for text, field, spec, _ in Formatter().parse(template)
        )
    else:
        filled = json.dumps(bound, sort_keys=True) if template else ""
    key = f"{kind} {json.dumps([scope, filled])}"
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[:100]} {hashlib.sha256(key.encode()).hexdigest()}"


def _fill(field: str, spec: str, template: str, bound: Mapping[str, Any]) -> str:
    value: Any = bound
    try:
        for step in _STEP.findall(field.strip()):
            value = value[int(step) if isinstance(value, list) else step]
        if spec:
            return format(value, spec)
    except (LookupError, TypeError, ValueError):
        raise InvalidValue(
            f"The key {template!r} needs {{{field}}}, which the arguments given don't supply. "
            "A key is made at the enqueue, so a parent's value can't be part of it."
        ) from None
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
