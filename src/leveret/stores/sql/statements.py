"""Named statements, read from the `.sql` files beside the code.

A statement starts at a `-- name: x` line, and a dialect's own replaces a shared one. In it:

- `{x}` stands for the statement `x`;
- `{x*}` stands for the union of as many `x` as the statement is run with, as in `claim_plain*4`,
  each with its number in place of `#`;
- `:x` is a value, and `IN :x` takes a list;
- `:x(id uuid, size integer)` is a table with those columns, given as a list of tuples.

A statement whose columns vary is put together in code, and its text is given in place of a name.
"""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args, get_type_hints

_HEADING = re.compile(r"^-- name: (\w+)$", re.MULTILINE)
_NUMBERED = re.compile(r"(\w+)\*(\d+)")
_COMMENT = re.compile(r"--.*")
_INCLUDE = re.compile(r"\{([a-z_]+)(\*)?\}")
_PARAMETER = re.compile(r"(\bIN )?(?<![:\w]):([a-z][a-z_0-9]*)(?:\(([^)]*)\))?")
_TYPES = {bool: "boolean", int: "bigint", float: "float8"}


class Parameter(NamedTuple):
    name: str
    form: Literal["value", "list", "table"]
    columns: tuple[tuple[str, str], ...] = ()  # each a name and a type


@cache
def _texts(package: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for folder in (files(__package__), files(package)):
        for file in folder.iterdir():
            if file.name.endswith(".sql"):
                _, *parts = _HEADING.split(file.read_text(encoding="utf-8"))
                texts |= dict(zip(parts[::2], parts[1::2], strict=True))
    return texts


def text_of(package: str, name: str, count: int = 1) -> str:
    """A statement in the dialect that `package` holds, with what it includes."""
    if numbered := _NUMBERED.fullmatch(name):
        name, count = numbered[1], int(numbered[2])

    def included(match: re.Match[str]) -> str:
        text = text_of(package, match[1], count)
        if not match[2]:
            return text
        return " UNION ALL ".join(text.replace("#", str(n)) for n in range(count))

    source = name if " " in name else _texts(package)[name]
    return _INCLUDE.sub(included, " ".join(_COMMENT.sub("", source).split()).removesuffix(";"))


def column_types(fields: type) -> dict[str, str]:
    """The type in SQL of each annotated field."""
    return {
        name: "uuid" if name.endswith("task_id") else _TYPES.get((*get_args(hint), hint)[0], "text")
        for name, hint in get_type_hints(fields).items()
    }


def pieces_of(text: str) -> list[str | Parameter]:
    pieces: list[str | Parameter] = []
    position = 0
    for match in _PARAMETER.finditer(text):
        is_list, name, columns = match.groups()
        if columns:
            pairs = [column.split() for column in columns.split(",")]
            parameter = Parameter(name, "table", tuple((column, kind) for column, kind in pairs))
        else:
            parameter = Parameter(name, "list" if is_list else "value")
        pieces += [text[position : match.start()], parameter]
        position = match.end()
    return [*pieces, text[position:]]
