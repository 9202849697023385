"""A transaction on one of Leveret's connections, or on the caller's."""

from __future__ import annotations

from typing import Any
from uuid import UUID

from leveret.core.records import HINTS
from leveret.stores.borrowed import Borrowed
from leveret.stores.postgres.connections import Connection
from leveret.stores.postgres.literals import render
from leveret.stores.sql.database import Row, Session

_MOST_UNSENT = 1_000_000


def _hints(session: Session) -> list[str]:
    return [
        render("hint", {"hint": hint, "always": session.borrowed, "slot": slot})
        for slot, hint in enumerate(HINTS, 2)
        if hint in session.hints
    ]


class OwnSession(Session):
    """Holds statements back until an answer is needed, so most work takes one round trip."""

    def __init__(self, connection: Connection, opening: list[str]) -> None:
        super().__init__()
        self._connection = connection
        self._unsent = list(opening)
        self._committed = False

    def run(self, name: str, /, **values: Any) -> list[Row]:
        return self._exchange(render(name, values))

    def send(self, name: str, /, **values: Any) -> None:
        statement = render(name, values)
        if len(statement) + sum(map(len, self._unsent)) > _MOST_UNSENT:
            self._exchange(statement)
        else:
            self._unsent.append(statement)

    def finish(self, name: str, /, **values: Any) -> list[Row]:
        self._committed = True
        return self._exchange(render(name, values), *_hints(self), "COMMIT")

    def commit(self) -> None:
        if not self._committed:
            self._exchange(*_hints(self), "COMMIT")

    def _exchange(self, statement: str, *following: str) -> list[Row]:
        before, self._unsent = self._unsent, []
        cursor = self._connection.execute("; ".join([*before, statement, *following]).encode())
        if statement == "COMMIT":
            return []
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
