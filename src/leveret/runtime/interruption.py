"""A request to stop a run, and where its exception may be raised."""

from __future__ import annotations

import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeVar

from leveret.core.errors import TaskInterrupted

F = TypeVar("F", bound=Callable[..., Any])

_interruptible: set[CodeType] = set()


class Stop:
    """Its exception is raised once, so that the code which cleans up is left in peace."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self._raised = threading.Lock()

    @property
    def is_raised(self) -> bool:
        return self._raised.locked()

    def take(self) -> bool:
        """Whether the caller is the one to raise it."""
        return self._raised.acquire(blocking=False)

    def put_back(self) -> None:
        self._raised.release()

    def raise_once(self) -> None:
        if self.take():
            raise TaskInterrupted(self.reason)


def interruptible(function: F) -> F:
    """Marks a function of Leveret's that expects any exception from what it calls."""
    _interruptible.add(function.__code__)
    return function


def call_out(function: Callable[[], Any]) -> Any:
    """This frame counts as the task's own, for a function in C, which has none."""
    return function()


def may_interrupt(frame: FrameType | None) -> bool:
    """Whether this frame is the task's own code, and not Leveret's or working for Leveret."""
    innermost = frame
    while frame and not _is_ours(frame):
        frame = frame.f_back
    return frame is not None and frame is not innermost and frame.f_code in _interruptible


def _is_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__package__"))
    is_the_tasks = package == "leveret.cli.demo" or frame.f_code is call_out.__code__
    return package.partition(".")[0] == "leveret" and not is_the_tasks
