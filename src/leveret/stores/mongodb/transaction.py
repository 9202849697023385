"""An enqueue in the caller's transaction, on a replica set.

A transaction that writes to a stored task would make every worker wait for its commit. So this one
only inserts: the new tasks, and a committed batch with whatever concerns stored ones, which a
worker finishes once it can see it.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bson import ObjectId
from pymongo.asynchronous.client_session import AsyncClientSession
from pymongo.client_session import ClientSession
from pymongo.errors import OperationFailure, PyMongoError

from leveret.core.errors import InvalidType, InvalidValue, StoreError
from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.stores.borrowed.transaction import OnLoop, class_name, not_awaited
from leveret.stores.migrations import FIRST_LEDGER
from leveret.stores.mongodb import batches, enqueue, marks, unique
from leveret.stores.mongodb.database import (
    BATCHES,
    DUPLICATE_KEY,
    EDGES,
    TASKS,
    Collections,
    Document,
    among,
    chunks,
)
from leveret.stores.mongodb.documents import enter

TRANSIENT = "TransientTransactionError"
_WRITE_CONFLICT = 112


class TransactionConflict(StoreError, PyMongoError):
    """Carries the label by which `session.with_transaction` knows to start again."""


class Session:
    """The caller's session, used on its own event loop if it has one."""

    _loop: asyncio.AbstractEventLoop | None

    def __init__(self, connection: Any) -> None:
        on_loop = isinstance(connection, OnLoop)
        self._session, self._loop = connection if on_loop else (connection, None)
        if not isinstance(self._session, ClientSession | AsyncClientSession):
            raise InvalidType(
                f"The store is MongoDB, but `connection` is {class_name(self._session)}. "
                "Pass a pymongo session, from client.start_session()."
            )
        if isinstance(self._session, ClientSession):
            self._loop = None
        elif self._loop is None:
            raise not_awaited(self._session)
        self.in_transaction: bool = self._session.in_transaction

    def enqueue(
        self, db: Collections, tasks: Sequence[NewTask], links: Sequence[Edge]
    ) -> dict[str, str]:
        self.check_server(db)
        try:
            return self._enqueue(db, tasks, links)
        except PyMongoError as error:
            if not error.has_error_label(TRANSIENT):
                raise
            raise TransactionConflict(
                f"MongoDB aborted the transaction ({str(error).partition(', full error')[0]}). "
                "Run it again, as session.with_transaction does. If this was the database's first "
                "task, run `leveret migrate` beforehand.",
                [TRANSIENT],
            ) from error

    def _enqueue(
        self, db: Collections, tasks: Sequence[NewTask], links: Sequence[Edge]
    ) -> dict[str, str]:
        find = partial(self.find, db, TASKS)
        planned = enqueue.plan(tasks, links, db.clock.now(), find)
        holders: dict[str, str] = {}
        for keys in chunks({task.unique_key for task in tasks if task.unique_key}):
            # The transaction sees its own tasks, but not those stored since it began.
            for read in (find, db.tasks.find):
                found = read(unique.holding(keys), ["unique_key"])
                holders |= {task["unique_key"]: task["_id"] for task in found}
        duplicates = {
            task.id: holders[task.unique_key]
            for task in tasks
            if task.unique_key and holders.setdefault(task.unique_key, task.id) != task.id
        }
        batch_id = ObjectId()
        debounces = [t for t in planned.tasks if t["_id"] in duplicates and t.get("debounced")]
        documents = [enter(t, marks.ANYONES) for t in planned.tasks if t["_id"] not in duplicates]
        kept = [link for link in planned.links if link["child_id"] not in duplicates]
        parents = set(planned.parents)
        for link in kept:
            if link["parent_id"] in duplicates:
                link["parent_id"] = duplicates[link["parent_id"]]
                parents.add(link["parent_id"])
        self.insert(db, TASKS, documents + batches.staged(debounces, batch_id))
        self.insert(db, EDGES, kept)
        if duplicates or parents:
            batch = {"_id": batch_id, "state": batches.COMMITTED, "parents": list(parents)}
            self.insert(db, BATCHES, [batch | {"help_at": 0, "in_transaction": True}])
        for ids in chunks(set(duplicates.values())):
            db.tasks.update_many({"_id": among(ids), "ended": False}, {"$push": {"pins": batch_id}})
        return duplicates

    def find(
        self, db: Collections, name: str, where: Document, fields: list[str]
    ) -> list[Document]:
        cursor = self._collection(db, name).find(where, fields, session=self._session)
        return list(self._wait(cursor.to_list()))

    def insert(self, db: Collections, name: str, documents: list[Document]) -> None:
        if documents:
            self._wait(self._collection(db, name).insert_many(documents, session=self._session))

    def caller(self, db: Collections, name: str) -> Callable[..., Any]:
        """Calls a method of that collection, given its name, in the transaction."""
        collection = self._collection(db, name)
        return lambda method, *args, **kwargs: self._wait(
            getattr(collection, method)(*args, **kwargs, session=self._session)
        )

    def check_server(self, db: Collections) -> None:
        if not db.replicated:
            raise InvalidValue(
                "A standalone MongoDB has no transactions, so `connection` can't be used. "
                "Run it as a replica set; one node is enough."
            )
        ours = db.database[FIRST_LEDGER].find_one(sort=[("_id", 1)])
        if not self._wait(self._collection(db, FIRST_LEDGER).count_documents(ours)):
            raise InvalidValue(
                "`connection` is a session on another MongoDB deployment than the store's. "
                "Start it from a client of the store's own."
            )

    def _collection(self, db: Collections, name: str) -> Any:
        ours = db.database
        theirs = self._session.client[ours.name]
        return theirs.get_collection(name, ours.codec_options, ours.read_preference)

    def _wait(self, result: Any) -> Any:
        return (
            asyncio.run_coroutine_threadsafe(result, self._loop).result() if self._loop else result
        )


def transaction_of(db: Collections, connection: Any) -> Session | None:
    if connection is None or not (session := Session(connection)).in_transaction:
        return None
    session.check_server(db)
    return session


def unpin(db: Collections, task: Document) -> bool:
    """Free a task of the transactions that repeated it, if all of them are over."""
    if not all(_is_over(db, batch_id) for batch_id in task["pins"]):
        return False
    as_read = {"_id": task["_id"], "pins": task["pins"]}
    return bool(db.tasks.update_one(as_read, {"$unset": {"pins": ""}}).matched_count)


def _is_over(db: Collections, batch_id: ObjectId) -> bool:
    """An uncommitted document can't be read, but it makes another of its id fail at once."""
    with db.database.client.start_session() as probe:
        probe.start_transaction()  # Leaving the block aborts it.
        try:
            db.batches.insert_one({"_id": batch_id}, session=probe)
        except OperationFailure as error:
            if error.code not in (_WRITE_CONFLICT, DUPLICATE_KEY):
                raise
            return False
    return True
