"""One item of a batch task, as a call."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from leveret.core.arguments import Arguments, TaskSignature
from leveret.core.errors import InvalidType
from leveret.core.signatures import outermost_signature


class ItemSignature(TaskSignature):
    """Of a batch task: its function takes a list and returns one, but a call is for one item."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        try:
            outermost_signature(function).bind([])
        except TypeError:
            raise InvalidType(f"The batch task {name} must take one argument: a list.") from None
        super().__init__(lambda item: None, name)
        self._whole = TaskSignature(function, name)

    def with_parent_value(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], value: Any
    ) -> Arguments:
        return self.convert([value], {})

    @cached_property
    def _hints(self) -> dict[str, Any]:
        hints, first = self._whole._hints, next(iter(self._whole.names), "")
        return {"item": _element_of(hints.get(first)), "return": _element_of(hints.get("return"))}


def _element_of(hint: Any) -> Any:
    """X, for `list[X]` and for `Sequence[X] | None`."""
    for each in [hint, *typing.get_args(hint)]:
        if typing.get_origin(each) in (list, Sequence, Iterable) and typing.get_args(each):
            return typing.get_args(each)[0]
    return Any
