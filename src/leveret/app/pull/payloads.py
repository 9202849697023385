"""The codec for payloads: Leveret's own types, and BSON's where pymongo is installed."""

from __future__ import annotations

from functools import cache

from leveret.core.codec import PLAIN, Codec
from leveret.core.scalars import Scalar


@cache
def codec() -> Codec:
    try:
        from bson import Binary, Decimal128, Int64, ObjectId, Timestamp
    except ImportError:
        return PLAIN
    return Codec(
        scalars=[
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
        ]
    )
