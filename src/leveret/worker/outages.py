"""Living through an outage: say so once, try again soon, and say when it is over."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from leveret.core.errors import StoreError

logger = logging.getLogger("leveret.worker")

RETRY_IN = 0.25
_REMIND_EVERY = 30.0


class Outages:
    def __init__(self) -> None:
        self._remind_at = 0.0
        self._is_down = False

    def failed(self, error: Exception) -> None:
        if not self._is_down or time.monotonic() >= self._remind_at:
            self._is_down, self._remind_at = True, time.monotonic() + _REMIND_EVERY
            is_bug = not isinstance(error, StoreError)
            logger.warning("%s Trying again.", error, exc_info=error if is_bug else None)

    def succeeded(self) -> None:
        if self._is_down:
            self._is_down = False
            logger.info("The database answers again.")

    def repeat(self, step: Callable[[], float], stopped: threading.Event) -> threading.Thread:
        """Run `step` on a thread until `stopped`. It returns how long to wait each time."""

        def loop() -> None:
            wait = 0.0
            while not stopped.wait(wait):
                try:
                    wait = step()
                except Exception as error:
                    if not stopped.is_set():  # By then the store may have been closed.
                        self.failed(error)
                    wait = RETRY_IN

        thread = threading.Thread(target=loop, name=step.__qualname__, daemon=True)
        thread.start()
        return thread
