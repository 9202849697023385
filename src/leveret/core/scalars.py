"""How each value that JSON lacks, and that holds no other values, is written."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from leveret.core.errors import TaskFailed
from leveret.core.text import storable

SURROGATE = re.compile("[\ud800-\udfff]")

_Clock = TypeVar("_Clock", datetime, time)


class Scalar(NamedTuple):
    kind: type
    tag: str
    dump: Callable[[Any], Any]
    load: Callable[[Any], Any]


def _dump_clock(value: datetime | time) -> str:
    """ISO 8601, then the zone's name in brackets as in RFC 9557."""
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return f"{value.isoformat()}[{zone}]" if zone else value.isoformat()


def _load_clock(kind: type[_Clock], text: str) -> _Clock:
    iso, _, zone = text.removesuffix("]").partition("[")
    value = kind.fromisoformat(iso)
    if not zone:
        return value
    zoned = value.replace(tzinfo=ZoneInfo(zone))
    # The offset tells the two readings of a repeated hour apart.
    return zoned if zoned.utcoffset() == value.utcoffset() else zoned.replace(fold=1)


def _dump_bytes(value: bytes) -> str:
    return b64encode(value).decode()


def _dump_failure(failure: TaskFailed) -> dict[str, str | None]:
    fields = zip(("error", "status", "traceback", "task_id"), failure.args, strict=True)
    return {name: None if text is None else storable(str(text)) for name, text in fields}


SCALARS = (
    Scalar(datetime, "datetime", _dump_clock, lambda text: _load_clock(datetime, text)),
    Scalar(time, "time", _dump_clock, lambda text: _load_clock(time, text)),
    Scalar(date, "date", date.isoformat, date.fromisoformat),
    Scalar(
        timedelta,
        "timedelta",
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
    Scalar(Decimal, "decimal", str, Decimal),
    Scalar(UUID, "uuid", str, UUID),
    Scalar(bytes, "bytes", _dump_bytes, b64decode),
    Scalar(TaskFailed, "failure", _dump_failure, lambda fields: TaskFailed(**fields)),
    # Only the floats and strings that JSON can't carry: infinities, NaN, lone surrogates.
    Scalar(float, "float", repr, float),
    Scalar(
        str,
        "str",
        lambda text: _dump_bytes(text.encode(errors="surrogatepass")),
        lambda text: b64decode(text).decode(errors="surrogatepass"),
    ),
)
