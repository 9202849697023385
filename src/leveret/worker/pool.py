"""Keeps the right executors alive: it replaces those that exit, and recycles worn ones."""

from __future__ import annotations

import logging
from collections.abc import Callable

from leveret.core.errors import LeveretError
from leveret.worker import system
from leveret.worker.handle import Clock, ExecutorHandle
from leveret.worker.options import WorkerOptions

logger = logging.getLogger("leveret.worker")

_MOST_ISOLATED = _MOST_RETIRING = 8
# A start may take longer than a rate-limited claim is good for, so the next claim must find it up.
_ISOLATED_LINGER = 5.0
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
        self._retiring: list[ExecutorHandle] = []  # these have been replaced, and are finishing
        self._start_problem: str | None = None

    @property
    def executors(self) -> list[ExecutorHandle]:
        return self.shared + self.isolated + self._retiring

    @property
    def problem(self) -> str | None:
        """Why some slots have no process that can run tasks."""
        problems = [each.problem for each in self.shared]
        return next(filter(None, [*problems, self._start_problem]), None)

    @property
    def is_short(self) -> bool:
        return bool(self._missing) and not self._is_closed

    def replenish(self) -> None:
        if not self.has_been_ready and self._false_starts >= _FALSE_STARTS:
            raise LeveretError(f"{self.problem} The output above says more.")
        while self.is_short and (executor := self._try_spawn(self._missing[-1])):
            self._missing.pop()
            self.shared.append(executor)

    def add_isolated(self) -> bool:
        if executor := len(self.isolated) < _MOST_ISOLATED and self._try_spawn(1):
            self.isolated.append(executor)
        return bool(executor)

    def mark_ready(self, executor: ExecutorHandle) -> None:
        executor.is_ready, executor.problem = True, None
        executor.spare_since = self._clock()
        self._false_starts, self._start_problem = 0, None
        self._review_readiness()

    def mark_unable(self, executor: ExecutorHandle, problem: str) -> None:
        executor.problem = f"{problem.rstrip('.')}."
        self._false_starts += self._options.burst  # That would else wait for ever.
        self._review_readiness()

    def retire(self, executor: ExecutorHandle) -> None:
        """Its slots go to a new process at once, while it finishes its tasks and exits."""
        executor.is_retiring = True
        if executor in self.shared and len(self._retiring) < _MOST_RETIRING:
            self._vacate(executor)
            self._retiring.append(executor)

    def room(self) -> int:
        return sum(min(each.room, self.allowance(each)) for each in self.shared)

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
        if executor.jobs or not executor.is_ready:
            executor.spare_since = self._clock()
        elif executor in self.isolated and self._clock() - executor.spare_since > _ISOLATED_LINGER:
            executor.is_retiring = True
        if (executor.is_retiring or self.allowance(executor) <= 0) and not executor.jobs:
            executor.ask_to_exit()

    def remove(self, executor: ExecutorHandle, code: int) -> None:
        if executor in self.shared:
            self._vacate(executor)
        else:
            (self.isolated if executor in self.isolated else self._retiring).remove(executor)
        if not (executor.is_ready or self._is_closed):
            self._back_off(f"An executor {system.describe_exit(code)} as it started.")

    def close(self) -> None:
        self._is_closed = True
        for executor in self.executors:
            executor.is_retiring = True
            if not executor.is_ready and (self.has_been_ready or executor.problem):
                executor.kill()
            self.retire_if_worn(executor)

    def _vacate(self, executor: ExecutorHandle) -> None:
        self.shared.remove(executor)
        self._missing.append(executor.slots)

    def _try_spawn(self, slots: int) -> ExecutorHandle | None:
        if self._clock() >= self._spawn_at:
            try:
                return self._spawn(slots)
            except OSError as error:  # as when memory or processes are short
                self._back_off(f"An executor could not be started: {error}.")
        return None

    def _back_off(self, problem: str) -> None:
        logger.error("%s", problem)
        self._start_problem = problem
        self._false_starts = min(self._false_starts + 1, 10)
        self._spawn_at = self._clock() + min(0.1 * 2**self._false_starts, 10)

    def _review_readiness(self) -> None:
        is_settled = all(each.is_ready or each.problem for each in self.shared)
        can_work = any(each.is_ready for each in self.shared)
        self.has_been_ready |= is_settled and can_work and not self._missing
