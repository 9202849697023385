"""The databases that can hold a queue, and the choice among them by URL."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from leveret.core.errors import InvalidType, InvalidValue, missing_extra

if TYPE_CHECKING:
    from leveret.core.settings import Settings
    from leveret.stores.protocol import Store

DEFAULT_URL = "sqlite:///leveret.db"

_SCHEME = re.compile(r"([a-z][a-z0-9]*)(\+[a-z0-9_]+)?://", re.IGNORECASE)
_KINDS = {
    "sqlite": "sqlite",
    "sqlite3": "sqlite",
    "postgres": "postgresql",
    "postgresql": "postgresql",
    "postgis": "postgresql",
    "pgsql": "postgresql",
    "mongodb": "mongodb",
    "http": "http",
    "https": "https",
}


def clean_url(url: object) -> str:
    """The URL without the quotes, letter case and driver names that other tools give it."""
    if not isinstance(url, str):
        raise InvalidType(f"The database URL must be text, not {type(url).__name__}.")
    url = url.strip().strip("'\"")
    match = _SCHEME.match(url)
    kind = _KINDS.get(match[1].lower()) if match else None
    if not match or not kind:
        # Never the URL itself, which may hold a password.
        problem = f"the unknown scheme {match[1]!r}" if match else "no scheme"
        raise InvalidValue(
            f"The database URL has {problem}. Use sqlite:///file.db, "
            "postgresql://user:password@host/database or mongodb://host/database."
        )
    if kind == "mongodb" and (match[2] or "").lower() == "+srv":
        kind = "mongodb+srv"
    return f"{kind}://{url[match.end() :]}"


def is_server_url(url: str) -> bool:
    return clean_url(url).startswith("http")


def open_store(url: str, settings: Settings) -> Store:
    """The store at a URL. This loads its driver, and opens no connection."""
    url = clean_url(url)
    if url.startswith("sqlite"):
        from leveret.stores.sqlite import SqliteStore

        return SqliteStore(url, settings)
    if url.startswith("postgresql"):
        from leveret.stores.postgres import PostgresStore

        return PostgresStore(url, settings)
    if url.startswith("mongodb"):
        try:
            from leveret.stores.mongodb import MongoStore
        except ModuleNotFoundError as error:
            raise missing_extra("A MongoDB store", "mongodb") from error
        return MongoStore(url, settings)
    raise InvalidValue(
        "This needs the database itself, not a server's URL. "
        "Give --database-url or set LEVERET_DATABASE_URL."
    )
