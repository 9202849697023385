"""Whether the database answers, decided quickly even while it hangs."""

from __future__ import annotations

import asyncio
import logging
import threading
from concurrent.futures import Future

from leveret.admin.doctor import check_writable
from leveret.core.errors import StoreError
from leveret.stores.protocol import Store

logger = logging.getLogger("leveret.server")

_PATIENCE = 3.0


class Probe:
    """One question is out at a time, however many ask: `/health` needs no key."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._answer: Future[bool] | None = None
        self._was_up = True

    async def is_up(self) -> bool:
        if self._answer is None or self._answer.done():
            self._answer = Future()
            self._answer.set_running_or_notify_cancel()
            threading.Thread(target=self._ask, args=[self._answer], daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._answer), _PATIENCE)
        except TimeoutError:
            return False

    def _ask(self, answer: Future[bool]) -> None:
        up = False
        try:
            self._store.now()
            if not self._store.description.startswith("sqlite"):  # Its one writer may be busy.
                check_writable(self._store)
            up = True
            if not self._was_up:
                logger.info("The database answers again.")
        except StoreError as error:
            if self._was_up:
                logger.warning("%s", error)
        finally:
            self._was_up = up
            answer.set_result(up)
