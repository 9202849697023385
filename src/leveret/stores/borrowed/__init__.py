"""The caller's own connection, so that an enqueue is part of the caller's transaction."""

from leveret.stores.borrowed.drivers import sqlstate
from leveret.stores.borrowed.transaction import Borrowed, OnLoop, borrow, is_async

__all__ = ["Borrowed", "OnLoop", "borrow", "is_async", "sqlstate"]
