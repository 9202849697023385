"""Whose turn it is to work off a mark.

Anyone may, but if all did, each would repeat the work of every other. So a mark is left to its
writer for a second or two. It is an `ObjectId`, which holds the second and the process that made
it.
"""

from __future__ import annotations

from bson import ObjectId

from leveret.stores.mongodb.database import Document
from leveret.stores.mongodb.documents import IS_SET

ANYONES = ObjectId(bytes(12))  # for a new task whose writer can't follow up


def marked(field: str, *, by_anyone: bool) -> Document:
    """A query for this process's marks, and for those that others have left lying."""
    if by_anyone:
        return {field: IS_SET}
    stamp = ObjectId().binary
    now, process = int.from_bytes(stamp[:4]), stamp[4:9]
    recent = range(now - 1, now + 2)  # Clocks differ, so one from the future counts as old.
    ours = [
        {field: {"$gte": _mark(s, process), "$lte": _mark(s, process, b"\xff")}} for s in recent
    ]
    theirs = {field: {"$gte": _mark(recent.start), "$lt": _mark(recent.stop)}, "$nor": ours}
    return {field: IS_SET, "$nor": [theirs]}  # An `$or` would take twice as long to plan.


def _mark(second: int, process: bytes = b"", filler: bytes = b"\0") -> ObjectId:
    return ObjectId((second.to_bytes(4) + process).ljust(12, filler))
