"""What a page is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from leveret.admin.service import Admin
from leveret.runtime.fleet import Fleet

T = TypeVar("T")


class View(NamedTuple):
    template: str
    title: str
    values: dict[str, Any]
    status: int = 200


@dataclass
class Slice(Generic[T]):
    """One page of a list, which the query's `parameter` numbers from 1."""

    items: Sequence[T]
    start: int
    total: int
    number: int
    parameter: str


@dataclass
class Visit:
    admin: Admin
    query: Mapping[str, str]
    # What an open page keeps from one rendering to the next.
    memory: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.store = self.admin.store
        self.fleet = Fleet(self.store)

    def slice(
        self, items: Sequence[T], size: int, parameter: str = "page", default: int = 1
    ) -> Slice[T]:
        given = self.query.get(parameter, "")
        last = max(-(-len(items) // size), 1)
        number = min(max(int(given[:9]) if given.isdecimal() else default, 1), last)
        start = (number - 1) * size
        return Slice(items[start : start + size], start, len(items), number, parameter)


def problem_view(problem: str, status: int) -> View:
    return View("problem", "This can't be shown", {"problem": problem}, status)


def is_search(query: Mapping[str, str]) -> bool:
    return bool(query.get("search") or query.get("error"))
