"""The embedded store: one file, shared by any number of processes on one machine."""

from leveret.stores.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
