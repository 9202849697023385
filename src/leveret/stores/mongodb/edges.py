"""Workflows, in two steps that anyone may repeat, at any time, beside anyone else.

A parent that ends or is requeued has `news`. `_tell_children` brings its edges up to date, marks
the children for `review`, and only then clears the news. `_review` works out each child's stage
from its edges; it counts nothing down, so doing it twice is harmless. Each mark is a fresh stamp
and is cleared only if unchanged, so a step that read stale data leaves the mark for the next.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bson import ObjectId
from pymongo import UpdateMany

from leveret.core import graph
from leveret.core.graph import ClosedEdge, Edge, Input
from leveret.core.records import BLOCKED, CANCELLED, COMPLETED, EXPIRED, FAILED
from leveret.stores.mongodb.database import (
    Collections,
    Document,
    among,
    chunks,
    distinct,
    ids_of,
    write_unless_taken,
)
from leveret.stores.mongodb.documents import (
    IS_SET,
    KEY_HELD,
    REMOVE,
    ending,
    reviving,
    stage_when_free,
)

PARENT_FIELDS = ["stage", "ended", "generation", "task_name", "skipped", "news"]
PARENT_FIELDS += ["result", "error", "failures"]
_CHILD_FIELDS = ["stage", "review", "skipped", "handler", "unique_key", "key_slot", "debounced"]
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


def follow_up(db: Collections) -> bool:
    """Work off all news and reviews. True if there were any."""
    found = False
    while _tell_children(db) + _review(db):
        found = True
    return found


def outlook(db: Collections, children: Sequence[Document]) -> dict[str, int | str]:
    """For each: 0 if it may run, 1 if it has to wait, or else why it never will."""
    ids = among(ids_of(children))
    # An edge that is reopened between these two reads holds throughout, so it is not missed.
    held = set(distinct(db.edges, "child_id", {"child_id": ids, "holds": True}, "child"))
    unhappy: dict[str, list[Document]] = {}
    where = {"child_id": ids, "holds": among([True, False])}
    where["ending"] = among([FAILED, CANCELLED, EXPIRED])
    for edge in db.edges.find(where, [*ClosedEdge._fields, "cause"], hint="child"):
        unhappy.setdefault(edge["child_id"], []).append(edge)
    return {
        child["_id"]: _verdict(child, child["_id"] in held, unhappy.get(child["_id"], []))
        for child in children
    }


def inputs(db: Collections, task_id: str) -> list[Input]:
    where = {"child_id": task_id, "ending": {"$ne": None}}
    edges = sorted(db.edges.find(where, hint="child"), key=lambda edge: edge["position"])
    values = [edge for edge in edges if edge["kind"] == graph.VALUE]
    errors = [edge for edge in edges if graph.triggers(edge["kind"], edge["ending"])]
    return [Input(*(edge[name] for name in Input._fields)) for edge in values + errors]


def count_open(db: Collections, child_ids: Sequence[str]) -> dict[str, int]:
    where = {"child_id": among(child_ids), "holds": True, "ending": None}
    counts: list[Document] = [{"$match": where}, {"$sortByCount": "$child_id"}]
    return {row["_id"]: row["count"] for row in db.edges.aggregate(counts, hint="child")}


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


def _tell_children(db: Collections) -> int:
    where = {"news": IS_SET, "awaited": True}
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
    requests = []
    for parent_id, kind in {(edge["parent_id"], edge["kind"]) for edge in edges}:
        changes = _mirroring(by_id[parent_id], kind)
        older = {"parent_id": parent_id, "kind": kind, "version": {"$lt": changes["version"]}}
        requests.append(UpdateMany(older | {"final": False}, {"$set": changes}, hint="parent"))
    if requests:
        db.unflushed(db.edges).bulk_write(requests, ordered=False)
    for ids in chunks({edge["child_id"] for edge in edges}):
        concerned = {"_id": among(ids), "$or": [{"stage": BLOCKED}, {"skipped": True}]}
        db.unflushed(db.tasks).update_many(concerned, {"$set": {"review": ObjectId()}}, hint="_id_")


def _review(db: Collections) -> int:
    children = list(
        db.tasks.find({"review": IS_SET}, _CHILD_FIELDS, hint="review", limit=_CHILDREN_A_STEP)
    )
    if not children:
        return 0
    _follow_earlier_runs(db, children)
    verdicts = outlook(db, children)
    alike: dict[tuple[object, ...], list[Document]] = {}
    for child in children:
        skipped = child.get("skipped")
        # A revival may be refused for its key, which must not hold up the others.
        key = (child["review"], verdicts[child["_id"]], child["stage"], skipped and child["_id"])
        alike.setdefault(key, []).append(child)
    now = db.clock.now()
    groups = list(alike.values())
    as_read = [{"_id": among(ids_of(group)), "review": group[0]["review"]} for group in groups]
    requests = [
        UpdateMany(where, [{"$set": _step(group[0], verdicts[group[0]["_id"]], now)}], hint="_id_")
        for where, group in zip(as_read, groups, strict=True)
    ]
    for position in write_unless_taken(db.unflushed(db.tasks), requests):
        db.tasks.update_many(as_read[position], {"$unset": {"review": ""}})
    return len(children)


def _follow_earlier_runs(db: Collections, children: Sequence[Document]) -> None:
    """Make debounced tasks wait for the live ones that gave their key up."""
    successors = {
        child["unique_key"]: child["_id"]
        for child in children
        if child.get("debounced") and child.get("key_slot") == KEY_HELD
    }
    if not successors:
        return
    where = {"unique_key": among(successors), "key_slot": IS_SET | {"$ne": KEY_HELD}}
    for earlier in list(db.tasks.find(where, ["unique_key", "generation"], hint="unique")):
        edge = Edge(earlier["_id"], successors[earlier["unique_key"]], graph.AFTER)
        db.tasks.update_one({"_id": edge.parent_id}, {"$set": {"awaited": True}})
        db.tasks.update_one({"_id": edge.child_id}, {"$set": {"has_parents": True}})
        identity = {"_id": f"{edge.parent_id} {earlier['generation']} {edge.child_id}"}
        db.edges.update_one(identity, {"$setOnInsert": to_document(edge)}, upsert=True)
    still_open = {"child_id": among(successors.values()), "holds": True, "kind": graph.AFTER}
    if parents := distinct(db.edges, "parent_id", still_open, "child"):
        # Only of those that have ended: news of the others would bring this review back.
        live = db.tasks.distinct("_id", {"_id": among(parents), "ended": False})
        announce(db, set(parents) - set(live))


def _verdict(child: Document, held: bool, unhappy: Sequence[Document]) -> int | str:
    closed = [ClosedEdge(*(edge[name] for name in ClosedEdge._fields)) for edge in unhappy]
    # One edge stands for all that are open, and one for all on which a handler was not needed.
    summary: list[tuple[str, str | None]] = [(edge.kind, edge.ending) for edge in closed]
    summary += [(graph.ORDER, None)] * held + [(graph.ERROR, COMPLETED)] * ("handler" in child)
    waiting = graph.waiting_after_requeue(summary)
    if waiting is not None:
        return waiting
    causes = {edge["parent_id"]: edge["cause"] for edge in unhappy if edge["cause"]}
    return graph.advance(closed, causes).skipped.get(child["_id"], graph.NOT_NEEDED)


def _step(child: Document, verdict: int | str, now: float) -> Document:
    not_before_now = {"scheduled_at": {"$max": ["$scheduled_at", now]}}
    if child["stage"] == BLOCKED and isinstance(verdict, str):
        return ending(CANCELLED, now, verdict) | {"skipped": True}
    if child["stage"] == BLOCKED and verdict == 0:
        return {"stage": stage_when_free(now), "review": REMOVE} | not_before_now
    if child.get("skipped") and not isinstance(verdict, str):
        return reviving(now)
    return {"review": REMOVE}
