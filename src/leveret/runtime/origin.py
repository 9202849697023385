"""Tells a task that is defined again from another function that happens to have its name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple

_CONSTANTS = (str, bytes, int, float, type(None), Enum)


class _Import(NamedTuple):
    """One run of a module's top level. Each run has a code object of its own."""

    file: Path
    code: CodeType


class Origin:
    """What a function is made of. Its name and line say too little: all that pass through one
    decorator or factory share those, and differ only in what they close over."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._import = _current_import()
        self._code: list[object] = []
        self._constants: list[object] = []
        self._objects: list[object] = []
        self._places: list[str] = []
        for part in _parts(function, set()):
            if type(part) is FunctionType:
                code = part.__code__
                place = (
                    f"{code.co_name} at {Path(code.co_filename).resolve()}:{code.co_firstlineno}"
                )
                self._places.append(place)
                self._code.append((place, code if code.co_name == "<lambda>" else None))
            elif issubclass(type(part), _CONSTANTS):
                self._constants.append(part)
            else:
                self._objects.append(part)
        self._places = self._places or [repr(function)]

    def __str__(self) -> str:
        return " around ".join(self._places[:3])

    def is_reimport_of(self, other: Origin) -> bool:
        """As when a module is reloaded, or a script is also imported."""
        mine, theirs = self._import, other._import
        return bool(mine and theirs and mine.file == theirs.file and mine.code is not theirs.code)

    def has_code_of(self, other: Origin) -> bool:
        return self._code == other._code

    def has_constants_of(self, other: Origin) -> bool:
        return self._constants == other._constants

    def behaves_like(self, other: Origin) -> bool:
        if self.is_reimport_of(other):
            return True
        with suppress(Exception):  # Some objects, such as arrays, refuse to be compared.
            same_objects = self._objects == other._objects
            return same_objects and self.has_code_of(other) and self.has_constants_of(other)
        return False


def _parts(value: Any, seen: set[int]) -> Iterator[object]:
    # Not isinstance(), which would wake lazy objects.
    if type(value) is MethodType:
        inside = [value.__func__, value.__self__]
    elif type(value) is partial:
        inside = [value.func, *value.args, *value.keywords, *value.keywords.values()]
    elif type(value) is FunctionType and id(value) not in seen:
        seen.add(id(value))
        yield value
        inside = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # Its variable is yet to be assigned.
                inside.append(cell.cell_contents)
    elif type(value) is FunctionType:
        return
    elif callable(value) and (wrapped := inspect.getattr_static(value, "__wrapped__", None)):
        inside = [wrapped]
        yield value
    else:
        inside = []
        yield value
    for each in inside:
        yield from _parts(each, seen)


def importing_module() -> str:
    """The name of the module whose top level is running."""
    frame = _top_level()
    return str(frame.f_globals.get("__name__")) if frame else ""


def _top_level() -> FrameType | None:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame


def _current_import() -> _Import | None:
    frame = _top_level()
    # A prompt and exec() run top-level code too, a statement at a time.
    if frame and frame.f_globals.get("__file__") and not frame.f_code.co_filename.startswith("<"):
        return _Import(Path(frame.f_code.co_filename).resolve(), frame.f_code)
    return None
