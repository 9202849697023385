"""A transaction on one of Leveret's connections, or on the caller's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any
from uuid import UUID

from leveret.core.records import HINTS
from leveret.stores.borrowed import Borrowed
from leveret.stores.postgres.connections import Connection
from leveret.stores.postgres.literals import render, split
from leveret.stores.sql.database import Row, Session

_MOST_UNSENT = 1_000_000
_MOST_PREPARED = 200
# Planning these takes longer than running them. Each can use only one index for each table, so a
# plan that was made for an empty queue is still right for a full one.
_WORTH_PREPARING = {
    *("poll", "claim_plain", "claim_on_a_guess", "insert_tasks", "complete"),
    *("ready_heads", "start", "close_edges", "lock_waiting", "lock_live", "endings"),
}


@cache
def _hint(hint: str, always: bool) -> str:
    return render("hint", {"hint": hint, "always": always, "slot": 2 + HINTS.index(hint)})


def _hints(session: Session) -> Iterator[str]:
    return (_hint(hint, session.borrowed) for hint in sorted(session.hints))


class OwnSession(Session):
    """Holds statements back until an answer is needed, so most work takes one round trip."""

    def __init__(self, connection: Connection, opening: list[str], may_prepare: bool) -> None:
        super().__init__()
        self._connection = connection
        self._unsent = list(opening)
        self._prepared = connection.prepared if may_prepare else None
        self._committed = False

    def run(self, name: str, /, **values: Any) -> list[Row]:
        return self._exchange(self._spell(name, values))

    def send(self, name: str, /, **values: Any) -> None:
        statement = self._spell(name, values)
        if len(statement) + sum(map(len, self._unsent)) > _MOST_UNSENT:
            self._exchange(statement)
        else:
            self._unsent.append(statement)

    def finish(self, name: str, /, **values: Any) -> list[Row]:
        self._committed = True
        return self._exchange(self._spell(name, values), *_hints(self), "COMMIT")

    def commit(self) -> None:
        if not self._committed:
            self._connection.execute("; ".join([*self._unsent, *_hints(self), "COMMIT"]).encode())

    def _spell(self, name: str, values: Mapping[str, Any]) -> str:
        prepared = self._prepared
        if prepared is None or name not in _WORTH_PREPARING:
            return render(name, values)
        text, arguments = split(name, values)
        if text not in prepared:
            if len(prepared) >= _MOST_PREPARED:
                return render(name, values)
            handle = f"leveret_{name}_{hash(text) % 2**64:x}"
            self._connection.execute(f"PREPARE {handle} AS {text}".encode())
            prepared[text] = handle
        return f"EXECUTE {prepared[text]}({', '.join(arguments)})"

    def _exchange(self, statement: str, *following: str) -> list[Row]:
        before, self._unsent = self._unsent, []
        cursor = self._connection.execute("; ".join([*before, statement, *following]).encode())
        for _ in before:
            cursor.nextset()
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


class CallersSession(Session):
    borrowed = True

    def __init__(self, connection: Borrowed) -> None:
        super().__init__()
        self._connection = connection

    def run(self, name: str, /, **values: Any) -> list[Row]:
        rows = self._connection.run(render(name, values))
        return [tuple(str(v) if isinstance(v, UUID) else v for v in row) for row in rows]

    def send_hints(self) -> None:
        for statement in _hints(self):
            self._connection.run(statement)
