"""The project's queue: its store, its transactions and its connections are Django's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import quote, urlencode

from asgiref.sync import SyncToAsync
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.utils.module_loading import autodiscover_modules

from leveret.app.task_queue import TaskQueue
from leveret.core.errors import InvalidValue
from leveret.core.records import Claim
from leveret.runtime.engine import Engine

_DEFAULTS: dict[str, Any] = {"DATABASE": DEFAULT_DB_ALIAS, "MODULES": []}
_FOR_DJANGO = {"pool", "isolation_level", "server_side_binding", "assume_role"}
_FOR_DJANGO |= {"prepare_threshold", "cursor_factory", "client_encoding", "context"}

tasks = TaskQueue()
_engine = Engine.of(tasks)


def find_tasks() -> None:
    autodiscover_modules("tasks")
    modules = _setting("MODULES")
    for name in [modules] if isinstance(modules, str) else modules:
        import_module(name)


def _setting(name: str) -> Any:
    given = getattr(settings, "LEVERET", {})
    if unknown := given.keys() - _DEFAULTS.keys():
        raise InvalidValue(f"settings.LEVERET has {min(unknown)!r}; it takes DATABASE and MODULES.")
    return given.get(name, _DEFAULTS[name])


def _connection() -> Any:
    if (alias := _setting("DATABASE")) not in connections:
        raise InvalidValue(f"settings.LEVERET names the database {alias!r}, which DATABASES lacks.")
    return connections[alias]


def _url() -> str:
    connection = _connection()
    database = connection.settings_dict
    if connection.vendor == "sqlite" and connection.is_in_memory_db():
        raise InvalidValue(
            "Django's database is in memory, where no worker can reach it. In a test, use "
            "leveret.testing.isolated() or the leveret_queue fixture."
        )
    if connection.vendor == "sqlite":
        return f"sqlite:///{database['NAME']}"
    if connection.vendor != "postgresql":
        raise InvalidValue(
            f"Leveret can't use Django's {connection.vendor} database. Add a PostgreSQL or SQLite "
            "one to DATABASES, and name it in settings.LEVERET['DATABASE']."
        )
    given = {key.lower(): database[key] for key in ("HOST", "PORT", "USER", "PASSWORD")}
    given |= {key: value for key, value in database["OPTIONS"].items() if key not in _FOR_DJANGO}
    query = urlencode({key: value for key, value in given.items() if value}, quote_via=quote)
    return f"postgresql:///{quote(database['NAME'] or '', safe='')}?{query}"


def _open_transaction() -> Any:
    connection = _connection()
    is_open = connection.in_atomic_block or (connection.connection and not connection.autocommit)
    return connection if is_open and not _engine.stand_in and _engine.url == _url() else None


def _close_stale_connections() -> None:
    for connection in connections.all(initialized_only=True):
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
            # Django looks only after an error, which would cost a task an attempt.
            if connection.connection is not None and not connection.is_usable():
                connection.close()


@contextmanager
def _fresh_connections(claim: Claim) -> Iterator[None]:
    definition = _engine.find(claim.task_name)

    def close() -> None:
        if definition and definition.is_async:
            # Its queries run on this one thread, in turn after this.
            SyncToAsync.single_thread_executor.submit(_close_stale_connections)
        else:
            _close_stale_connections()

    close()
    try:
        yield
    finally:
        close()


_engine.app = "leveret.contrib.django.app"
_engine.default_url = _url
_engine.default_connection = _open_transaction
_engine.around_run.append(_fresh_connections)
