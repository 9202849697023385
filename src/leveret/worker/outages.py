"""Living through an outage: say so once, try again soon, and say when it is over."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from leveret.core.errors import StoreError
from leveret.worker.threads import start_vital

logger = logging.getLogger("leveret.worker")

RETRY_IN = 0.25
_REMIND_EVERY = 30.0

# What a worker is of no use without. Each completes "This worker can't".
CLAIMING = "claim tasks"
SETTLING = "store outcomes"


class Outage(NamedTuple):
    since: float  # on the monotonic clock
    error: str


class Outages:
    """Knows which activities are failing, and since when."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failing: dict[str, Outage] = {}
        self._remind_at = 0.0

    def of(self, activity: str) -> Outage | None:
        return self._failing.get(activity)

    def failed(self, activity: str, error: Exception) -> None:
        now = time.monotonic()
        with self._lock:
            if not self._failing or now >= self._remind_at:
                self._remind_at = now + _REMIND_EVERY
                is_bug = not isinstance(error, StoreError)
                logger.warning("%s Trying again.", error, exc_info=error if is_bug else None)
            earlier = self._failing.get(activity)
            self._failing[activity] = Outage(earlier.since if earlier else now, str(error))

    def succeeded(self, activity: str) -> None:
        with self._lock:
            if self._failing.pop(activity, None) and not self._failing:
                logger.info("The database answers again.")

    def repeat(
        self, step: Callable[[], float], stopped: threading.Event, activity: str | None = None
    ) -> threading.Thread:
        """Run `step` on a thread until `stopped`. It returns how long to wait each time."""
        name = activity or step.__qualname__

        def loop() -> None:
            wait = 0.0
            while not stopped.wait(wait):
                try:
                    wait = step()
                except Exception as error:
                    if not stopped.is_set():  # By then the store may have been closed.
                        self.failed(name, error)
                    wait = RETRY_IN
                else:
                    self.succeeded(name)

        return start_vital(loop, name)
