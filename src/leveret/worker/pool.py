"""Keeps the right executors alive: it replaces those that exit, and recycles worn ones."""

from __future__ import annotations

import logging
from collections.abc import Callable

from leveret.core.errors import LeveretError
from leveret.worker import system
from leveret.worker.handle import Clock, ExecutorHandle
from leveret.worker.options import WorkerOptions

logger = logging.getLogger("leveret.worker")

_MOST_ISOLATED = 8
_FALSE_STARTS = 3


class ProcessPool:
    """Used under the dispatcher's lock."""

    def __init__(
        self, options: WorkerOptions, clock: Clock, spawn: Callable[[int], ExecutorHandle]
    ) -> None:
        self._clock = clock
        self._options = options
        self._spawn = spawn
        self._missing = options.slots
        self._spawn_at = 0.0
        self._false_starts = 0
        self._is_closed = False
        self.shares_processes = max(options.slots) > 1
        self.has_been_ready = False
        self.shared: list[ExecutorHandle] = []
        self.isolated: list[ExecutorHandle] = []  # each for one task that has crashed before

    @property
    def executors(self) -> list[ExecutorHandle]:
        return self.shared + self.isolated

    @property
    def is_short(self) -> bool:
        return bool(self._missing) and not self._is_closed

    def replenish(self) -> None:
        if not self.has_been_ready and self._false_starts >= _FALSE_STARTS:
            raise LeveretError("The executors exit as they start. Their output above says why.")
        while self.is_short and self._clock() >= self._spawn_at:
            self.shared.append(self._spawn(self._missing.pop()))

    def add_isolated(self) -> bool:
        may = len(self.isolated) < _MOST_ISOLATED and self._clock() >= self._spawn_at
        if may:
            self.isolated.append(self._spawn(1))
        return may

    def mark_ready(self, executor: ExecutorHandle) -> None:
        executor.is_ready = True
        self._false_starts = 0
        is_complete = not self._missing and all(each.is_ready for each in self.shared)
        self.has_been_ready |= is_complete

    def allowance(self, executor: ExecutorHandle) -> int:
        """How many more tasks it may be given."""
        return (self._options.max_tasks_per_process or 2**62) - executor.served

    def retire_if_worn(self, executor: ExecutorHandle) -> None:
        most = self._options.max_memory_mb
        if (
            not executor.is_retiring
            and executor.served
            and most
            and executor.process.megabytes() > most
        ):
            logger.info("Replacing executor %d, which uses over %g MB.", executor.process.pid, most)
            executor.is_retiring = True
        if (executor.is_retiring or self.allowance(executor) <= 0) and not executor.jobs:
            executor.ask_to_exit()

    def remove(self, executor: ExecutorHandle, code: int) -> None:
        if executor in self.isolated:
            self.isolated.remove(executor)
        else:
            self.shared.remove(executor)
            self._missing.append(executor.slots)
        if not (executor.is_ready or self._is_closed):
            logger.error("An executor %s as it started.", system.describe_exit(code))
            self._false_starts += 1
            self._spawn_at = self._clock() + min(0.1 * 2**self._false_starts, 10)
            self._false_starts = min(self._false_starts, 10)

    def close(self) -> None:
        self._is_closed = True
        for executor in self.executors:
            executor.is_retiring = True
            if not executor.is_ready and self.has_been_ready:
                executor.kill()
            self.retire_if_worn(executor)
