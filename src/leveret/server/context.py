"""What the routes of one app share."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from leveret.admin.service import Admin
from leveret.runtime.enqueue_by_name import EnqueueByName
from leveret.runtime.result_waiter import ResultWaiter
from leveret.server.commits import GroupCommit
from leveret.server.probe import Probe
from leveret.server.sessions import Sessions

if TYPE_CHECKING:
    from leveret.runtime.engine import Engine

T = TypeVar("T")


class Context:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.settings = engine.settings
        self.store = engine.store
        self.description = self.store.description
        self.admin = Admin(engine)
        self.gateway = self.admin.gateway
        self.by_name = EnqueueByName(engine)
        self.commits = GroupCommit(engine)
        self.result_waiter = ResultWaiter(self.gateway, self.settings.db_timeout)
        self.probe = Probe(self.store)
        self.sessions = Sessions(self.settings.api_key, self.store)
        self._searches = asyncio.Semaphore(max(self.settings.pool_size // 4, 1))

    @staticmethod
    def of(connection: HTTPConnection) -> Context:
        context: Context = connection.app.state.leveret
        return context

    async def look_up(self, names: Sequence[tuple[str, str]]) -> None:
        """Bring what is known of these tasks, by name and module, up to date."""
        if not self.by_name.is_current(names):
            await run_in_threadpool(self.by_name.refresh)

    async def read(self, work: Callable[[], T], *, is_search: bool) -> T:
        """On a thread. Searches take turns, so that threads and connections are left for others."""
        async with self._searches if is_search else nullcontext():
            return await run_in_threadpool(work)
