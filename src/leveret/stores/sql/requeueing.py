"""Bringing ended tasks back, and with them the steps that were skipped for their sake."""

from __future__ import annotations

from collections.abc import Sequence

from leveret.core import graph
from leveret.core.records import WORK
from leveret.stores.sql.database import Session


def requeue(session: Session, ids: Sequence[str]) -> list[str]:
    revived: set[str] = set()
    parents = _revive(session, session.column("lock_ended", ids=ids, only_skipped=False))
    while parents:
        revived.update(parents)
        session.hints.add(WORK)
        children = list(set(session.column("reopen_edges", parents=parents)))
        if not children:
            break
        if blocked := session.column("lock_children", ids=children):
            session.send("set_waiting", counts=list(_counts(session, blocked).items()))
        parents = _revive(session, session.column("lock_ended", ids=children, only_skipped=True))
    return [task_id for task_id in dict.fromkeys(ids) if task_id in revived]


def _revive(session: Session, ids: Sequence[str]) -> list[str]:
    counts = _counts(session, ids) if ids else {}
    revived = session.column("revive", ids=list(counts)) if counts else []
    if revived:
        session.send("delete_history", ids=revived)
        session.send("set_waiting", counts=[(task_id, counts[task_id]) for task_id in revived])
    return revived


def _counts(session: Session, ids: Sequence[str]) -> dict[str, int]:
    """How many parents each task has to wait for. Those that can't run are left out."""
    edges: dict[str, list[tuple[str, str | None]]] = {task_id: [] for task_id in ids}
    for child_id, kind, ending in session.run("lock_edges_to", ids=ids):
        edges[child_id].append((kind, ending))
    counts = {task_id: graph.waiting_after_requeue(each) for task_id, each in edges.items()}
    return {task_id: count for task_id, count in counts.items() if count is not None}
