"""Leveret's collections in one database, with the guarantees that the store relies on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bson import CodecOptions
from pymongo import ReadPreference, WriteConcern
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.errors import BulkWriteError, PyMongoError
from pymongo.read_concern import ReadConcern

from leveret.core.records import Hint
from leveret.stores.mongodb.clock import Clock

Document = dict[str, Any]

TASKS = "leveret_tasks"
EDGES = "leveret_edges"
BATCHES = "leveret_batches"
STEPS = "leveret_steps"
EVENTS = "leveret_events"
TIMETABLE = "leveret_timetable"
HINTS = "leveret_hints"
WORKERS = "leveret_workers"
PAUSES = "leveret_pauses"
HOLDS = "leveret_holds"
REVOCATIONS = "leveret_revocations"
SCHEDULES = "leveret_schedules"

DUPLICATE_KEY = 11000
_CODEC: CodecOptions[Document] = CodecOptions(tz_aware=True)
_IDS_A_COMMAND = 20_000


class Collections:
    """Whatever the client's own options, reads go to the primary and writes are journaled."""

    def __init__(self, database: Database[Any]) -> None:
        given = database.write_concern.document
        durable = WriteConcern(w=given.get("w") or None, wtimeout=given.get("wtimeout"), j=True)
        self.database: Database[Document] = database.with_options(
            _CODEC, ReadPreference.PRIMARY, durable, ReadConcern("local")
        )
        hello = self.hello()
        self.replicated = "setName" in hello or hello.get("msg") == "isdbgrid"
        self.clock = Clock(lambda: float(self.hello()["localTime"].timestamp()))
        self.tasks = self.database[TASKS]
        self.edges = self.database[EDGES]
        self.batches = self.database[BATCHES]
        self.steps = self.database[STEPS]
        self.events = self.database[EVENTS]
        self.timetable = self.database[TIMETABLE]
        self.limits = self.database.leveret_gates
        self.alarms = self.database.leveret_alarms
        self.workers = self.database[WORKERS]
        self.pauses = self.database[PAUSES]
        self.holds = self.database[HOLDS]
        self.values = self.database.leveret_values
        self.revocations = self.database[REVOCATIONS]
        self.schedules = self.database[SCHEDULES]

    def hello(self) -> Document:
        return self.database.command("hello", codec_options=_CODEC)

    def uptime(self) -> float:
        """Seconds since this server started, or up to one less.

        `serverStatus` would need a privilege that an application's user lacks, but the id of the
        server's process holds the second in which it began.
        """
        hello = self.hello()
        began = hello["topologyVersion"]["processId"].generation_time
        return max(float((hello["localTime"] - began).total_seconds()) - 1, 0.0)

    def unflushed(self, collection: Collection[Document]) -> Collection[Document]:
        """For a step that is redone if lost, or that a journaled write follows.

        One server's journal keeps writes in order. A failover need not, so a replica set waits.
        """
        if self.replicated:
            return collection
        return collection.with_options(write_concern=WriteConcern(j=False))

    def ring(self, *hints: Hint) -> None:
        """Wake the listeners of a standalone server, which has no change streams."""
        if hints and not self.replicated:
            with suppress(PyMongoError):  # The write that this tells of has succeeded.
                self.unflushed(self.database[HINTS]).insert_one({"hints": hints})


def among(values: Iterable[Any]) -> Document:
    return {"$in": list(values)}


def looked_up(field: str, values: Mapping[str, object]) -> Document:
    """An expression that gives each document the value for its `field`."""
    listed = list(values.values())
    if len(set(listed)) == 1:
        return {"$literal": listed[0]}
    return {"$arrayElemAt": [{"$literal": listed}, {"$indexOfArray": [list(values), f"${field}"]}]}


def chunks(items: Iterable[Any], size: int = _IDS_A_COMMAND) -> list[list[Any]]:
    """Parts that each fit in a command."""
    listed = list(items)
    return [listed[start : start + size] for start in range(0, len(listed), size)]


def distinct(
    collection: Collection[Document], field: str, where: Document, index: str
) -> list[Any]:
    """Hops through the index from value to value. The `distinct` command takes a hint only from
    MongoDB 7.1 on."""
    steps: list[Document] = [{"$match": where}, {"$group": {"_id": f"${field}"}}]
    return ids_of(collection.aggregate(steps, hint=index))


def ids_of(documents: Iterable[Document]) -> list[Any]:
    return [document["_id"] for document in documents]


class Written(NamedTuple):
    refused: set[int]  # the positions of the requests that a unique index refused
    matched: int


def write_unless_taken(collection: Collection[Document], requests: Sequence[Any]) -> Written:
    """Apply all that no unique index refuses."""
    try:
        matched = collection.bulk_write(requests, ordered=False).matched_count if requests else 0
    except BulkWriteError as error:
        refused = error.details["writeErrors"]
        others = [each for each in refused if each["code"] != DUPLICATE_KEY]
        if others or error.details["writeConcernErrors"]:
            raise
        return Written({each["index"] for each in refused}, error.details["nMatched"])
    return Written(set(), matched)


def containing(text: str) -> Document:
    return {"$regex": re.escape(text).replace("\0", r"\x00"), "$options": "i"}
