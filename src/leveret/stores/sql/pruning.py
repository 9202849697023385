"""Deleting what is no longer needed, a bounded step at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from leveret.core import revocation
from leveret.stores.sql.database import Session

_KEEP_DEAD_WORKERS = 3600.0
# An id may be revoked before the transaction that enqueues it commits.
_KEEP_REVOCATIONS_OF_UNKNOWN_IDS = 86400.0


def prune_tasks(session: Session, retention: Mapping[str, float], limit: int) -> int:
    deleted = 0
    for status, age in retention.items():
        if ids := session.column("prune_history", status=status, age=age, limit=limit):
            forget(session, ids)
            deleted += len(ids)
    return deleted


def forget(session: Session, ids: Sequence[str]) -> None:
    """Remove what only these deleted tasks needed."""
    session.send("delete_edges_to", ids=ids)
    session.send("restore", targets=[revocation.id_target(task_id) for task_id in ids])


def prune_leftovers(session: Session, limit: int) -> None:
    session.send("prune_keys", limit=10 * limit)
    session.send("prune_workers", age=_KEEP_DEAD_WORKERS)
    session.send("lapsed_revocations")
    prefix = revocation.id_target("")
    old = session.column("old_revocations", prefix=prefix, age=_KEEP_REVOCATIONS_OF_UNKNOWN_IDS)
    if ids := {target.removeprefix(prefix) for target in old}:
        ids.difference_update(row[0] for row in session.run("endings", ids=ids) if not row[2])
        session.send("restore", targets=[revocation.id_target(task_id) for task_id in ids])
