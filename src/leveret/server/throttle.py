"""So many a minute from each address."""

from __future__ import annotations

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.requests import HTTPConnection

from leveret.server.errors import Refusal


class Throttle:
    def __init__(self, per_minute: int) -> None:
        self._limit = RateLimitItemPerMinute(per_minute)
        self._window = MovingWindowRateLimiter(MemoryStorage())

    def check(self, connection: HTTPConnection) -> None:
        """Refuse an address that has nothing left, without counting this."""
        if not self._window.test(self._limit, _address(connection)):
            raise self._refusal(connection)

    def count(self, connection: HTTPConnection) -> None:
        if not self._window.hit(self._limit, _address(connection)):
            raise self._refusal(connection)

    def _refusal(self, connection: HTTPConnection) -> Refusal:
        opens_at = self._window.get_window_stats(self._limit, _address(connection)).reset_time
        seconds = max(math.ceil(opens_at - time.time()), 1)
        return Refusal(429, "rate limit exceeded", headers={"Retry-After": str(seconds)})


def _address(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""
