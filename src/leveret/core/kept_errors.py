"""An exception as JSON and back, so that a replay takes the branch that the first run took."""

from __future__ import annotations

import inspect
import json
from contextlib import suppress
from typing import Any

from leveret.core.codec import MAX_BYTES, PLAIN, to_json
from leveret.core.errors import LeveretError
from leveret.core.text import clip, storable


def dumps(error: Exception) -> str:
    """What can't be stored is left out, or among the `args` gives way to its `repr`."""
    lineage = [cls for cls in type(error).__mro__ if issubclass(cls, Exception)]
    slots = [n for cls in lineage for n, v in vars(cls).items() if inspect.ismemberdescriptor(v)]
    # To OSError, a `filename` of None is not the same as none.
    given = {name: value for name in slots if (value := getattr(error, name, None)) is not None}
    attributes = {name: _stored(value) for name, value in (given | vars(error)).items()}
    members = list(map(dumps, error.exceptions)) if isinstance(error, ExceptionGroup) else None
    return to_json(
        {
            "classes": [_path(cls) for cls in lineage],
            "args": [
                _stored(each) or to_json(storable(clip(repr(each), 2000))) for each in error.args
            ],
            "members": members,
            "attributes": {name: text for name, text in attributes.items() if text},
        }
    )


def loads(text: str) -> Exception:
    """Nothing is imported. A class that is not loaded gives way to its nearest base that is."""
    stored = json.loads(text)
    args = tuple(map(PLAIN.loads, stored["args"]))
    if members := stored["members"]:
        args = args[0], list(map(loads, members))
    loaded = {_path(cls): cls for cls in _descendants(Exception)}
    error = Exception(*args)
    for path in stored["classes"]:
        with suppress(Exception):
            error = _made(loaded[path], args)
            break
    for name, value in stored["attributes"].items():
        with suppress(Exception):  # It may be read-only.
            object.__setattr__(error, name, PLAIN.loads(value))
    return error


def _made(cls: Any, args: tuple[Any, ...]) -> Exception:
    """Without its own `__init__`, which need not take its `args`."""
    builtin = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error: Exception = builtin.__new__(cls, *args)
    with suppress(TypeError):
        builtin.__init__(error, *args)
    error.args = args
    return error


def _stored(value: object) -> str | None:
    with suppress(LeveretError):
        text = PLAIN.dumps(value, "It")
        return text if len(text) < MAX_BYTES // 16 else None
    return None


def _path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _descendants(cls: type) -> list[type]:
    """The latest last, since a class inside a function is made anew on each run."""
    children: list[type] = type.__subclasses__(cls)
    return [cls, *(each for child in children for each in _descendants(child))]
