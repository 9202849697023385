"""Several statements in one round trip, by libpq's pipeline mode.

This goes beneath psycopg's cursors, which would double the time that a single enqueue takes here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from psycopg import OperationalError
from psycopg.abc import PQGen
from psycopg.adapt import Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ConnStatus, ExecStatus
from psycopg.pq.abc import PGconn, PGresult
from psycopg.waiting import Ready, Wait

from leveret.stores.postgres.parameters import Statement
from leveret.stores.sql.database import Row

if TYPE_CHECKING:
    from leveret.stores.postgres.connections import Connection

_MOST_PREPARED = 300


def exchange(
    connection: Connection, statements: Sequence[tuple[Statement, bool]]
) -> list[PGresult]:
    """Each comes with whether it is worth preparing. Raises the first error."""
    pgconn, prepared = connection.pgconn, connection.prepared
    sent: list[str | None] = []  # for each result to come: the text that it prepares, if any
    encoded = [[each.encode() for each in statement.arguments] for statement, _ in statements]
    try:
        pgconn.enter_pipeline_mode()
        for ((text, _), is_hot), arguments in zip(statements, encoded, strict=True):
            is_new = is_hot and text not in (prepared or ())
            if is_new and prepared is not None and len(prepared) < _MOST_PREPARED:
                prepared[text] = b"leveret_%x" % (hash(text) % 2**64)
                pgconn.send_prepare(prepared[text], text.encode())
                sent.append(text)
            if prepared and (handle := prepared.get(text)):
                pgconn.send_query_prepared(handle, arguments)
            else:
                pgconn.send_query_params(text.encode(), arguments)
            sent.append(None)
        pgconn.pipeline_sync()
        results = connection.wait(_results(pgconn))
        pgconn.exit_pipeline_mode()
    except BaseException:
        connection.close()  # It is in the middle of something.
        raise
    for preparing, result in zip(sent, results, strict=False):
        if prepared and preparing and result.status != ExecStatus.COMMAND_OK:
            del prepared[preparing]
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            raise error_from_result(result)
    return [result for preparing, result in zip(sent, results, strict=True) if not preparing]


def rows_of(connection: Connection, result: PGresult) -> list[Row]:
    if not result.ntuples:
        return []
    loader = Transformer(connection)
    loader.set_pgresult(result)
    return loader.load_rows(0, result.ntuples, tuple)


def _results(pgconn: PGconn) -> PQGen[list[PGresult]]:
    while pgconn.flush():
        if (yield Wait.RW) & Ready.R:
            pgconn.consume_input()
    results: list[PGresult] = []
    while pgconn.status == ConnStatus.OK:
        if pgconn.is_busy():
            if (yield Wait.R):
                pgconn.consume_input()
        elif (result := pgconn.get_result()) is not None:
            if result.status == ExecStatus.PIPELINE_SYNC:
                return results
            results.append(result)
    raise OperationalError("the connection was lost")
