"""A gateway to a store behind `leveret server`."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx

from leveret.core.codec import to_json
from leveret.core.errors import (
    InvalidType,
    InvalidValue,
    LeveretError,
    StoreError,
    StoreUnavailable,
    TaskNotFound,
)
from leveret.core.graph import Edge
from leveret.core.records import DONE, Ending, Hint, NewTask, Revocation, TaskRecord
from leveret.core.schedules import StoredSchedule
from leveret.core.steps import Checkpoint
from leveret.core.text import clip
from leveret.runtime import reasons
from leveret.runtime.pagination import Page
from leveret.stores.queries import TaskFilter

_ERRORS: dict[int, type[LeveretError]] = {400: InvalidValue, 413: InvalidValue}
_ERRORS |= dict.fromkeys([408, 429, 502, 503, 504], StoreUnavailable)
_REMEDIES = {
    401: "Give api_key=, or set LEVERET_API_KEY.",
    404: "Check that server_url is a Leveret server's.",
    413: "Send less, or raise the server's LEVERET_MAX_PAYLOAD_SIZE.",
}
_LONG_POLL = 1.0


class RemoteGateway:
    def __init__(self, url: str, api_key: str | None, timeout: float, prefix: str) -> None:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InvalidValue(f"server_url is not a valid URL: {error}.") from None
        self._base = f"{url.rstrip('/').removesuffix(prefix)}{prefix}/client/"
        self.description = str(parsed.copy_with(username=None, password=None))
        self._headers = {b"X-API-Key": api_key.strip().encode()} if api_key else {}
        self._timeout = timeout
        self.schedules = _RemoteSchedules(self)
        self._clients: dict[int, httpx.Client] = {}  # by process id
        self.awaited: Sequence[str] = ()  # those that had not ended when last asked about

    def enqueue(
        self, tasks: Sequence[NewTask], edges: Sequence[Edge] = (), connection: Any = None
    ) -> dict[str, str]:
        _refuse_connection(connection)
        sent = [
            {"task_name": task.options.task_name, "module_path": task.options.module_path}
            | {"id": task.id, "args": task.args, "kwargs": task.kwargs, "extras": task.extras}
            | {"options": task.options.given, "flow_id": task.flow_id}
            for task in tasks
        ]
        return dict(self.call("enqueue", tasks=sent, edges=edges))

    def fetch(self, ids: Sequence[str]) -> list[TaskRecord]:
        return [_record(TaskRecord, each) for each in self.call("fetch", ids=ids)]

    def endings(self, ids: Sequence[str]) -> list[Ending]:
        endings = [_record(Ending, each) for each in self.call("endings", ids=ids)]
        self.awaited = [ending.id for ending in endings if not ending.status]
        return endings

    def waiting_for(self, records: Sequence[TaskRecord]) -> list[str | None]:
        try:
            return list(self.call("reasons", ids=[record.id for record in records]))
        except StoreError:  # The server of Leveret 1.0 can't say.
            return [reasons.waiting_for(record, time.time(), None) for record in records]

    def ended_since(self, since: float | None, limit: int) -> tuple[float, list[str] | None]:
        return 0.0, None

    def cancel(self, ids: Sequence[str], *, running: bool = True) -> list[str]:
        return list(self.call("cancel", ids=ids, running=running))

    def requeue(self, ids: Sequence[str], from_step: str | None = None) -> list[str]:
        return list(self.call("requeue", ids=ids, from_step=from_step))

    def checkpoints(self, task_id: str) -> list[Checkpoint]:
        return [_record(Checkpoint, each) for each in self.call("checkpoints", ids=[task_id])]

    def send_event(
        self, task_id: str, name: str, value: str, key: str | None, connection: Any = None
    ) -> bool:
        _refuse_connection(connection)
        return bool(self.call("send", id=task_id, name=name, value=value, key=key))

    def set_paused(self, queue_name: str, paused: bool) -> None:
        self.call("pause", queue_name=queue_name, paused=paused)

    def revoke(self, revocation: Revocation) -> None:
        self.call("revoke", target=revocation.target, until=revocation.until, once=revocation.once)

    def restore(self, target: str) -> bool:
        return bool(self.call("restore", target=target))

    def revocations(self, targets: Sequence[str]) -> list[Revocation]:
        return [_record(Revocation, each) for each in self.call("revocations", targets=targets)]

    def find(self, where: TaskFilter, limit: int, cursor: str | None) -> Page:
        page = self.call("find", where=vars(where), limit=limit, cursor=cursor)
        return Page([_record(TaskRecord, each) for each in page["records"]], page["cursor"])

    def count(self, where: TaskFilter) -> int:
        return int(self.call("count", where=vars(where)))

    def listen(self) -> _LongPoll:
        return _LongPoll(self)

    def close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def call(self, route: str, **body: Any) -> Any:
        if os.getpid() not in self._clients:
            self._clients.setdefault(os.getpid(), httpx.Client(headers=self._headers))
        try:
            response = self._clients[os.getpid()].post(
                self._base + route,
                content=to_json(body),
                timeout=self._timeout + body.get("wait", 0),
            )
        except httpx.HTTPError as error:
            # A local protocol error quotes the header that it refuses, which may be the key.
            cause = "a malformed header" if isinstance(error, httpx.LocalProtocolError) else error
            raise StoreUnavailable(
                f"No answer from {self.description}: {cause}. Is `leveret server` running?"
            ) from None
        answer: Any = None
        with suppress(ValueError):
            answer = response.json()
            if response.is_success:
                return answer
        status = response.status_code
        said = answer.values() if isinstance(answer, dict) else [response.reason_phrase]
        reason = clip(": ".join(map(str, said)), 2000).removesuffix(".")
        if status == 404 and reason.startswith("No task"):
            raise TaskNotFound(f"{reason}.")
        message = f"{self.description} answered {status}: {reason}. {_REMEDIES.get(status, '')}"
        raise _ERRORS.get(status, StoreError)(message.strip())


class _RemoteSchedules:
    def __init__(self, gateway: RemoteGateway) -> None:
        self._call = gateway.call

    def put(self, name: str, task_name: str, rule: str, call: str, connection: Any = None) -> bool:
        _refuse_connection(connection)
        return bool(
            self._call("schedules/put", name=name, task_name=task_name, rule=rule, call=call)
        )

    def remove(self, name: str, connection: Any = None) -> bool:
        _refuse_connection(connection)
        return bool(self._call("schedules/remove", name=name))

    def set_paused(self, name: str, paused: bool, if_missing: StoredSchedule | None = None) -> bool:
        return bool(self._call("schedules/pause", name=name, paused=paused))

    def note_run(self, name: str, task_id: str) -> bool:
        return bool(self._call("schedules/ran", name=name, task_id=task_id))

    def page(self, prefix: str, after: str, limit: int) -> list[StoredSchedule]:
        found = self._call("schedules/page", prefix=prefix, after=after, limit=limit)
        return [_record(StoredSchedule, each) for each in found]


class _LongPoll:
    """Lets the server do the waiting, for the tasks that were last asked about."""

    def __init__(self, gateway: RemoteGateway) -> None:
        self._gateway = gateway

    def wait(self, timeout: float) -> set[Hint]:
        ids, self._gateway.awaited = self._gateway.awaited, ()
        if not ids:
            time.sleep(timeout)
            return set()
        return {DONE} if self._gateway.call("wait", ids=ids, wait=_LONG_POLL) else set()

    def close(self) -> None:
        pass


def _refuse_connection(connection: Any) -> None:
    if connection is not None:
        raise InvalidType("A call over HTTP can't join a transaction; drop `connection`.")


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    """A newer server may send more fields, and an older one fewer."""
    return kind(**{name: fields[name] for name in kind._fields if name in fields})
