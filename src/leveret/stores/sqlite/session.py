"""The named statements in SQLite's spelling, with lists and tables passed as JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from leveret.core.codec import to_json
from leveret.core.records import WORK
from leveret.stores.sql.database import Row, Rows, Session
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.sqlite"
# One writer at a time leaves no row to lock.
_ROW_LOCK = re.compile(r" FOR (?:NO KEY UPDATE|UPDATE|KEY SHARE|SHARE)(?: OF t)?(?: SKIP LOCKED)?")
_READ_AS_JSON = re.compile(r"\bjson_\w+\(:(\w+)")


@cache
def _pieces(name: str) -> list[str | Parameter]:
    return pieces_of(_ROW_LOCK.sub("", text_of(PACKAGE, name)))


@cache
def _collections(name: str) -> dict[str, str]:
    """The form of each parameter that is not a single value."""
    forms = {
        p.name: p.form for p in _pieces(name) if isinstance(p, Parameter) and p.form != "value"
    }
    return dict.fromkeys(_READ_AS_JSON.findall(text_of(PACKAGE, name)), "list") | forms


@cache
def _cells(table: str, count: int) -> list[str]:
    """The parameters that stand for a table of one row."""
    return [f"{table}_{n}" for n in range(count)]


@cache
def _statements(name: str, *single_rows: str) -> list[str]:
    spelled = (p if isinstance(p, str) else _spell(p, single_rows) for p in _pieces(name))
    return "".join(spelled).split("; ")


def _spell(parameter: Parameter, single_rows: Collection[str]) -> str:
    name, form, columns = parameter
    if form == "value":
        return f":{name}"
    if form == "list":
        return f"IN (SELECT value FROM json_each(:{name}))"
    if name in single_rows:
        cells = zip(_cells(name, len(columns)), columns, strict=True)
        return f"(SELECT {', '.join(f':{cell} AS {column}' for cell, (column, _) in cells)})"
    fields = [f"json_extract(value, '$[{n}]') AS {each}" for n, (each, _) in enumerate(columns)]
    return f"(SELECT {', '.join(fields)} FROM json_each(:{name}))"


class SqliteSession(Session):
    def __init__(self, execute: Callable[[str, Mapping[str, Any]], list[Row]], now: float) -> None:
        super().__init__()
        self._execute = execute
        self._now = now

    def later(self, name: str, /, **values: Any) -> Rows:
        single_rows = []
        for key, form in _collections(name).items():
            value = values[key]
            if form == "table" and len(value) == 1:
                # Quicker than JSON, from which older versions also misread a float's last bit.
                single_rows.append(key)
                values.update(zip(_cells(key, len(value[0])), value[0], strict=True))
            else:  # A function's value depends on an earlier statement's rows.
                values[key] = to_json(list(value() if callable(value) else value))
        values["now"] = self._now
        for statement in _statements(name, *single_rows):
            rows = self._execute(statement, values)
        if name == "wake_keys" and rows:  # PostgreSQL's sends its own hint.
            self.hints.add(WORK)
        return lambda: rows

    def send_hints(self) -> None:
        for hint in self.hints:
            self.send("hint", hint=hint)
