"""Reaching PostgreSQL, and naming what goes wrong."""

from __future__ import annotations

import math
import re
import time
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.types.string import TextLoader

from leveret.core.errors import StoreError, StoreUnavailable
from leveret.core.settings import Settings
from leveret.stores import deadlines
from leveret.stores.postgres import urls

T = TypeVar("T")

# Connection, resources, operator intervention; lock timeout, standby, idle in a transaction.
_MAY_PASS = ("08", "53", "57", "55P03", "25006", "25P03")


class NoAnswer(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[tuple[Any, ...]]):
    # The handles of its prepared statements, by their text. None behind a pooler, where the next
    # transaction may be on another server connection.
    prepared: dict[str, bytes] | None = None
    patience: float  # seconds of silence
    is_pooled: bool

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._with_deadline(gen), *args, **kwargs)
        except NoAnswer:
            with suppress(psycopg.Error):
                self.cancel_safe(timeout=1)  # If the server is only slow, it need not go on.
            self.close()
            raise

    def _with_deadline(self, exchange: PQGen[T]) -> PQGen[T]:
        """psycopg resumes an exchange when its socket is ready, and ten times a second anyway."""
        heard_at = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self.patience:
                    raise NoAnswer("it did not answer")
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]


class Address:
    def __init__(self, url: str, settings: Settings) -> None:
        given = urls.parse(url)
        self.search_path = urls.search_path(given)
        self._password = str(given.get("password") or "")
        self.patience = deadlines.for_an_answer(settings)
        seconds = math.ceil(settings.db_timeout)
        # The system would wait for a quarter of an hour on a network that drops packets.
        silence = max(math.ceil(min(settings.db_timeout, settings.lease / 2)), 2)
        self._parameters: dict[str, Any] = {
            "connect_timeout": min(seconds, 10),
            "keepalives_idle": silence,
            "keepalives_interval": 1,
            "keepalives_count": 3,
            "tcp_user_timeout": 1000 * silence,
            "fallback_application_name": "leveret",
            **({"target_session_attrs": "read-write"} if "," in str(given.get("host")) else {}),
            **given,
            "client_encoding": "UTF8",
        }
        hosts, ports = (str(given.get(key) or "").split(",") for key in ("host", "port"))
        ports += [ports[-1]] * len(hosts)
        places = [f"{h}:{p}".removesuffix(":") for h, p in zip(hosts, ports, strict=False)]
        user = f"{given['user']}@" if given.get("user") else ""
        self.description = f"postgresql://{user}{','.join(places)}/{given.get('dbname') or ''}"

    def connect(self) -> Connection:
        try:
            connection = Connection.connect(
                autocommit=True, prepare_threshold=None, **self._parameters
            )
            connection.patience = self.patience
            # A pooler makes up the process id that it greets a client with.
            [(process_id,)] = connection.execute("SELECT pg_backend_pid()")
        except psycopg.Error as error:
            cause = self._cause(error)
            remedy = "Check that the server is running and that the URL is right."
            if re.search(r'database ".*" does not exist', cause):
                remedy = "Create it with `createdb`, or correct the URL."
            elif "password" in cause:
                remedy = "Check the user and password in the URL."
            message = f"Can't connect to {self.description}: {cause}. {remedy}"
            raise StoreUnavailable(message) from None
        connection.is_pooled = process_id != connection.info.backend_pid
        connection.prepared = None if connection.is_pooled else {}
        connection.adapters.register_loader("uuid", TextLoader)
        return connection

    def translate(self, error: Exception) -> StoreError:
        if isinstance(error, NoAnswer):
            return deadlines.missed(self.description)
        state = getattr(error, "sqlstate", None)
        is_lost = state is None and isinstance(error, psycopg.OperationalError)
        kind = StoreUnavailable if is_lost or (state or "").startswith(_MAY_PASS) else StoreError
        return kind(f"{self.description}: {self._cause(error)}.")

    def _cause(self, error: Exception) -> str:
        # Later lines quote the statement, and with it the task's arguments.
        cause = " ".join(str(error).partition("\n")[0].split()).removesuffix(".")
        cause = cause.rpartition("failed: ")[2].removeprefix("FATAL: ")
        is_word = self._password in ("", "password") or self._password in self.description
        return cause if is_word else cause.replace(self._password, "***")


def is_alive(connection: Connection) -> bool:
    """Whether the server has not hung up on an idle connection. This sends nothing."""
    try:
        connection.pgconn.consume_input()  # reads its farewell, if any
        connection.pgconn.consume_input()  # and finds the end of the stream
    except psycopg.OperationalError:
        return False
    return not connection.closed
