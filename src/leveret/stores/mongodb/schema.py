"""Migrations, each a list of commands that can be repeated. Never change a released one."""

from __future__ import annotations

import json
import uuid

from pymongo.errors import OperationFailure

from leveret.core.errors import SchemaError
from leveret.stores.mongodb.database import (
    BATCHES,
    EDGES,
    HINTS,
    MIGRATIONS,
    TASKS,
    Collections,
    Document,
    ids_of,
)

_OLDEST_WIRE_VERSION = 17  # MongoDB 6.0, the first with $in in a partial index
_ALREADY_EXISTS = 48
_IS_SET = {"$exists": True}
_QUEUE_ORDER = {"priority": -1, "scheduled_at": 1, "_id": 1}


def _index(name: str, key: Document, where: Document | None = None, **more: bool) -> Document:
    return {"name": name, "key": key, **more} | (
        {"partialFilterExpression": where} if where else {}
    )


# All are partial, so that a plain task is in one of them at a time. A filter's fields lead the
# key where that lets `distinct` skip from one value to the next.
_TASK_INDEXES = [
    _index("ready", {"stage": 1, "lane": 1, **_QUEUE_ORDER}, {"stage": "ready"}),
    _index("parked", {"parked": 1, **_QUEUE_ORDER}, {"parked": {"$gt": ""}}),
    _index(
        "stage",
        {"stage": 1, "scheduled_at": 1},
        {"stage": {"$in": ["scheduled", "blocked", "running"]}},
    ),
    _index("unresolved", {"stage": 1, "task_name": 1, "module_path": 1}, {"stage": "unresolved"}),
    _index("history", {"stage": 1, "completed_at": 1, "_id": 1}, {"ended": True}),
    _index("expiry", {"expires_at": 1}, {"expires_at": _IS_SET, "ended": False}),
    _index("unique", {"unique_key": 1, "key_slot": 1}, {"key_slot": _IS_SET}, unique=True),
    _index("permit", {"concurrency_key": 1, "permit": 1}, {"permit": _IS_SET}, unique=True),
    _index("batch", {"batch": 1}, {"batch": _IS_SET}),
    _index("news", {"news": 1}, {"news": _IS_SET, "awaited": True}),
    _index("review", {"review": 1}, {"review": _IS_SET}),
    _index("flow", {"flow_id": 1, "_id": 1}, {"flow_id": _IS_SET}),
    _index("locked", {"task_name": 1, "locked_at": 1}, {"locked_at": _IS_SET}),
]

MIGRATION_COMMANDS: dict[str, list[Document]] = {
    "0001_initial": [
        {"createIndexes": TASKS, "indexes": _TASK_INDEXES},
        {
            "createIndexes": EDGES,
            "indexes": [
                _index("parent", {"parent_id": 1}),
                _index("child", {"child_id": 1, "holds": 1, "ending": 1}),
            ],
        },
        {"createIndexes": "leveret_alarms", "indexes": [_index("wake", {"wake_at": 1})]},
        {"createIndexes": "leveret_revocations", "indexes": [_index("aim", {"aim": 1})]},
        {"create": BATCHES},
        {"create": HINTS, "capped": True, "size": 65536},
    ],
}


def migrate(db: Collections) -> list[str]:
    """Several processes may run a migration at once; the one that records it returns its name."""
    applied = []
    for name in _missing(db):
        for command in MIGRATION_COMMANDS[name]:
            try:
                db.database.command(command)
            except OperationFailure as error:
                if error.code != _ALREADY_EXISTS:
                    raise
        # `store` tells this database from one of the same name on another server.
        record = {"$setOnInsert": {"store": str(uuid.uuid4())}}
        if db.database[MIGRATIONS].update_one({"_id": name}, record, upsert=True).did_upsert:
            applied.append(name)
    return applied


def require(db: Collections) -> None:
    if missing := _missing(db):
        raise SchemaError(
            f"The database lacks the migrations {', '.join(missing)}, and LEVERET_AUTO_MIGRATE is "
            "off. Run `leveret migrate`."
        )


def script() -> str:
    lines = ["// Leveret's migrations. Apply them with: mongosh URL FILE"]
    for name, commands in MIGRATION_COMMANDS.items():
        record = f'{{_id: "{name}"}}, {{$setOnInsert: {{store: UUID()}}}}, {{upsert: true}}'
        lines += [
            f'if (!db.{MIGRATIONS}.findOne({{_id: "{name}"}})) {{',
            *(f"  db.runCommand({json.dumps(command)});" for command in commands),
            f"  db.{MIGRATIONS}.updateOne({record});",
            "}",
        ]
    return "\n".join(lines) + "\n"


def _missing(db: Collections) -> list[str]:
    if db.hello()["maxWireVersion"] < _OLDEST_WIRE_VERSION:
        raise SchemaError("Leveret needs MongoDB 6.0 or later. Upgrade the server.")
    applied = set(map(str, ids_of(db.database[MIGRATIONS].find({}, ["_id"]))))
    if unknown := sorted(applied - set(MIGRATION_COMMANDS)):
        raise SchemaError(
            f"The database has migrations from a newer Leveret ({', '.join(unknown)}). "
            "Upgrade Leveret."
        )
    return [name for name in MIGRATION_COMMANDS if name not in applied]
