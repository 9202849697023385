"""The PostgreSQL store. It relies on no session state, so it works through a transaction pooler."""

from leveret.stores.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
