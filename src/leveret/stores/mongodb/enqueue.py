"""New tasks: one by a single insert, several as a batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pymongo.errors import DuplicateKeyError

from leveret.core import graph
from leveret.core.errors import TaskNotFound
from leveret.core.graph import Edge
from leveret.core.records import NewTask, ScheduleRecord
from leveret.stores.mongodb import batches, edges, records, unique
from leveret.stores.mongodb.database import Collections, Document, among, chunks
from leveret.stores.mongodb.documents import VISIBLE, enter, enters_by_review, to_document

FindTasks = Callable[[Document, list[str]], Iterable[Document]]


class Plan(NamedTuple):
    tasks: list[Document]
    links: list[Document]
    parents: list[str]  # those that are stored already


def plan(tasks: Sequence[NewTask], links: Sequence[Edge], now: float, find: FindTasks) -> Plan:
    documents = {task.id: to_document(task, now) for task in tasks}
    wanted = {link.parent_id for link in links} - set(documents)
    parents = {
        parent["_id"]: parent
        for ids in chunks(wanted)
        for parent in find({"_id": among(ids)} | VISIBLE, edges.PARENT_FIELDS)
    }
    if missing := wanted - set(parents):
        raise TaskNotFound.for_id(min(missing))
    for link in links:
        documents[link.child_id]["has_parents"] = True
        if link.kind == graph.ERROR:
            documents[link.child_id]["handler"] = True
        if link.parent_id in documents:
            documents[link.parent_id]["awaited"] = True
    stored = [edges.to_document(link, parents.get(link.parent_id)) for link in dict.fromkeys(links)]
    return Plan(list(documents.values()), stored, list(parents))


def enqueue(db: Collections, tasks: Sequence[NewTask], links: Sequence[Edge]) -> dict[str, str]:
    planned = plan(tasks, links, db.clock.now(), db.tasks.find)
    if len(tasks) == 1 and not links:
        duplicates = insert(db, planned.tasks[0])
    else:
        duplicates = batches.write(db, *planned) or {}
    follow_up(db, planned.tasks)
    return duplicates


def ticks(
    db: Collections, old: ScheduleRecord | None, new: ScheduleRecord, tasks: Sequence[NewTask]
) -> bool:
    if records.read(db, ScheduleRecord, [new.task_name]) != ([old] if old else []):
        return False  # as it is for all workers but one
    documents = [to_document(task, db.clock.now()) for task in tasks]
    if won := batches.write(db, documents, schedule=(old, new)) is not None:
        follow_up(db, documents)
    return won


def follow_up(db: Collections, entered: Sequence[Document]) -> None:
    if any(map(enters_by_review, entered)):
        edges.follow_up(db)


def insert(db: Collections, task: Document) -> dict[str, str]:
    while True:
        # Looking first also finds out if the index is gone, as after a drop of the database.
        if task.get("unique_key") and (holders := unique.meet_holders(db, [task])):
            return {task["_id"]: holders[task["unique_key"]]}
        try:
            db.tasks.insert_one(enter(task))
            return {}
        except DuplicateKeyError as error:
            if "unique_key" not in (error.details or {}).get("keyPattern", {}):
                raise
