"""The named statements with `$1`, `$2`…, and their values as text.

No value of a user's is ever part of a statement, so none reaches the server's log with it. NULL and
booleans are, since they decide which of its parts matter.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

from leveret.core.codec import to_json
from leveret.core.errors import StoreError
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.postgres"

# The parameters that hold tasks' ids.
_OF_IDS = re.compile(r"id_\d+|id|ids|parents|children|below|above|\w*(?:batch|flow|task)_id")
_LITERALS = {None: "NULL", True: "true", False: "false"}
_NUMBERS = (int, float)


class Statement(NamedTuple):
    text: str
    arguments: list[str]


def bind(name: str, values: Mapping[str, Any], *, via_text: bool = False) -> Statement:
    """`via_text` is for drivers that insist on a Python type for each of PostgreSQL's."""
    arguments: list[str] = []
    spellings: list[str] = []
    for key, form, columns in _parameters(name):
        value = values[key]
        if form == "table":
            spellings += _spell_columns(len(columns), value, arguments)
        elif value is None or value is True or value is False:
            spellings.append(_LITERALS[value])
        elif isinstance(value, str):
            arguments.append(value)
            spellings.append("$::{kind}")
        elif isinstance(value, _NUMBERS):
            arguments.append(str(value))
            spellings.append("$::bigint" if isinstance(value, int) else "$::float8")
        else:
            arguments.append(_array(value))
            spellings.append("$::{kind}[]")
    for argument in arguments:
        if "\0" in argument:  # libpq would take it for the end of the text
            raise StoreError("PostgreSQL can't store the NUL character.")
    return Statement(_text(name, via_text, *spellings), arguments)


@cache
def _parameters(name: str) -> list[Parameter]:
    pieces = pieces_of(text_of(PACKAGE, name))
    return list(dict.fromkeys(each for each in pieces if isinstance(each, Parameter)))


@lru_cache(1000)
def _text(name: str, via_text: bool, *spellings: str) -> str:
    """Each value or column has a spelling, in which `$` stands for the next argument."""
    left, numbers, cast = iter(spellings), count(1), "::text::" if via_text else "::"

    def spell(kind: str) -> str:
        spelling = next(left).format(kind=kind)
        return spelling.replace("$::", f"${next(numbers)}{cast}") if "$" in spelling else spelling

    spelled: dict[str | Parameter, str] = {}
    for each in _parameters(name):
        if each.form == "table":
            fields = [f"{spell(kind)} AS {column}" for column, kind in each.columns]
            spelled[each] = f"(SELECT {', '.join(fields)})"
        else:
            value = spell("uuid" if _OF_IDS.fullmatch(each.name) else "text")
            spelled[each] = f"= ANY({value})" if each.form == "list" else value
    return "".join(spelled.get(each) or str(each) for each in pieces_of(text_of(PACKAGE, name)))


def _spell_columns(width: int, rows: Sequence[Sequence[Any]], arguments: list[str]) -> list[str]:
    """Most columns hold one value throughout, which is then sent once."""
    if len(rows) == 1:
        cells = rows[0][:width]
        arguments += [str(cell) for cell in cells if cell is not None]
        return ["NULL::{kind}" if cell is None else "$::{kind}" for cell in cells]
    spellings: list[str] = []
    for column in list(zip(*rows, strict=True))[:width] or [()] * width:
        if (
            rows and spellings and column.count(column[0]) == len(rows)
        ):  # The first sets the length.
            spellings += _spell_columns(1, [column], arguments)
        elif None in column:  # In an array, the meaning of NULL depends on `array_nulls`.
            arguments.append(to_json(column))
            spellings.append("json_array_elements_text($::json)::{kind}")
        else:
            arguments.append(_array(column))
            spellings.append("unnest($::{kind}[])")
    return spellings


def _array(items: Collection[Any]) -> str:
    """Several times as fast as the driver's own."""
    try:
        joined = "\0".join(items)
    except TypeError:
        return f"{{{','.join(map(repr, items))}}}"
    if not items:
        return "{}"
    if joined.count("\0") >= len(items):
        return joined  # One of them holds a NUL, which is refused.
    escaped = joined.replace("\\", "\\\\").replace('"', '\\"').replace("\0", '","')
    return f'{{"{escaped}"}}'
