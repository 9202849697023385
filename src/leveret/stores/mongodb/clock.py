"""The server's clock, without a round trip for each reading."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

_TRUSTED_FOR = 1.0
_RESOLUTION = 0.001


class Clock:
    def __init__(self, ask_server: Callable[[], float]) -> None:
        self._ask_server = ask_server
        self._offset = -math.inf
        self._asked_at = -math.inf

    def now(self) -> float:
        # By the wall clock, since the monotonic one stands still while a machine is suspended.
        if abs(time.time() - self._asked_at) > _TRUSTED_FOR:
            return self.read()
        return time.monotonic() + self._offset

    def read(self) -> float:
        """Ask the server, for a time that is not earlier than any other process has been given."""
        sent = time.monotonic()
        reading = self._ask_server()
        received = time.monotonic()
        # The offset moves only when a reading proves it wrong, so times here stay in order.
        least, most = reading - received, reading + _RESOLUTION - sent
        self._offset = min(max(self._offset, least), most)
        self._asked_at = time.time()
        return received + self._offset
