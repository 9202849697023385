"""How a run that waits is unwound: once its running steps have finished, and all of it at once."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from leveret.core import outcomes
from leveret.core.errors import StepError
from leveret.core.extras import Durable
from leveret.core.jobs import NEVER
from leveret.core.outcomes import Outcome
from leveret.core.records import Key
from leveret.runtime import branches
from leveret.runtime.branches import Branch

_LOOK_EVERY = 0.005
# For a branch that has used a step, and is now busy with something else.
_TIME_TO_REACH_A_STEP = 1.0
_MOST_WAITS_NAMED = 20


class Wait(NamedTuple):
    what: str  # in words
    until: float | None = None
    event: str | None = None


class Suspended(BaseException):
    """Unwinds a task that waits in a step. Let it pass."""


class Suspension:
    def __init__(self, root: Branch) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._working = self._moves = 0
        self._known: set[Branch] = set()
        self._waits: list[Wait] = []
        self._parked: dict[Any, tuple[Branch, ...]] = {}  # each one's future, and its lineage
        self._watcher: Any = None
        self._has_begun = self._has_cancelled = False

    def note_branch(self) -> tuple[Branch, ...]:
        self._known.add((line := branches.lineage())[-1])
        return line

    def working(self, change: int) -> None:
        """Count the steps that must finish first."""
        with self._lock:
            self._working, self._moves = self._working + change, self._moves + 1

    def raise_if_begun(self) -> None:
        if self._has_begun:
            raise Suspended

    def block(self, wait: Wait) -> NoReturn:
        self._waits.append(wait)
        self.working(-1)
        try:
            while self._working:  # on other threads
                time.sleep(_LOOK_EVERY)
            self._has_begun = True
            raise Suspended
        finally:
            self.working(1)

    async def park(self, wait: Wait) -> NoReturn:
        loop = sys.modules["asyncio"].get_running_loop()
        self._waits.append(wait)
        self._parked[future := loop.create_future()] = self.note_branch()
        self.working(-1)
        if self._watcher is None or self._watcher.done():
            self._watcher = loop.create_task(self._begin_when_quiet())
        try:
            await future
            raise Suspended
        finally:
            self.working(1)
            del self._parked[future]
            if not self._has_begun:  # The task has cancelled this wait, and goes on.
                self._waits.remove(wait)

    async def finish(
        self, error: BaseException | None, is_stopped: Callable[[], object]
    ) -> BaseException | None:
        """After the task's function. Returns what that counts as having raised."""
        was_unwinding, self._has_begun = self._has_begun, True
        asyncio = sys.modules["asyncio"] if branches.current_coroutine() else None
        if self._has_cancelled:
            self._root.uncancel()
        for future in self._parked if asyncio else ():
            future.cancel()
        while asyncio and (self._working or self._parked) and not is_stopped():
            await asyncio.sleep(_LOOK_EVERY if self._working else 0)
        while not asyncio and self._working and not is_stopped():
            time.sleep(_LOOK_EVERY)
        if not was_unwinding or isinstance(error, Exception):
            return error
        if error is not None:
            return Suspended()
        return StepError(
            f"The task swallowed its wait for {self._waits[0].what}. A wait unwinds the function "
            "with a BaseException, so catch only Exception, or raise it again."
        )

    def outcome(self, key: Key, seconds: float) -> Outcome:
        until = min(NEVER if each.until is None else each.until for each in self._waits)
        waits: Durable = {"waits": [each.what for each in self._waits[:_MOST_WAITS_NAMED]]}
        waits["wakes_on"] = list({each.event: None for each in self._waits if each.event})
        return outcomes.suspended(key, seconds, min(until, NEVER), waits)

    async def _begin_when_quiet(self) -> None:
        sleep, quiet_since = sys.modules["asyncio"].sleep, time.monotonic()
        while self._parked and not self._has_begun:
            moves = self._moves
            for _ in range(3):  # A branch that has just been made needs a turn to reach its step.
                await sleep(0)
            if self._working or self._known != {self._root}:
                await sleep(_LOOK_EVERY)
            if self._working or moves != self._moves:
                quiet_since = time.monotonic()
            elif self._parked and not (self._has_begun or self._expects_a_step(quiet_since)):
                self._begin()

    def _expects_a_step(self, quiet_since: float) -> bool:
        busy = self._known.difference([self._root], *self._parked.values())
        is_early = time.monotonic() - quiet_since < _TIME_TO_REACH_A_STEP
        return is_early and not all(map(branches.has_ended, busy))

    def _begin(self) -> None:
        self._has_begun = True
        is_root_parked = any(line[-1] == self._root for line in self._parked.values())
        if is_root_parked or isinstance(self._root, int):
            for future in self._parked:
                if not future.done():
                    future.set_result(None)
        else:  # `gather` and `wait` might hand a branch's exception to the task as a value.
            self._has_cancelled = self._root.cancel()
