"""Stored schedules.

The write that moves one's watermark also puts its ticks in its `outbox`, and leaves it taken.
Whoever finds an outbox stores those tasks, which adds nothing if they are there.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pymongo import InsertOne, UpdateOne
from pymongo.errors import DuplicateKeyError

from leveret.core.records import WORK, NewTask
from leveret.core.schedules import API, Edit, ScheduleFilter, StoredSchedule, new_version
from leveret.stores.mongodb import enqueue
from leveret.stores.mongodb.connection import Connection
from leveret.stores.mongodb.database import (
    TIMETABLE,
    Collections,
    Document,
    among,
    containing,
    ids_of,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import enter, to_document
from leveret.stores.mongodb.transaction import transaction_of

_MOVED = ("watermark", "next_at", "last_at", "last_task_id", "problem", "owed")


class MongoSchedules:
    def __init__(self, connection: Connection) -> None:
        self._open = connection.open

    def edit(self, name: str, change: Edit, connection: Any = None) -> StoredSchedule | None:
        with self._open() as db:
            session = transaction_of(db, connection)
            call = session.caller(db, TIMETABLE) if session else _caller(db)
            while True:
                found = call("find_one", {"_id": name})
                old = _load(found) if found else None
                if (new := change(old, db.clock.read())) == old:
                    return old
                as_read = {"_id": name, "version": old.version if old else None}
                if new is None:
                    _empty_outboxes(db, [found] if "outbox" in found and not session else [])
                    is_written = call("delete_one", as_read).deleted_count
                else:
                    fields = new._replace(version=new_version())._asdict()
                    if found and "outbox" in found:  # A worker must still get to that.
                        fields["wake_at"] = found["wake_at"] or 0.0
                    if old:
                        is_written = call("update_one", as_read, {"$set": fields}).matched_count
                    else:
                        added = call(
                            "update_one", {"_id": name}, {"$setOnInsert": fields}, upsert=True
                        )
                        is_written = added.did_upsert
                if is_written:
                    db.ring(WORK)
                    return old

    def page(self, source: str, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        names = {"$gt": after, "$gte": prefix, "$lt": f"{prefix}\U0010ffff"}
        with self._open() as db:
            found = db.timetable.find({"source": source, "_id": names}, hint="source", limit=limit)
            return list(map(_load, found.sort("_id")))

    def search(
        self, where: ScheduleFilter, after: str, limit: int
    ) -> tuple[list[StoredSchedule], int]:
        tests: list[Document] = [{"source": API, "_id": {"$gt": after}}]
        if where.text is not None:
            tests.append({"$or": [{name: containing(where.text)} for name in ("_id", "task_name")]})
        if where.troubled_at is not None:
            troubles = [{"problem": {"$ne": None}}, {"next_at": {"$lt": where.troubled_at}}]
            tests.append({"paused": False, "$or": troubles})
        with self._open() as db:
            count = db.timetable.count_documents({"$and": tests}, hint="source")
            found = db.timetable.find({"$and": tests}, hint="source", limit=limit).sort("_id")
            return list(map(_load, found)) if count else [], count

    def next_wake(self) -> tuple[float, float | None]:
        with self._open() as db:
            first = db.timetable.find_one({"wake_at": {"$gte": 0}}, ["wake_at"], hint="wake")
            return db.clock.read(), first["wake_at"] if first else None

    def take(self, limit: int, seconds: float) -> list[StoredSchedule]:
        with self._open() as db:
            due = {"wake_at": {"$lte": (now := db.clock.read())}}
            these = {
                "_id": among(ids_of(db.timetable.find(due, ["_id"], hint="wake", limit=limit)))
            }
            taken = {"version": new_version(), "wake_at": now + seconds}
            db.unflushed(db.timetable).update_many(these | due, {"$set": taken}, hint="_id_")
            found = list(db.timetable.find(these | taken, hint="_id_", batch_size=limit + 1))
            _empty_outboxes(db, [each for each in found if "outbox" in each])
            return list(map(_load, found))

    def advance(self, moves: Sequence[tuple[StoredSchedule, Sequence[NewTask]]]) -> dict[str, str]:
        with self._open() as db:
            now, version, requests, outboxes = db.clock.now(), new_version(), [], {}
            for stored, tasks in moves:
                fields = {name: getattr(stored, name) for name in _MOVED}
                fields["outbox"] = outboxes[stored.name] = [
                    to_document(each, now) for each in tasks
                ]
                as_taken = {"_id": stored.name, "version": stored.version}
                requests.append(UpdateOne(as_taken, {"$set": fields | {"version": version}}))
            won = set(outboxes)
            if db.timetable.bulk_write(requests, ordered=False).matched_count < len(requests):
                ours = {"_id": among(won), "version": version}
                won = set(ids_of(db.timetable.find(ours, ["_id"])))
            duplicates = _store(
                db, [task for name in outboxes if name in won for task in outboxes[name]]
            )
            done = [
                UpdateOne(
                    {"_id": stored.name, "version": version},
                    {"$set": {"wake_at": stored.wake_at}, "$unset": {"outbox": ""}},
                )
                for stored, _ in moves
            ]
            db.timetable.bulk_write(done, ordered=False)
            return duplicates | {t.id: "" for s, tasks in moves if s.name not in won for t in tasks}


def _caller(db: Collections) -> Any:
    return lambda method, *args, **kwargs: getattr(db.timetable, method)(*args, **kwargs)


def _empty_outboxes(db: Collections, found: Sequence[Document]) -> None:
    for each in found:
        stored = set(db.tasks.distinct("_id", {"_id": among(ids_of(each["outbox"]))}))
        _store(db, [task for task in each["outbox"] if task["_id"] not in stored])
        as_read = {"_id": each["_id"], "outbox": each["outbox"]}
        db.timetable.update_one(as_read, {"$unset": {"outbox": ""}})


def _store(db: Collections, tasks: Sequence[Document]) -> dict[str, str]:
    write_unless_taken(db.tasks, [InsertOne(enter(t)) for t in tasks if "unique_key" not in t])
    duplicates: dict[str, str] = {}
    for task in tasks:
        if "unique_key" in task:
            with suppress(DuplicateKeyError):  # of its id
                duplicates |= enqueue.insert(db, task)
    enqueue.follow_up(db, tasks)
    if tasks:
        db.ring(WORK)
    return duplicates


def _load(document: Document) -> StoredSchedule:
    return StoredSchedule._make(map(document.get, StoredSchedule._fields))
