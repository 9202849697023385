"""The named statements as finished text.

With their values written in, several statements travel in one message, and any driver can send
them. Text is always quoted here, and nowhere else.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

from leveret.core.codec import to_json
from leveret.core.errors import StoreError
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.postgres"

Spell = Callable[[Any], str]


@cache
def _pieces(name: str) -> list[str | Parameter]:
    return pieces_of(text_of(PACKAGE, name))


def render(name: str, values: Mapping[str, Any]) -> str:
    return _assemble(name, values, literal)


def split(name: str, values: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The statement with `$1`, `$2`… and their literals. NULL and booleans stay in it, since they
    decide which of its parts matter."""
    arguments: list[str] = []

    def numbered(value: Any) -> str:
        if value is None or value is True or value is False:
            return literal(value)
        arguments.append(literal(value))
        if isinstance(value, int):
            return f"${len(arguments)}::{'integer' if abs(value) <= 2**31 - 1 else 'bigint'}"
        return f"${len(arguments)}{'::float8' * isinstance(value, float)}"

    return _assemble(name, values, numbered), arguments


def literal(value: object) -> str:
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


def _assemble(name: str, values: Mapping[str, Any], spell: Spell) -> str:
    parts = []
    for piece in _pieces(name):
        if isinstance(piece, str):
            parts.append(piece)
        elif piece.form == "value":
            parts.append(spell(values[piece.name]))
        elif piece.form == "list":
            parts.append(f"= ANY({spell(values[piece.name])})")
        else:
            parts.append(_table(piece.columns, values[piece.name], spell))
    return "".join(parts)


def _quoted(text: str) -> str:
    """Dollar quoting has no escapes, so it means the same under every server setting."""
    if "\0" in text:  # libpq would take it for the end of the statement
        raise StoreError("PostgreSQL can't store the NUL character.")
    tag = "$q"
    while tag in text:
        tag += "q" * len(tag)
    return f"{tag}${text}{tag}$"


def _array(items: Collection[Any]) -> str:
    try:
        joined = "\0".join(items)
    except TypeError:
        return _quoted(f"{{{','.join(map(repr, items))}}}")
    if not items:
        return "'{}'"
    if joined.count("\0") >= len(items):
        return _quoted(joined)  # One of them holds a NUL, which this refuses.
    escaped = joined.replace("\\", "\\\\").replace('"', '\\"').replace("\0", '","')
    return _quoted(f'{{"{escaped}"}}')


def _table(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]], spell: Spell) -> str:
    """A column at a time. Most hold one value throughout, which is then sent once."""
    fields: list[str] = []
    transposed = list(zip(*rows, strict=True)) or [()] * len(columns)
    for (name, kind), column in zip(columns, transposed, strict=False):
        sets_the_length = not fields and len(rows) != 1
        if rows and not sets_the_length and column.count(column[0]) == len(rows):
            value = f"CAST({spell(column[0])} AS {kind})"
        elif None in column:  # In an array, the meaning of NULL depends on `array_nulls`.
            value = f"CAST(json_array_elements_text({spell(to_json(column))}) AS {kind})"
        else:
            value = f"unnest(CAST({spell(column)} AS {kind}[]))"
        fields.append(f"{value} AS {name}")
    return f"(SELECT {', '.join(fields)})"
