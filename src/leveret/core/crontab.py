"""A schedule given field by field, with the meaning that huey gives it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from leveret.core.errors import InvalidType, InvalidValue

_RANGES = {
    "minute": range(60),
    "hour": range(24),
    "day": range(1, 32),
    "month": range(1, 13),
    "day_of_week": range(7),
}
_NAMES = {
    "month": "jan feb mar apr may jun jul aug sep oct nov dec",
    "day_of_week": "sun mon tue wed thu fri sat",
}
_TERM = re.compile(r"(?:\*|([0-9]{1,4})-([0-9]{1,4}))(?:/([0-9]{1,4}))?|([0-9]{1,4})")


@dataclass(frozen=True)
class Crontab:
    """Unlike in a cron expression, `day` and `day_of_week` must both match."""

    minute: frozenset[int]
    hour: frozenset[int]
    day: frozenset[int]
    month: frozenset[int]
    day_of_week: frozenset[int]

    def __call__(self, moment: datetime) -> bool:
        parts = (moment.minute, moment.hour, moment.day, moment.month, moment.isoweekday() % 7)
        return all(part in field for part, field in zip(parts, vars(self).values(), strict=True))

    def fields(self) -> list[str]:
        """The five fields in cron's notation."""
        return [_spell(sorted(values), _RANGES[name]) for name, values in vars(self).items()]


class _CrontabMaker:
    """`crontab(minute="0", hour="*/4")`: each field takes `*`, `n`, `m-n`, `/step` and commas.

    Sunday is 0 or 7, and a range may wrap around. A term that means nothing is always an error,
    so `strict` is accepted and changes nothing.
    """

    def __init__(self) -> None:
        self.hourly = partial(self, minute="0")
        self.daily = partial(self, minute="0", hour="0")

    def __call__(
        self,
        minute: str | int = "*",
        hour: str | int = "*",
        day: str | int = "*",
        month: str | int = "*",
        day_of_week: str | int = "*",
        strict: bool = False,
    ) -> Crontab:
        return Crontab(*map(_parse_field, _RANGES, (minute, hour, day, month, day_of_week)))


crontab = _CrontabMaker()


def _parse_field(name: str, given: object) -> frozenset[int]:
    if isinstance(given, bool) or not isinstance(given, str | int):
        raise InvalidType(f"crontab's {name} must be text or a whole number, not {given!r}.")
    text = "".join(str(given).lower().split())
    numbers = dict(zip(_NAMES.get(name, "").split(), _RANGES[name], strict=False))
    text = re.sub("[a-z]+", lambda word: str(numbers.get(word[0], word[0])), text)
    terms = [_parse_term(name, term) for term in text.split(",") if term]
    if not terms or not all(terms):
        allowed = _RANGES[name]
        raise InvalidValue(
            f"crontab's {name} can't be {given!r}. Use numbers from {allowed[0]} to {allowed[-1]}, "
            'as in "*", "*/2", "1-5" or "1,3".'
        )
    return frozenset(value for term in terms for value in term)


def _parse_term(name: str, term: str) -> list[int]:
    """Its values; none if it is malformed."""
    cycle = _RANGES[name]
    if not (match := _TERM.fullmatch(term)):
        return []
    first, last = int(match[1] or match[4] or cycle[0]), int(match[2] or match[4] or cycle[-1])
    step = int(match[3] or 1)
    highest = 7 if name == "day_of_week" else cycle[-1]
    if not step or not all(cycle[0] <= end <= highest for end in (first, last)):
        return []
    values = [*range(first, last + 1)] or [*range(first, cycle.stop), *range(cycle[0], last + 1)]
    return [value % cycle.stop for value in values[::step]]


def _spell(values: list[int], cycle: range) -> str:
    if values == list(cycle):
        return "*"
    if len(values) > 2:
        step = values[1] - values[0]
        if values == list(cycle[::step]):
            return f"*/{step}"
        if values == list(range(values[0], values[-1] + 1)):
            return f"{values[0]}-{values[-1]}"
    return ",".join(map(str, values))
