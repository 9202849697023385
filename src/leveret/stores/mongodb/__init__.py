"""The MongoDB store. It needs no transactions, so it also runs on a standalone server.

Each change of a task is one atomic write to its document. Where more must follow, that same write
leaves a mark, and the steps that follow can be repeated by anyone who finds it: see `batches`
and `edges`.
"""

from leveret.core.errors import missing_extra

try:
    import pymongo  # noqa: F401
except ImportError:
    raise missing_extra("MongoDB", "mongodb") from None

from leveret.stores.mongodb.store import MongoStore

__all__ = ["MongoStore"]
