"""Durations and moments as users give them. Inside Leveret both are float seconds."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from leveret.core.errors import InvalidType, InvalidValue

Duration = float | timedelta
Moment = datetime | str

LONGEST = 100 * 365 * 86400.0
_LAST_MOMENT = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


def to_seconds(value: object, name: str) -> float:
    """A duration of zero or more."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidType(f"{name} must be a number of seconds or a timedelta, not {value!r}.")
    if not 0 <= value <= LONGEST:
        raise InvalidValue(f"{name} must be between 0 seconds and 100 years, not {value!r}.")
    return float(value)


def to_positive_seconds(value: object, name: str) -> float:
    seconds = to_seconds(value, name)
    if seconds == 0:
        raise InvalidValue(f"{name} must be more than 0 seconds.")
    return seconds


def to_timestamp(value: object, name: str) -> float:
    """A datetime or ISO 8601 text. Without a zone it is UTC."""
    if isinstance(value, str):
        text = value.strip().upper().removesuffix("UTC").strip()
        try:
            value = datetime.fromisoformat(text)
        except ValueError:
            raise InvalidValue(
                f"{name} must be an ISO 8601 time such as 2027-01-31T09:00:00Z, not {value!r}."
            ) from None
    if not isinstance(value, datetime):
        raise InvalidType(f"{name} must be a datetime or ISO 8601 text, not {value!r}.")
    aware = value if value.utcoffset() is not None else value.replace(tzinfo=UTC)
    return min(max(aware.timestamp(), 0.0), _LAST_MOMENT)


def to_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def optional_datetime(timestamp: float | None) -> datetime | None:
    return None if timestamp is None else to_datetime(timestamp)


def in_words(timestamp: float) -> str:
    return f"{to_datetime(timestamp):%Y-%m-%d %H:%M:%S} UTC"
