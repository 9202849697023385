"""The named statements in SQLite's spelling, with lists and tables passed as JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from leveret.core.codec import to_json
from leveret.stores.sql.database import Row, Session
from leveret.stores.sql.statements import Parameter, pieces_of, text_of

PACKAGE = "leveret.stores.sqlite"
# One writer at a time leaves no row to lock.
_ROW_LOCK = re.compile(r" FOR (?:NO KEY UPDATE|UPDATE|KEY SHARE)(?: SKIP LOCKED)?")


class _Compiled(NamedTuple):
    statements: list[str]
    as_json: set[str]


@cache
def _compile(name: str) -> _Compiled:
    pieces = pieces_of(_ROW_LOCK.sub("", text_of(PACKAGE, name)))
    text = "".join(piece if isinstance(piece, str) else _spell(piece) for piece in pieces)
    many = {p.name for p in pieces if isinstance(p, Parameter) and p.form != "value"}
    return _Compiled(text.split("; "), many)


def _spell(parameter: Parameter) -> str:
    name, form, columns = parameter
    if form == "value":
        return f":{name}"
    if form == "list":
        return f"IN (SELECT value FROM json_each(:{name}))"  # noqa: S608
    fields = [f"json_extract(value, '$[{n}]') AS {each}" for n, (each, _) in enumerate(columns)]
    return f"(SELECT {', '.join(fields)} FROM json_each(:{name}))"  # noqa: S608


class SqliteSession(Session):
    def __init__(self, execute: Callable[[str, Mapping[str, Any]], list[Row]], now: float) -> None:
        super().__init__()
        self._execute = execute
        self._now = now

    def run(self, name: str, /, **values: Any) -> list[Row]:
        statements, as_json = _compile(name)
        values["now"] = self._now
        for key, value in values.items():
            if key in as_json or isinstance(value, list):
                values[key] = to_json(list(value))
        return [self._execute(statement, values) for statement in statements][-1]

    def send_hints(self) -> None:
        if self.hints:
            self.run("hint", hints=self.hints)
