"""From a URL or the caller's database to migrated collections, and from driver errors to ours."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, unquote

import pymongo
from bson.errors import BSONError
from pymongo import MongoClient, errors
from pymongo.database import Database

from leveret.core.errors import InvalidValue, LeveretError, StoreError, StoreUnavailable
from leveret.core.settings import Settings
from leveret.core.text import clip
from leveret.stores import deadlines
from leveret.stores.mongodb import schema
from leveret.stores.mongodb.database import Collections

_OUTAGES = (errors.ConnectionFailure, errors.ExecutionTimeout, errors.WriteConcernError)
_SHUTTING_DOWN = {91, 189, 11600, 11602}
_LONGEST_SEARCH = 5.0
_LONGEST_FAREWELL = 1.0


class Address:
    """A connection string. The driver parses it in full, but only when it connects."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.strip().partition("://")
        self.url = f"{scheme.lower()}://{rest}"
        # An unescaped password can hold any of the delimiters, and must not show even then.
        before, at, after = rest.rpartition("@")
        in_options = "/" in before and "?" in before and "=" in before and "/" not in after
        location, _, query = (rest if in_options or not at else after).partition("?")
        hosts, _, name = location.rpartition("@")[2].partition("/")
        self.database = unquote(name).strip("/")
        self.options = {option.lower() for option in parse_qs(query)}
        self.description = f"{scheme.lower()}://{hosts}/{self.database}"
        if not self.database:
            raise InvalidValue(
                f"The MongoDB URL names no database. Add one after the host: "
                f"{self.description}myapp. If the user is defined in `admin`, also add "
                "?authSource=admin, since the login is by default in the database named."
            )

    def connect(self, settings: Settings) -> Database[Any]:
        timeout = round(settings.db_timeout * 1000)
        defaults: dict[str, Any] = {
            "appname": "leveret",
            "maxPoolSize": settings.pool_size,
            "connectTimeoutMS": timeout,
            "socketTimeoutMS": round(deadlines.for_an_answer(settings) * 1000),
            "waitQueueTimeoutMS": timeout,
            "serverSelectionTimeoutMS": min(timeout, _LONGEST_SEARCH * 1000),
        }
        options = {key: value for key, value in defaults.items() if key.lower() not in self.options}
        try:
            return MongoClient(self.url, **options)[self.database]
        except (errors.InvalidURI, ValueError):
            # The driver's message may quote a part of the password.
            raise InvalidValue(
                f"The URL for {self.description} is not a valid MongoDB URL. Check its port and "
                "options, and percent-encode any of :/?#[]@% in the user name and password."
            ) from None


class Connection:
    def __init__(self, source: Address | Database[Any], settings: Settings) -> None:
        self._source = source
        self._settings = settings
        # By process id: a forked child must neither use nor close its parent's sockets.
        self._databases: dict[int, Database[Any]] = {}
        self._ready: dict[int, Collections] = {}
        weakref.finalize(self, _close_own, self._databases)

    @property
    def description(self) -> str:
        if isinstance(self._source, Address):
            return self._source.description
        servers = self._source.client.topology_description.server_descriptions()
        hosts = ",".join(f"{host}:{port}" for host, port in sorted(servers))
        return f"mongodb://{hosts}/{self._source.name}"

    @contextmanager
    def open(self) -> Iterator[Collections]:
        ready = self._ready.get(os.getpid())
        with self._using(ready.database if ready else None):
            yield ready or self._prepare()

    def migrate(self) -> list[str]:
        with self._using(None) as database:
            return schema.migrate(Collections(database), self.description)

    @contextmanager
    def _using(self, database: Database[Any] | None) -> Iterator[Database[Any]]:
        try:
            database = self._database() if database is None else database
            yield database
        except LeveretError:
            raise
        except (errors.PyMongoError, BSONError, UnicodeEncodeError, OverflowError) as error:
            # After a timeout, the driver would go on to try each of its idle connections.
            is_spent = isinstance(error, errors.NetworkTimeout | errors.InvalidOperation)
            if is_spent and database is not None:
                self._give_up(database.client)
            raise self._translate(error) from error

    def close(self) -> None:
        self._ready.pop(os.getpid(), None)
        _close_own(self._databases)

    def _give_up(self, client: MongoClient[Any]) -> None:
        """Not its successor, which other threads may be using by now."""
        ready, current = self._ready.get(os.getpid()), self._databases.get(os.getpid())
        if ready and ready.database.client is client:
            self._ready.pop(os.getpid(), None)
        if current is not None and current.client is client:
            _close_own(self._databases)

    def _database(self) -> Database[Any]:
        if not isinstance(self._source, Address):
            return self._source
        database = self._databases.get(os.getpid())
        if database is None:
            made = self._source.connect(self._settings)
            database = self._databases.setdefault(os.getpid(), made)
            if database is not made:  # Another thread was quicker.
                made.client.close()
        return database

    def _prepare(self) -> Collections:
        collections = Collections(self._database())
        if self._settings.auto_migrate:
            schema.migrate(collections, self.description)
        else:
            schema.require(collections, self.description)
        return self._ready.setdefault(os.getpid(), collections)

    def _translate(self, error: Exception) -> StoreError:
        if isinstance(error, errors.NetworkTimeout):
            return deadlines.missed(self.description)
        reason = _reason(error)
        closed = isinstance(error, errors.InvalidOperation) and isinstance(self._source, Address)
        no_dns = isinstance(error, errors.ConfigurationError) and "DNS" in reason
        leaving = getattr(error, "code", None) in _SHUTTING_DOWN
        if isinstance(error, _OUTAGES) or _unconfirmed(error) or closed or no_dns or leaving:
            return StoreUnavailable(
                f"Can't reach MongoDB at {self.description}: {reason}. "
                "Check that it is running, and that the URL is right."
            )
        if "hint provided does not correspond to an existing index" in str(error):
            self._ready.pop(os.getpid(), None)
            return StoreUnavailable(
                f"Leveret's indexes in {self.description} are gone. If the database was dropped, "
                "the next call makes them again."
            )
        return StoreError(f"MongoDB at {self.description} refused the request: {reason}")


def _close_own(databases: dict[int, Database[Any]]) -> None:
    database = databases.pop(os.getpid(), None)
    if database is not None:
        with pymongo.timeout(_LONGEST_FAREWELL):
            database.client.close()


def _unconfirmed(error: Exception) -> bool:
    return isinstance(error, errors.BulkWriteError) and bool(error.details["writeConcernErrors"])


def _reason(error: Exception) -> str:
    """Without the topology and the whole request, which the driver appends."""
    if isinstance(error, errors.BulkWriteError):
        problems = error.details["writeErrors"] + error.details["writeConcernErrors"]
        return clip(problems[0]["errmsg"], 500)
    text = str(error)
    for appendix in (", full error:", " (configured timeouts:", ", Timeout:"):
        text = text.partition(appendix)[0]
    return clip(text, 500).rstrip(".")
