"""Checkpoints and events.

A checkpoint is inserted between two looks at its claim. If the claim still holds at the second, any
later run will load it. If not, it may stay all the same: then a later run either loads it, or is
refused its own for that step, and replays.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pymongo import InsertOne
from pymongo.errors import PyMongoError

from leveret.core.errors import StoreBusy
from leveret.core.graph import Edge
from leveret.core.records import WORK, NewTask
from leveret.core.state import Transition, hints_after
from leveret.core.steps import Checkpoint, Event, Mailbox
from leveret.stores.mongodb import batches, enqueue, transitions
from leveret.stores.mongodb.connection import Connection
from leveret.stores.mongodb.database import (
    EVENTS,
    STEPS,
    TASKS,
    Collections,
    Document,
    among,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import IS_SET, VISIBLE
from leveret.stores.mongodb.transaction import TRANSIENT, transaction_of

Fenced = Sequence[tuple[int, Checkpoint]]
_MAILBOX = ["ended", "queue_name", "priority"]


class MongoSteps:
    def __init__(self, connection: Connection) -> None:
        self._open = connection.open

    def load(self, task_id: str) -> list[Checkpoint]:
        with self._open() as db:
            found = db.steps.find({"task_id": task_id}, batch_size=2**31 - 1)
            return [Checkpoint._make(map(each.get, Checkpoint._fields)) for each in found]

    def write(
        self, checkpoints: Fenced, first: Mapping[str, Transition], connection: Any = None
    ) -> set[tuple[Any, ...]]:
        with self._open() as db:
            transitions.apply(db, first)
            if not (session := transaction_of(db, connection)):
                return _add(db, checkpoints)
            # Of two transactions that insert the same one, only one can commit.
            held = _held(db, checkpoints)
            try:
                session.insert(db, STEPS, [_to_document(each) for _, each in held])
            except PyMongoError as error:
                if error.has_error_label(TRANSIENT):  # A dead run's stays open for a minute.
                    raise StoreBusy("Another transaction has this checkpoint.") from error
                raise
            return {each.key for _, each in held}

    def start(
        self,
        tasks: Sequence[NewTask],
        edges: Sequence[Edge],
        fence: tuple[str, int, Transition],
        checkpoint: Callable[[dict[str, str]], Checkpoint],
    ) -> Checkpoint | None:
        task_id, token, transition = fence
        ids = [task.id for task in tasks]
        with self._open() as db:
            if not transitions.apply(db, {task_id: transition}):
                return None
            duplicates: dict[str, str] = {}
            # A join that has gone has left its event, under its own id.
            is_done = batches.take_over(db, ids) or db.events.find_one({"_id": among(ids[-2:])})
            if tasks and not is_done:
                duplicates = enqueue.enqueue(db, tasks, edges)
            db.ring(WORK)
            added = checkpoint(duplicates)
            return added if _add(db, [(token, added)]) else None

    def mailbox(self, task_id: str, connection: Any = None) -> Mailbox | None:
        with self._open() as db:
            where = {"_id": task_id} | VISIBLE
            found = list(db.tasks.find(where, _MAILBOX))
            if not found and (session := transaction_of(db, connection)):
                found = session.find(db, TASKS, where, _MAILBOX)
            unread = db.events.count_documents({"task_id": task_id, "value": IS_SET})
            return next((Mailbox._make([*map(each.get, _MAILBOX), unread]) for each in found), None)

    def send(self, event: Event, then: Mapping[str, Transition], connection: Any = None) -> None:
        with self._open() as db:
            document = event._asdict() | {"sent_at": db.clock.read()}
            document["_id"] = document.pop("id")
            if session := transaction_of(db, connection):  # which a refused insert would abort
                same = {"task_id": event.task_id, "key": event.key}
                if not (db.events.find_one(same) or session.find(db, EVENTS, same, ["_id"])):
                    session.insert(db, EVENTS, [document])
            else:
                write_unless_taken(db.events, [InsertOne(document)])
                db.ring(*hints_after(transitions.apply(db, then)))

    def next_event(self, task_id: str, name: str, passing: Sequence[str]) -> Event | None:
        where = {"task_id": task_id, "name": name, "value": IS_SET, "_id": {"$nin": list(passing)}}
        with self._open() as db:
            found = db.events.find_one(where, sort=[("sent_at", 1), ("_id", 1)])
        return Event(found["_id"], *(found[name] for name in Event._fields[1:])) if found else None


def _add(db: Collections, checkpoints: Fenced) -> set[tuple[Any, ...]]:
    held = _held(db, checkpoints)
    refused = write_unless_taken(db.steps, [InsertOne(_to_document(c)) for _, c in held]).refused
    added = [each for n, each in enumerate(held) if n not in refused]
    if taken := [each.event_id for _, each in added if each.event_id]:
        db.unflushed(db.events).update_many({"_id": among(taken)}, {"$unset": {"value": ""}})
    return {each.key for _, each in _held(db, added)}


def _held(db: Collections, checkpoints: Fenced) -> Fenced:
    where = {"_id": among({each.task_id for _, each in checkpoints})}
    tokens = {t["_id"]: t.get("token") for t in db.tasks.find(where, ["token"], batch_size=10**6)}
    return [(token, each) for token, each in checkpoints if tokens.get(each.task_id) == token]


def _to_document(checkpoint: Checkpoint) -> Document:
    return checkpoint._asdict() | {"_id": " ".join(map(str, checkpoint.key))}
