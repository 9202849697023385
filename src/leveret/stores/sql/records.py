"""`stores.protocol.Records` over any `Database`. A record's fields are its table's columns."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from leveret.core import records as kinds
from leveret.core.codec import to_json
from leveret.core.records import NewTask, Record, hints_after
from leveret.stores.protocol import R
from leveret.stores.sql import enqueue
from leveret.stores.sql.database import Database, Row, Session
from leveret.stores.sql.statements import column_types

_TABLES: dict[type[Record], str] = {
    kinds.Pause: "leveret_paused",
    kinds.Hold: "leveret_holds",
    kinds.PublishedSpec: "leveret_specs",
    kinds.Revocation: "leveret_revocations",
    kinds.WorkerRecord: "leveret_workers",
    kinds.Lease: "leveret_workers",
    kinds.WorkerProblem: "leveret_worker_problems",
    kinds.ScheduleRecord: "leveret_schedules",
    kinds.LockRecord: "leveret_locks",
    kinds.Logout: "leveret_logouts",
}
_AS_JSON = ("queues", "tasks")


class SqlRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, kind: type[R], keys: Sequence[str] | None = None) -> list[R]:
        table = _STATEMENTS[kind]
        rows = self._database.read(table.read_all if keys is None else table.read, keys=keys)
        return [kind._make(table.load(row)) for row in rows]  # type: ignore[misc]

    def write(self, records: Sequence[R]) -> None:
        if records:
            kind = type(records[0])
            # In key order, so that two writers can't deadlock.
            rows = sorted((tuple(_dump(each).values()) for each in records), key=lambda r: r[0])
            self._database.write(_STATEMENTS[kind].write, *hints_after(kind), rows=rows)

    def swap(self, old: R | None, new: R, tasks: Sequence[NewTask] = ()) -> bool:
        table = _STATEMENTS[type(new)]
        values = {"rows": [tuple(_dump(new).values())], **(_as_read(old) if old else {})}
        statement = table.replace if old else table.add
        if not tasks:
            return bool(self._database.write(statement, *hints_after(type(new)), **values))

        def work(session: Session) -> bool:
            if swapped := bool(session.run(statement, **values)):
                enqueue.enqueue(session, tasks)
            return swapped

        # A tick's unique key may be held by a caller's open transaction.
        return self._database.atomically(work, patient=not any(t.unique_key for t in tasks))

    def remove(self, records: Sequence[R]) -> int:
        def work(session: Session) -> int:
            statement = _STATEMENTS[kind := type(records[0])].remove
            session.hints.update(hints_after(kind))
            ordered = sorted(records, key=lambda record: record[0])
            return sum(len(session.run(statement, **_as_read(each))) for each in ordered)

        return self._database.atomically(work) if records else 0


class _Table:
    """The statements for one kind of record."""

    def __init__(self, kind: type[Any]) -> None:
        self._types = types = column_types(kind)
        name, (key, *others), columns = _TABLES[kind], types, ", ".join(types)
        rows = f":rows({', '.join(f'new_{each} {types[each]}' for each in types)}) AS o"
        insert = f"INSERT INTO {name} ({columns}) SELECT * FROM {rows} WHERE true ON CONFLICT"
        overwritten = ", ".join(f"{each} = excluded.{each}" for each in types)
        replaced = ", ".join(f"{each} = o.new_{each}" for each in types)
        as_read = " AND ".join([f"{key} = :old_{key}", *(f"{c} {{is}} :old_{c}" for c in others)])
        self.read_all = f"SELECT {columns} FROM {name} ORDER BY {key}"
        self.read = f"SELECT {columns} FROM {name} WHERE {key} IN :keys ORDER BY {key}"
        self.write = f"{insert} ({key}) DO UPDATE SET {overwritten}"
        self.add = f"{insert} DO NOTHING RETURNING 1"
        self.replace = f"UPDATE {name} SET {replaced} FROM {rows} WHERE {as_read} RETURNING 1"
        self.remove = f"DELETE FROM {name} WHERE {as_read} RETURNING 1"

    def load(self, row: Row) -> list[Any]:
        return [
            json.loads(value) if name in _AS_JSON else bool(value) if kind == "boolean" else value
            for (name, kind), value in zip(self._types.items(), row, strict=True)
        ]


_STATEMENTS: dict[type, _Table] = {kind: _Table(kind) for kind in _TABLES}


def _dump(record: Record) -> dict[str, Any]:
    fields = record._asdict()
    return fields | {name: to_json(fields[name]) for name in _AS_JSON if name in fields}


def _as_read(record: Record) -> dict[str, Any]:
    return {f"old_{name}": value for name, value in _dump(record).items()}
