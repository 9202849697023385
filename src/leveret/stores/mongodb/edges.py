"""Workflows, in two steps that anyone may repeat, at any time, beside anyone else.

A parent that ends or is requeued has `news`. `_tell_children` brings its edges up to date, marks
the children for `review`, and only then clears the news. `_review` wakes each child by what its
edges say; it counts nothing down, so doing it twice is harmless. Each mark is a fresh stamp
and is cleared only if unchanged, so a step that read stale data leaves the mark for the next.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bson import ObjectId
from pymongo import UpdateMany

from leveret.core import graph
from leveret.core.graph import Edge
from leveret.core.records import BLOCKED, CANCELLED, COMPLETED, RESERVED
from leveret.core.transitions import enter, wake
from leveret.stores.mongodb import transitions
from leveret.stores.mongodb.database import (
    Collections,
    Document,
    among,
    chunks,
    distinct,
    ids_of,
    looked_up,
)
from leveret.stores.mongodb.documents import IS_SET, KEY_HELD
from leveret.stores.mongodb.marks import marked

PARENT_FIELDS = ["stage", "ended", "generation", "task_name", "skipped", "news"]
PARENT_FIELDS += ["result", "error", "failures"]
_PARENTS_A_STEP = 500
_CHILDREN_A_STEP = 2000


def to_document(edge: Edge, parent: Document | None = None) -> Document:
    return edge._asdict() | _mirroring(parent or {"generation": 0, "ended": False}, edge.kind)


def announce(db: Collections, parent_ids: Iterable[str]) -> None:
    """Let stored tasks know of new edges, which they may have ended too early to see."""
    for ids in chunks(set(parent_ids)):
        news = {"$set": {"awaited": True, "news": ObjectId()}}
        found = db.unflushed(db.tasks).update_many({"_id": among(ids)}, news).matched_count
        if found < len(ids):
            gone = set(ids) - set(db.tasks.distinct("_id", {"_id": among(ids)}))
            # Ended and pruned within the enqueue: nothing says that they completed.
            unknown = {"stage": CANCELLED, "ended": True, "generation": 0, "task_name": "(pruned)"}
            _update_edges(db, [unknown | {"_id": parent_id} for parent_id in gone])


def follow_up(db: Collections, *, bounded: bool = False, for_all: bool = False) -> bool:
    """Work off the news and reviews that are ours to do, or `for_all`. True if there were any.

    If `bounded`, it stops after a large step, and leaves the rest for the next claims.
    """
    found = False
    while (told := _tell_children(db, for_all)) + (reviewed := _review(db, for_all)):
        found = True
        if bounded and reviewed == _CHILDREN_A_STEP and told < _PARENTS_A_STEP:
            break
    return found


def with_news(*, for_all: bool) -> Document:
    return marked("news", by_anyone=for_all) | {"awaited": True}


def to_review(*, for_all: bool) -> Document:
    return marked("review", by_anyone=for_all)


def _mirroring(parent: Document, kind: str) -> Document:
    """An edge's fields, as they follow from its parent's."""
    status = parent["stage"] if parent["ended"] else None
    broken = graph.breaks(kind, status)
    unhappy = kind == graph.ERROR and status not in (None, COMPLETED)
    may_reopen = broken or (unhappy and not graph.triggers(kind, status))
    return {
        # Grows with each change of the parent, so that an older reading can't undo a newer.
        "version": 2 * parent["generation"] + parent["ended"],
        "ending": status,
        "holds": status is None or broken,
        "final": status is not None and not may_reopen,
        "parent_name": parent.get("task_name"),
        "cause": parent.get("error") if parent.get("skipped") else None,
        "value": parent.get("result") if kind == graph.VALUE else None,
        "error": parent.get("error") if unhappy else None,
        "failures": parent.get("failures") if unhappy else None,
    }


def _tell_children(db: Collections, for_all: bool) -> int:
    where = with_news(for_all=for_all)
    parents = list(db.tasks.find(where, PARENT_FIELDS, hint="news", limit=_PARENTS_A_STEP))
    if parents:
        _update_edges(db, parents)
        as_read = {"_id": among(ids_of(parents)), "news": among({p["news"] for p in parents})}
        db.unflushed(db.tasks).update_many(as_read, {"$unset": {"news": ""}}, hint="_id_")
    return len(parents)


def _update_edges(db: Collections, parents: Sequence[Document]) -> None:
    by_id = {parent["_id"]: parent for parent in parents}
    fields = ["parent_id", "child_id", "kind"]
    edges = list(db.edges.find({"parent_id": among(by_id)}, fields, hint="parent"))
    children: dict[tuple[str, str], list[str]] = defaultdict(list)
    for edge in edges:
        children[edge["parent_id"], edge["kind"]].append(edge["child_id"])
    alike: dict[tuple[Any, ...], dict[str, str | None]] = defaultdict(dict)
    for (parent_id, kind), ids in children.items():
        changes = _mirroring(by_id[parent_id], kind)
        if is_long := len(changes["value"] or "") > graph.LONGEST_COPIED_VALUE:
            changes |= _shared(db, parent_id, changes, ids)
        value = changes.pop("value")
        alike[kind, is_long and parent_id, *changes.items()][parent_id] = value
    requests = [_mirror(kind, dict(rest), values) for (kind, _, *rest), values in alike.items()]
    if requests:
        db.unflushed(db.edges).bulk_write(requests, ordered=False)
    for ids in chunks({edge["child_id"] for edge in edges}):
        concerned = {"_id": among(ids), "$or": [{"stage": BLOCKED}, {"skipped": True}]}
        db.unflushed(db.tasks).update_many(concerned, {"$set": {"review": ObjectId()}}, hint="_id_")


def _mirror(kind: str, changes: Document, values: Mapping[str, str | None]) -> UpdateMany:
    """One statement for all the parents that differ in nothing but their value."""
    older = {"kind": kind, "version": {"$lt": changes["version"]}, "final": False}
    fields = {name: {"$literal": each} for name, each in changes.items()}
    change = [{"$set": fields | {"value": looked_up("parent_id", values)}}]
    return UpdateMany({"parent_id": among(values)} | older, change, hint="parent")


def _shared(db: Collections, parent_id: str, edge: Document, children: list[str]) -> Document:
    """Store a value once, and keep the children from Leveret 1.0, which would find none."""
    parts = [{"_id": among(ids)} for ids in chunks(children)]
    if len(children) < 2 or any(db.tasks.find_one(each | {"unresolved": True}) for each in parts):
        return {}
    key = f"{parent_id} {edge['version']}"
    value = {"parent_id": parent_id, "value": edge["value"], "created_at": db.clock.now()}
    db.unflushed(db.values).replace_one({"_id": key}, value, upsert=True)
    lane = {"$concat": [{"$rtrim": {"input": "$lane", "chars": RESERVED}}, RESERVED]}
    for each in parts:
        db.unflushed(db.tasks).update_many(each, [{"$set": {"lane": lane}}], hint="_id_")
    return {"value": None, "shared": key, "size": len(edge["value"])}


def _review(db: Collections, for_all: bool) -> int:
    where = to_review(for_all=for_all)
    children = list(db.tasks.find(where, transitions.FIELDS, hint="review", limit=_CHILDREN_A_STEP))
    if not children:
        return 0
    _follow_predecessors(db, children)
    tasks = db.unflushed(db.tasks)
    steps = {child["_id"]: wake if "has_parents" in child else enter for child in children}
    woken = transitions.apply_to(db, children, steps, tasks)
    moved = {update.task.id for update in woken if update.stage != update.task.stage}
    unmoved: dict[ObjectId, list[str]] = {}
    for child in children:
        if child["_id"] not in moved:
            unmoved.setdefault(child["review"], []).append(child["_id"])
    for mark, ids in unmoved.items():
        tasks.update_many({"_id": among(ids), "review": mark}, {"$unset": {"review": ""}})
    return len(children)


def _follow_predecessors(db: Collections, children: Sequence[Document]) -> None:
    """Make debounced tasks wait for the live ones that gave their key up."""
    successors = {
        child["unique_key"]: child
        for child in children
        if child.get("debounced") and child.get("key_slot") == KEY_HELD
    }
    if not successors:
        return
    where = {"unique_key": among(successors), "key_slot": IS_SET | {"$ne": KEY_HELD}}
    for earlier in list(db.tasks.find(where, ["unique_key", "generation"], hint="unique")):
        successor = successors[earlier["unique_key"]]
        edge = Edge(earlier["_id"], successor["_id"], graph.AFTER)
        successor["has_parents"] = True
        db.tasks.update_one({"_id": edge.parent_id}, {"$set": {"awaited": True}})
        db.tasks.update_one({"_id": edge.child_id}, {"$set": {"has_parents": True}})
        identity = {"_id": f"{edge.parent_id} {earlier['generation']} {edge.child_id}"}
        db.edges.update_one(identity, {"$setOnInsert": to_document(edge)}, upsert=True)
    still_open = {
        "child_id": among(ids_of(successors.values())),
        "holds": True,
        "kind": graph.AFTER,
    }
    if parents := distinct(db.edges, "parent_id", still_open, "child"):
        # Only of those that have ended: news of the others would bring this review back.
        live = db.tasks.distinct("_id", {"_id": among(parents), "ended": False})
        announce(db, set(parents) - set(live))
