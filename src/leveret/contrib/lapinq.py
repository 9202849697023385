"""Copies the tasks of a lapinq 1.0.0 database."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, Self

import psycopg
from psycopg.rows import dict_row

from leveret.core.codec import PLAIN, to_json
from leveret.core.errors import InvalidValue, LeveretError
from leveret.core.extras import Extras
from leveret.core.records import ENDINGS, UNRESOLVED, TaskRecord
from leveret.core.settings import Settings
from leveret.stores import clean_url
from leveret.stores.postgres.connections import Address
from leveret.stores.protocol import Store

_BATCH = 1000


class LapinqImport:
    """Reads from one read-only snapshot. A task that was running comes over as pending."""

    def __init__(self, url: str) -> None:
        if not (url := clean_url(url)).startswith("postgresql"):
            raise InvalidValue("lapinq's URL must be a postgresql:// one.")
        self._address = Address(url, Settings.from_environment())

    def __enter__(self) -> Self:
        self._connection = self._address.connect()
        with self._translating():
            self._connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            [(self.total,)] = self._connection.execute("SELECT count(*) FROM lapinq_tasks")
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def copy_to(self, store: Store) -> Iterator[int]:
        """Yields how many each batch added."""
        with self._translating(), self._connection.cursor("tasks", row_factory=dict_row) as rows:
            rows.execute("SELECT * FROM lapinq_tasks")
            while batch := rows.fetchmany(_BATCH):
                yield len(store.queries.insert(list(map(_to_record, batch))))

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            self._connection.close()
            if isinstance(error, psycopg.errors.UndefinedTable):
                where = self._address.description
                raise InvalidValue(f"{where} has no lapinq_tasks table to import.") from None
            raise self._address.translate(error) from None


def _to_record(row: dict[str, Any]) -> TaskRecord:
    times = {name: value.timestamp() for name, value in row.items() if isinstance(value, datetime)}
    has_ended, attempts = row["status"] in ENDINGS, max(row["max_retries"], 1)
    ttl = row.get("ttl_seconds")
    options = {"queue_name": row["queue_name"], "priority": row["priority"], "ttl_seconds": ttl}
    options |= {"max_attempts": attempts, "scheduled_at": row["scheduled_at"].isoformat()}
    extras = Extras(unchecked=True, options=options, sent_as=(row["task_name"], row["module_path"]))
    fields: dict[str, Any] = {name: times.get(name, row.get(name)) for name in TaskRecord._fields}
    try:
        fields |= {name: _stored(row[name]) for name in ("args", "kwargs", "result")}
    except LeveretError as error:
        raise InvalidValue(f"lapinq's task {row['id']} can't be imported. {error}") from None
    fields |= {
        "stage": row["status"] if has_ended else UNRESOLVED,
        # lapinq counts only the attempts that failed.
        "attempts": row["attempts"] + (row["status"] == "completed"),
        "max_attempts": attempts,
        "crashes": 0,
        "completed_at": times.get("completed_at", times["created_at"]) if has_ended else None,
        "started_at": times.get("started_at") if has_ended else None,
        "expires_at": None if ttl is None or has_ended else times["created_at"] + ttl,
        "extras": to_json(extras),
    }
    return TaskRecord(**fields)


def _stored(value: Any) -> str | None:
    """lapinq keeps some values as JSON inside a string, and some results as bare text."""
    if value is None:
        return None
    with suppress(ValueError):
        value = json.loads(value) if isinstance(value, str) else value
    return PLAIN.dumps(value, "A value")
