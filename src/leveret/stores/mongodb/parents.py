"""What the edges to a child say."""

from __future__ import annotations

from collections.abc import Sequence

from leveret.core import graph
from leveret.core.graph import ClosedEdge, Input, Parents
from leveret.core.records import CANCELLED, COMPLETED, EXPIRED, FAILED
from leveret.stores.mongodb.database import Collections, Document, among, distinct, ids_of

# Stands for all the edges on which a handler was not needed.
_UNNEEDED = ClosedEdge("", "", graph.ERROR, COMPLETED, "")


def parents_of(db: Collections, children: Sequence[Document]) -> dict[str, Parents]:
    """One open edge stands for all."""
    if not children:
        return {}
    ids = among(ids_of(children))
    # An edge that is reopened between these two reads holds throughout, so it is not missed.
    held = set(distinct(db.edges, "child_id", {"child_id": ids, "holds": True}, "child"))
    closed = {child["_id"]: [_UNNEEDED] if "handler" in child else [] for child in children}
    unhappy = {"holds": among([True, False]), "ending": among([FAILED, CANCELLED, EXPIRED])}
    for edge in db.edges.find({"child_id": ids} | unhappy, ClosedEdge._fields, hint="child"):
        closed[edge["child_id"]].append(ClosedEdge(*(edge[name] for name in ClosedEdge._fields)))
    return {child: Parents(int(child in held), edges) for child, edges in closed.items()}


def inputs(db: Collections, ids: Sequence[str], size: int) -> dict[str, list[Input]]:
    edges: dict[str, list[Document]] = {}
    where = {"child_id": among(ids), "ending": {"$ne": None}, "kind": {"$ne": graph.ORDER}}
    for edge in db.edges.find(where, hint="child", sort=[("child_id", 1)], batch_size=len(ids) + 1):
        if size <= 0 and edge["child_id"] not in edges:
            break
        edges.setdefault(edge["child_id"], []).append(edge)
        size -= edge.get("size") or len(edge["value"] or edge["failures"] or "")
    else:
        edges = {task_id: edges.get(task_id, []) for task_id in ids}
    keys = {edge["shared"] for each in edges.values() for edge in each if "shared" in edge}
    shared = {e["_id"]: e["value"] for e in db.values.find({"_id": among(keys)})} if keys else {}
    return {task_id: _to_inputs(each, shared) for task_id, each in edges.items()}


def _to_inputs(edges: list[Document], shared: dict[str, str]) -> list[Input]:
    edges = [edge for edge in edges if graph.gives_input(edge["kind"], edge["ending"])]
    edges.sort(key=lambda edge: (edge["kind"] != graph.VALUE, edge["position"], edge["parent_id"]))
    filled = (e | {"value": shared[e["shared"]]} if "shared" in e else e for e in edges)
    return [Input(*(edge[name] for name in Input._fields)) for edge in filled]


def count_open(db: Collections, child_ids: Sequence[str]) -> dict[str, int]:
    where = {"child_id": among(child_ids), "holds": True, "ending": None}
    counts: list[Document] = [{"$match": where}, {"$sortByCount": "$child_id"}]
    return {row["_id"]: row["count"] for row in db.edges.aggregate(counts, hint="child")}
