"""Stored values as Python would write them, so that their types show. No class is imported."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from leveret.core.codec import PLAIN, TAG, to_json

_WIDTH = 80
_LONGEST_PARSED = 200_000
_BRACKETS = {"tuple": "()", "set": "{}"}
_AS_TEXT = ("datetime", "date", "time", "timedelta")


class Shown(NamedTuple):
    text: str
    size: int  # of the whole, in bytes
    is_cut: bool


class _Group(NamedTuple):
    opening: str
    items: list[tuple[str, _Group | str]]  # each after its label
    closing: str


def shown(stored: str, longest: int = 20_000) -> Shown:
    text = _spelled(stored, _WIDTH) if len(stored) <= _LONGEST_PARSED else stored
    return Shown(text[:longest], len(stored.encode(errors="replace")), len(text) > longest)


def as_call(args: str, kwargs: str, longest: int = 160) -> str:
    """The start of the arguments, on one line."""
    if len(args) + len(kwargs) > 10 * longest:
        return f"{args[1:longest]}…" if args != "[]" else f"{kwargs[1:longest]}…"
    line = ", ".join(filter(None, (_spelled(text, None)[1:-1] for text in (args, kwargs))))
    return line if len(line) <= longest else f"{line[:longest]}…"


def _spelled(stored: str, width: int | None) -> str:
    try:
        return _laid_out(_part(json.loads(stored)), width, "")
    except Exception:  # What SQL stored may be anything.
        return stored


def _part(value: Any) -> _Group | str:
    if isinstance(value, list):
        return _Group("[", [("", _part(item)) for item in value], "]")
    if not isinstance(value, dict):
        return to_json(value) if isinstance(value, str) else repr(value)
    if TAG not in value or "value" not in value:
        return _Group("{", [(f"{to_json(k)}: ", _part(v)) for k, v in value.items()], "}")
    tag, inner = value[TAG], value["value"]
    if tag == "dict":
        return _Group(
            "{", [(f"{_laid_out(_part(k), None, '')}: ", _part(v)) for k, v in inner], "}"
        )
    if tag in _BRACKETS and inner:
        return _Group(_BRACKETS[tag][0], [("", _part(item)) for item in inner], _BRACKETS[tag][1])
    if "class" in value and isinstance(inner, dict) and TAG not in inner:
        return _Group(f"{value['class']}(", [(f"{k}=", _part(v)) for k, v in inner.items()], ")")
    if "class" in value or tag in ("frozenset", "failure"):
        return _Group(f"{value.get('class', tag)}(", [("", _part(inner))], ")")
    loaded = PLAIN.loads(to_json(value))
    return f"{tag}({loaded})" if tag in _AS_TEXT else repr(loaded)


def _laid_out(part: _Group | str, width: int | None, indent: str) -> str:
    if isinstance(part, str):
        return part
    inner = f"{indent}  "
    items = [label + _laid_out(item, width, inner) for label, item in part.items]
    line = f"{part.opening}{', '.join(items)}{part.closing}"
    if width is None or not items or len(indent + line) <= width:
        return line
    return "\n".join([part.opening, *(f"{inner}{item}," for item in items), indent + part.closing])
