"""Hints from a change stream or, on a standalone server, from the tail of a capped collection."""

from __future__ import annotations

import time
from contextlib import suppress

from bson import Int64
from pymongo.client_session import ClientSession
from pymongo.errors import OperationFailure, PyMongoError

from leveret.core import records
from leveret.core.records import (
    BLOCKED,
    CONTROL,
    DONE,
    ENDINGS,
    GATHERING,
    READY,
    SCHEDULED,
    UNRESOLVED,
    Hint,
)
from leveret.stores.mongodb.connection import Connection
from leveret.stores.mongodb.database import (
    BATCHES,
    HINTS,
    HOLDS,
    PAUSES,
    REVOCATIONS,
    TASKS,
    TIMETABLE,
    Collections,
    Document,
    among,
)
from leveret.stores.mongodb.documents import IS_SET

_LONGEST_WAIT = 1.0  # well within the socket's timeout
_POSITION_LOST = {43, 136, 237, 280, 286}
_CONTROLS = (PAUSES, HOLDS, REVOCATIONS)
_ARRIVING = (READY, SCHEDULED, GATHERING, BLOCKED, UNRESOLVED)
_CHANGES: list[Document] = [
    {"$changeStream": {}},
    {
        "$match": {
            "$or": [
                {"ns.coll": among(_CONTROLS)},
                {"ns.coll": BATCHES, "fullDocument.in_transaction": True},
                {"ns.coll": TASKS, "fullDocument.stage": among([*_ARRIVING, *ENDINGS])},
                {"ns.coll": TASKS, "fullDocument.cancel_requested": True},
                {"updateDescription.updatedFields.stage": among([*_ARRIVING, *ENDINGS])},
                {"updateDescription.updatedFields.cancel_requested": True},
                # Edits only. A worker that moves a schedule on has nothing to tell.
                {"ns.coll": TIMETABLE, "fullDocument.paused": False},
                {"ns.coll": TIMETABLE, "updateDescription.updatedFields.paused": False},
                {"ns.coll": TIMETABLE, "updateDescription.updatedFields.rule": IS_SET},
            ],
            "ns.coll": among([TASKS, BATCHES, TIMETABLE, *_CONTROLS]),
        }
    },
    {
        "$project": {
            "collection": "$ns.coll",
            "stage": {"$ifNull": ["$fullDocument.stage", "$updateDescription.updatedFields.stage"]},
        }
    },
]


class MongoListener:
    """Drives its cursor by hand, since the driver's can't be given a timeout for each wait."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cursor: tuple[Collections, ClientSession, Int64, str] | None = None

    def wait(self, timeout: float) -> set[Hint]:
        deadline = time.monotonic() + timeout
        try:
            with self._connection.open() as db:
                while self._cursor and self._cursor[0] is db:
                    hints = self._next(min(deadline - time.monotonic(), _LONGEST_WAIT))
                    if hints or time.monotonic() > deadline:
                        return hints
                self.close()
                self._open(db)
                return set(records.HINTS)
        except BaseException:
            self._forget()
            raise

    def close(self) -> None:
        if cursor := self._cursor:
            db, session, cursor_id, collection = cursor
            with suppress(PyMongoError):
                db.database.command("killCursors", collection, cursors=[cursor_id], session=session)
        self._forget()

    def _forget(self) -> None:
        cursor, self._cursor = self._cursor, None
        if cursor:
            cursor[1].end_session()

    def _open(self, db: Collections) -> None:
        if db.replicated:
            command = {"aggregate": 1, "pipeline": _CHANGES, "cursor": {}}
        else:
            db.ring(DONE)  # A cursor on an empty collection ends at once.
            command = {"find": HINTS, "tailable": True, "awaitData": True, "batchSize": 100_000}
        session = db.database.client.start_session()
        cursor = db.database.command(command, session=session)["cursor"]
        self._cursor = (db, session, Int64(cursor["id"]), cursor["ns"].partition(".")[2])

    def _next(self, seconds: float) -> set[Hint]:
        assert self._cursor  # noqa: S101
        db, session, cursor_id, collection = self._cursor
        wait = max(round(seconds * 1000), 1)
        try:
            cursor = db.database.command(
                "getMore", cursor_id, collection=collection, maxTimeMS=wait, session=session
            )["cursor"]
        except OperationFailure as error:
            if error.code not in _POSITION_LOST:
                raise
            cursor = {"id": 0, "nextBatch": []}
        if not cursor["id"]:
            self._forget()
        return {hint for event in cursor["nextBatch"] for hint in _meaning(event)}


def _meaning(event: Document) -> list[Hint]:
    if "hints" in event:
        return list(event["hints"])
    if event["collection"] in _CONTROLS:
        return [CONTROL, records.WORK]
    if event["collection"] in (BATCHES, TIMETABLE) or event.get("stage") in _ARRIVING:
        return [records.WORK]
    # An ending may free a permit. What remains is a request to cancel.
    return [DONE, records.WORK] if event.get("stage") in ENDINGS else [CONTROL]
