"""Every way in which a task ends, and what that means for its children and its permit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from leveret.core import graph
from leveret.core.admission import EXPIRED_ERROR, Dropped
from leveret.core.graph import ClosedEdge
from leveret.core.outcomes import CANCELLED_ON_REQUEST, overruled_by_cancel
from leveret.core.records import CANCELLED, CONTROL, DONE, EXPIRED, PENDING, WORK, Outcome
from leveret.stores.sql.database import Row, Session

_NO_CLAIM = 0


def settle(session: Session, outcomes: Sequence[Outcome]) -> set[str]:
    ended, returned = _apply(session, outcomes, overruled=False)
    if len(ended) + len(returned) < len(outcomes):
        applied = {row[0] for row in ended + returned}
        refused = {outcome.id: outcome for outcome in outcomes if outcome.id not in applied}
        flagged = session.column("cancel_requests", ids=list(refused))
        overruled = [overruled_by_cancel(refused[task_id]) for task_id in flagged]
        ended += _apply(session, overruled, overruled=True)[0]
    rows = ended + returned
    if keys := sorted({row[1] for row in rows if row[1]}):
        session.send("release_permits", keys=[(key,) for key in keys])
    if keys or returned:
        session.hints.add(WORK)
    close_edges(session, _parents_among(ended))
    return {row[0] for row in rows}


def end_pending(session: Session, endings: Sequence[tuple[str, str, str]]) -> None:
    """End locked tasks that are not running. Each is given as its id, status and error."""
    close_edges(session, _move_pending(session, endings, skipped=False))


def cancel(session: Session, ids: Sequence[str], running: bool) -> list[str]:
    found = session.run("lock_tasks", ids=ids)
    pending = [task_id for task_id, is_running in found if not is_running]
    end_pending(session, [(task_id, CANCELLED, CANCELLED_ON_REQUEST) for task_id in pending])
    asked = [task_id for task_id, is_running in found if is_running and running]
    if asked:
        session.send("request_cancel", ids=asked)
        session.hints.add(CONTROL)
    return pending + asked


def expire(session: Session, limit: int) -> list[Dropped]:
    ids = session.column("expired_tasks", limit=limit)
    end_pending(session, [(task_id, EXPIRED, EXPIRED_ERROR) for task_id in ids])
    return [Dropped(task_id, EXPIRED) for task_id in ids]


def close_edges(
    session: Session, parents: Sequence[str], children: Sequence[str] | None = None
) -> None:
    """Advance the children, or just these, of those parents that have ended."""
    if parents:
        _advance(session, _closed(session, parents, children))


def check_edges(session: Session, limit: int) -> bool:
    """Deal with edges added to a stored parent, which may have ended without seeing them.

    Returns whether more may be left.
    """
    parents = session.column("unchecked_parents", limit=limit)
    if not parents:
        return False
    # Whoever ends a marked parent from now on looks for its edges. One that is locked may be
    # ending just now, and is left for the next look.
    marked = session.column("mark_parents", ids=parents)
    session.send("mark_checked", parents=marked)
    if others := list(set(parents).difference(marked)):
        close_edges(session, others)
        if pruned := set(others).difference(session.column("existing", ids=others)):
            _advance(session, session.run("close_orphaned_edges", parents=list(pruned)))
    return len(parents) == limit


def _apply(
    session: Session, outcomes: Sequence[Outcome], *, overruled: bool
) -> tuple[list[Row], list[Row]]:
    again = [outcome for outcome in outcomes if outcome.status == PENDING]
    final = [outcome for outcome in outcomes if outcome.status != PENDING] if again else outcomes
    return (
        _move(session, final, overruled=overruled, skipped=False),
        session.run("run_again", outcomes=again, overruled=overruled) if again else [],
    )


def _move(
    session: Session, outcomes: Sequence[Outcome], *, overruled: bool, skipped: bool
) -> list[Row]:
    if not outcomes:
        return []
    session.hints.add(DONE)
    return session.run("move_to_history", outcomes=outcomes, overruled=overruled, skipped=skipped)


def _move_pending(
    session: Session, endings: Sequence[tuple[str, str, str]], *, skipped: bool
) -> list[str]:
    outcomes = [Outcome(id, _NO_CLAIM, status, error=error) for id, status, error in endings]
    return _parents_among(_move(session, outcomes, overruled=False, skipped=skipped))


def _parents_among(moved: Sequence[Row]) -> list[str]:
    return [task_id for task_id, _, is_parent in moved if is_parent]


def _closed(session: Session, parents: Sequence[str], children: Sequence[str] | None) -> list[Row]:
    return session.run(
        "close_edges", parents=parents, every_child=children is None, children=children or []
    )


def _advance(session: Session, closed: Sequence[Row]) -> None:
    causes: dict[str, str] = {}
    while closed:  # A skipped child is a parent that has ended.
        step = graph.advance(map(ClosedEdge._make, closed), causes)
        causes = step.skipped
        waiting = session.run("lock_children", ids=list(step.closed))
        counts, skipped = _decide(step, dict(waiting))
        if counts:
            session.send("set_waiting", counts=list(counts.items()))
        if 0 in counts.values():
            session.hints.add(WORK)
        endings = [(task_id, CANCELLED, why) for task_id, why in skipped.items()]
        parents = _move_pending(session, endings, skipped=True)
        closed = _closed(session, parents, None) if parents else []


def _decide(
    step: graph.Advance, waiting: Mapping[str, int]
) -> tuple[dict[str, int], dict[str, str]]:
    counts, skipped = {}, {}
    for child, count in waiting.items():
        left = 0 if child in step.triggered else count - step.closed[child]
        if child in step.skipped:
            skipped[child] = step.skipped[child]
        elif not left and child in step.handlers and child not in step.triggered:
            skipped[child] = graph.NOT_NEEDED
        else:
            counts[child] = left
    return counts, skipped
