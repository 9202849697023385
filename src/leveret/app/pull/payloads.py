"""The codec for payloads: Leveret's own types, and BSON's where pymongo is installed."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Any

from leveret.core.codec import Codec
from leveret.core.scalars import Scalar


def _dump_regex(regex: Any) -> list[Any]:
    return [os.fsdecode(regex.pattern), int(regex.flags)]


@cache
def codec() -> Codec:
    try:
        from bson import Binary, Decimal128, Int64, ObjectId, Regex, Timestamp
    except ImportError:
        return Codec()
    regex = Scalar(Regex, "regex", _dump_regex, lambda parts: Regex(*parts))
    return Codec(
        scalars=[
            regex,
            regex._replace(kind=re.Pattern),  # It comes back as a Regex, as it does from pymongo.
            Scalar(ObjectId, "objectid", str, ObjectId),
            Scalar(Int64, "int64", int, Int64),
            Scalar(Decimal128, "decimal128", str, Decimal128),
            Scalar(Timestamp, "timestamp", lambda t: [t.time, t.inc], lambda t: Timestamp(*t)),
            Scalar(
                Binary,
                "binary",
                lambda data: [data.hex(), data.subtype],
                lambda parts: Binary(bytes.fromhex(parts[0]), parts[1]),
            ),
        ],
    )
