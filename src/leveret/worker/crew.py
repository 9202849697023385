"""Keeps the right executors alive: it replaces those that exit, and recycles worn ones."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable

from leveret.core.errors import LeveretError
from leveret.worker import system
from leveret.worker.options import WorkerOptions
from leveret.worker.process import ExecutorProcess

logger = logging.getLogger("leveret.worker")

_MOST_ALONE = 8
_FALSE_STARTS = 3


class Crew:
    """Used under the dispatcher's lock."""

    def __init__(self, options: WorkerOptions, spawn: Callable[[int], ExecutorProcess]) -> None:
        self._options = options
        self._spawn = spawn
        self._vacancies = options.slots
        self._hire_at = 0.0
        self._false_starts = 0
        self._is_disbanded = False
        self.shares_processes = max(options.slots) > 1
        self.has_been_ready = False
        self.regulars: list[ExecutorProcess] = []
        self.loners: list[ExecutorProcess] = []  # each for one task that has crashed before

    @property
    def everyone(self) -> list[ExecutorProcess]:
        return self.regulars + self.loners

    @property
    def has_vacancies(self) -> bool:
        return bool(self._vacancies) and not self._is_disbanded

    def fill_vacancies(self) -> None:
        if not self.has_been_ready and self._false_starts >= _FALSE_STARTS:
            raise LeveretError("The executors exit as they start. Their output above says why.")
        while self.has_vacancies and time.monotonic() >= self._hire_at:
            self.regulars.append(self._spawn(self._vacancies.pop()))

    def add_loner(self) -> bool:
        may = len(self.loners) < _MOST_ALONE and time.monotonic() >= self._hire_at
        if may:
            self.loners.append(self._spawn(1))
        return may

    def greet(self, executor: ExecutorProcess) -> None:
        executor.is_ready = True
        self._false_starts = 0
        is_complete = not self._vacancies and all(each.is_ready for each in self.regulars)
        self.has_been_ready |= is_complete

    def allowance(self, executor: ExecutorProcess) -> int:
        """How many more tasks it may be given."""
        return (self._options.max_tasks_per_process or 2**62) - executor.served

    def retire_if_worn(self, executor: ExecutorProcess) -> None:
        most = self._options.max_memory_mb
        if not executor.is_retiring and executor.served and most and executor.megabytes() > most:
            logger.info("Replacing executor %d, which uses over %g MB.", executor.pid, most)
            executor.is_retiring = True
        if (executor.is_retiring or self.allowance(executor) <= 0) and not executor.jobs:
            executor.ask_to_exit()

    def remove(self, executor: ExecutorProcess, code: int) -> None:
        if executor in self.loners:
            self.loners.remove(executor)
        else:
            self.regulars.remove(executor)
            self._vacancies.append(executor.slots)
        if not (executor.is_ready or self._is_disbanded):
            logger.error("An executor %s as it started.", system.describe_exit(code))
            self._false_starts += 1
            self._hire_at = time.monotonic() + min(0.1 * 2**self._false_starts, 10)
            self._false_starts = min(self._false_starts, 10)

    def disband(self) -> None:
        self._is_disbanded = True
        for executor in self.everyone:
            executor.is_retiring = True
            if not executor.is_ready and self.has_been_ready:
                executor.kill()
            self.retire_if_worn(executor)
