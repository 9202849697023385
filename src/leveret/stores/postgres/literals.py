"""The named statements as finished text.

With their values written in, several statements travel in one message, nothing is prepared on a
pooler's connection, and any driver can send them. Text is always quoted here, and nowhere else.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from leveret.core.errors import StoreError
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.postgres"


@cache
def _pieces(name: str) -> list[str | Parameter]:
    return pieces_of(text_of(PACKAGE, name))


def render(name: str, values: Mapping[str, Any]) -> str:
    text = "".join([p if isinstance(p, str) else _spell(p, values[p.name]) for p in _pieces(name)])
    if "\0" in text:  # libpq would take it for the end of the statement
        raise StoreError("PostgreSQL can't store the NUL character.")
    return text


def _spell(parameter: Parameter, value: Any) -> str:
    if parameter.form == "value":
        return _literal(value)
    if parameter.form == "list":
        return f"= ANY({_array(value)})"
    return _table(parameter.columns, value)


def _literal(value: object) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"float8 '{float(value) if math.isfinite(value) else 'Infinity'}'"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int):
        return f"({value:d})"
    if isinstance(value, Collection):
        return _array(value)
    raise TypeError(f"A {type(value).__name__} has no spelling in SQL.")


def _quoted(text: str) -> str:
    """Dollar quoting has no escapes, so it means the same under every server setting."""
    tag = "$q"
    while tag in text:
        tag += "q" * len(tag)
    return f"{tag}${text}{tag}$"


def _array(items: Collection[Any]) -> str:
    try:
        joined = "\0".join(items)
    except TypeError:
        return _quoted(f"{{{','.join(map(_element, items))}}}")
    if not items:
        return "'{}'"
    if joined.count("\0") >= len(items):
        return joined  # One of them holds a NUL, which `render` refuses.
    return _quoted(f"{{{_element(joined)}}}".replace("\0", '","'))


def _element(item: object) -> str:
    if isinstance(item, str):
        return '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "NULL" if item is None else repr(item)


def _table(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]]) -> str:
    """A column at a time. Most hold one value throughout, which is then sent once."""
    fields: list[str] = []
    transposed = list(zip(*rows, strict=True)) or [()] * len(columns)
    for (name, kind), column in zip(columns, transposed, strict=False):
        sets_the_length = not fields and len(rows) != 1
        if sets_the_length or not rows or column.count(column[0]) < len(rows):
            fields.append(f"unnest(CAST({_array(column)} AS {kind}[])) AS {name}")
        else:
            fields.append(f"CAST({_literal(column[0])} AS {kind}) AS {name}")
    return f"(SELECT {', '.join(fields)})"
