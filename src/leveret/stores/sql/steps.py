"""`stores.protocol.Steps` over any `Database`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.core.state import Transition
from leveret.core.steps import Checkpoint, Event, Mailbox
from leveret.stores.sql import enqueue, transitions
from leveret.stores.sql.database import Database, Rows, Session

T = TypeVar("T")


class _Refused(Exception):
    """Undoes the transaction."""


class SqlSteps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, task_id: str) -> list[Checkpoint]:
        return list(map(Checkpoint._make, self._database.read("load_steps", task_id=task_id)))

    def write(
        self,
        checkpoints: Sequence[tuple[int, Checkpoint]],
        first: Mapping[str, Transition],
        connection: Any = None,
    ) -> set[tuple[Any, ...]]:
        def work(session: Session) -> Rows:
            transitions.apply(session, first)
            return _add(session, checkpoints)

        return set(self._in_a_transaction(work, connection)())

    def start(
        self,
        tasks: Sequence[NewTask],
        edges: Sequence[Edge],
        fence: tuple[str, int, Transition],
        checkpoint: Callable[[dict[str, str]], Checkpoint],
    ) -> Checkpoint | None:
        task_id, token, transition = fence

        def work(session: Session) -> Checkpoint:
            # The children first: a unique one may wait, and must not do so with the task locked.
            added = checkpoint(enqueue.enqueue(session, tasks, edges))
            if (
                transitions.apply(session, {task_id: transition})
                and _add(session, [(token, added)])()
            ):
                return added
            raise _Refused

        try:
            return self._database.atomically(work)
        except _Refused:
            return None

    def mailbox(self, task_id: str, connection: Any = None) -> Mailbox | None:
        if connection is None:
            rows = self._database.read("mailbox", task_id=task_id)
        else:
            rows = self._database.joining(connection, lambda s: s.run("mailbox", task_id=task_id))
        return next(map(Mailbox._make, rows), None)

    def send(self, event: Event, then: Mapping[str, Transition], connection: Any = None) -> None:
        def work(session: Session) -> None:
            session.send("add_event", events=[event[:-1]])
            transitions.apply(session, then)

        self._in_a_transaction(work, connection)

    def next_event(self, task_id: str, name: str, passing: Sequence[str]) -> Event | None:
        rows = self._database.read("next_event", task_id=task_id, name=name, ids=passing)
        return next(map(Event._make, rows), None)

    def _in_a_transaction(self, work: Callable[[Session], T], connection: Any) -> T:
        if connection is None:
            return self._database.atomically(work)
        return self._database.joining(connection, work)


def delete_with(session: Session, ids: Sequence[str]) -> None:
    """All that belongs to these deleted tasks."""
    for statement in ("delete_edges_to", "delete_steps", "delete_events"):
        session.send(statement, ids=ids)


def _add(session: Session, checkpoints: Sequence[tuple[int, Checkpoint]]) -> Rows:
    added = session.later("add_steps", steps=[(token, *each) for token, each in checkpoints])
    if takers := {each.key: each.event_id for _, each in checkpoints if each.event_id}:
        session.send("empty_events", ids=[takers[key] for key in takers.keys() & set(added())])
    return added
