"""The named statements with `$1`, `$2`…, and their values as text.

No value of a user's is ever part of a statement, so none reaches the server's log with it. NULL and
booleans are, since they decide which of its parts matter.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from leveret.core.codec import to_json
from leveret.core.errors import StoreError
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.postgres"

# The parameters that hold tasks' ids.
_OF_IDS = re.compile(r"id_\d+|id|ids|parents|children|below|above|\w*(?:batch|flow|task)_id")


class Statement(NamedTuple):
    text: str
    arguments: list[str]


def bind(name: str, values: Mapping[str, Any], *, via_text: bool = False) -> Statement:
    """`via_text` is for drivers that insist on a Python type for each of PostgreSQL's."""
    binder = _Binder("::text::" if via_text else "::")
    template, parameters = _compile(name)
    spelled = [binder.spell(each, of_ids, values[each.name]) for each, of_ids in parameters]
    return Statement(template.format(*spelled), binder.arguments)


@cache
def _compile(name: str) -> tuple[str, list[tuple[Parameter, bool]]]:
    pieces = pieces_of(text_of(PACKAGE, name))
    parameters = list(dict.fromkeys(each for each in pieces if isinstance(each, Parameter)))
    texts = (each if isinstance(each, str) else f"{{{parameters.index(each)}}}" for each in pieces)
    return "".join(texts), [(each, bool(_OF_IDS.fullmatch(each.name))) for each in parameters]


class _Binder:
    def __init__(self, cast: str) -> None:
        self._cast = cast
        self.arguments: list[str] = []

    def spell(self, parameter: Parameter, of_ids: bool, value: Any) -> str:
        kind = "uuid" if of_ids else "text"
        if parameter.form == "table":
            return self._table(parameter.columns, value)
        if parameter.form == "list":
            return f"= ANY({self._add(_array(value), f'{kind}[]')})"
        if value is None or value is True or value is False:
            return {None: "NULL", True: "true", False: "false"}[value]
        if isinstance(value, str):
            return self._add(value, kind)
        if isinstance(value, int | float):
            return self._add(str(value), "bigint" if isinstance(value, int) else "float8")
        return self._add(_array(value), f"{kind}[]")

    def _add(self, text: str, kind: str) -> str:
        if "\0" in text:  # libpq would take it for the end of the text
            raise StoreError("PostgreSQL can't store the NUL character.")
        self.arguments.append(text)
        return f"${len(self.arguments)}{self._cast}{kind}"

    def _table(self, columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]]) -> str:
        """A column at a time. Most hold one value throughout, which is then sent once."""
        fields: list[str] = []
        transposed = list(zip(*rows, strict=True)) or [()] * len(columns)
        for (name, kind), column in zip(columns, transposed, strict=False):
            sets_the_length = not fields and len(rows) != 1
            if rows and not sets_the_length and column.count(column[0]) == len(rows):
                is_null = column[0] is None
                value = f"NULL::{kind}" if is_null else self._add(str(column[0]), kind)
            elif None in column:  # In an array, the meaning of NULL depends on `array_nulls`.
                value = f"json_array_elements_text({self._add(to_json(column), 'json')})::{kind}"
            else:
                value = f"unnest({self._add(_array(column), f'{kind}[]')})"
            fields.append(f"{value} AS {name}")
        return f"(SELECT {', '.join(fields)})"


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
