"""The supervisor's handle on one executor."""

from __future__ import annotations

import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from leveret.core.outcomes import after_restart, handed_back
from leveret.core.records import Claim, Outcome
from leveret.signals import SIGNAL_INTERRUPTED
from leveret.worker import system, wire
from leveret.worker.wire import Job, Key

# While a long batch runs, reading less often saves a switch of process for each task.
_NAP_ABOVE, _NAP = 16, 0.002
_TIME_TO_CANCEL = 1.0
_TIME_TO_EXIT = 10.0


class StopRequest(NamedTuple):
    """What becomes of a task that the supervisor stops."""

    outcome: Outcome | None  # None if the claim is no longer this worker's
    reason: str
    signals: Sequence[str] = ()

    @classmethod
    def interrupted(cls, claim: Claim, why: str) -> StopRequest:
        reason = f"Interrupted because of {why}. It will run again, and spends no attempt."
        return cls(handed_back(claim.id, claim.token, 0.0), reason, [SIGNAL_INTERRUPTED])

    @classmethod
    def restarted(cls, claim: Claim) -> StopRequest:
        outcome = after_restart(claim)
        return cls(outcome, f"{outcome.error} It spends no attempt.", [SIGNAL_INTERRUPTED])


class ExecutorProcess:
    """Its threads only move bytes. All of its state belongs to the dispatcher, under its lock."""

    def __init__(
        self,
        setup: tuple[str, str, str],
        slots: int,
        on_messages: Callable[[ExecutorProcess, list[Any]], None],
        on_exit: Callable[[ExecutorProcess, int], None],
    ) -> None:
        self.slots = slots
        self.jobs: dict[Key, Job] = {}  # sent, and with no outcome yet
        self.stop_requests: dict[Key, StopRequest] = {}
        self.holding_locks: set[Key] = set()
        self.is_ready = False
        self.is_idle = False  # with one slot: waiting for a batch
        self.is_retiring = False  # it gets no more jobs
        self.was_killed = False
        self.awaits_idle = False  # it has yet to notice that jobs were taken back
        self._kill_at: dict[Key | None, float] = {}  # unless that job, or else it, ends first
        self.served = 0
        self.heard_at = 0.0  # with one slot: when its current job started
        self._sent_at: dict[Key, float] = {}
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        (orders, self._orders), (self._replies, replies) = os.pipe(), os.pipe()
        (self._tickets, self._ticket_slot), (lifeline, self._lifeline) = os.pipe(), os.pipe()
        os.set_blocking(self._tickets, False)
        theirs = [orders, replies, self._tickets, lifeline]
        self._process = system.start_python(["-m", "leveret.worker.executor"], theirs)
        self.pid = self._process.pid
        for pipe in (orders, replies, lifeline):
            os.close(pipe)
        self._outgoing.put(wire.pack((*setup, slots, list(map(str, sys.path)))))
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=[on_messages, on_exit], daemon=True).start()

    @property
    def room(self) -> int:
        if not self.is_ready or self.is_retiring:
            return 0
        return self.slots - len(self.jobs) if self.slots > 1 else int(self.is_idle)

    @property
    def running(self) -> int:
        return min(len(self.jobs), self.slots)

    def started(self) -> list[tuple[Job, float]]:
        """The jobs that are running, each with the time of its start."""
        if self.slots == 1:
            return [(next(iter(self.jobs.values())), self.heard_at)] if self.jobs else []
        self._sent_at = {key: self._sent_at[key] for key in self.jobs}
        return [(job, self._sent_at[key]) for key, job in self.jobs.items()]

    def run(self, jobs: Sequence[Job]) -> None:
        self.heard_at, self.is_idle = time.monotonic(), False
        self.served += len(jobs)
        sent = {job[0][:2]: job for job in jobs}
        self.jobs |= sent
        if self.slots == 1:
            os.write(self._ticket_slot, bytes(len(jobs)))
        else:
            self._sent_at |= dict.fromkeys(sent, self.heard_at)
        self._outgoing.put(wire.pack_jobs(jobs))

    def take_back(self) -> list[Job]:
        """The jobs that have not started, and now never will."""
        count = 0
        with suppress(BlockingIOError):
            count = len(os.read(self._tickets, len(self.jobs))) if self.jobs else 0
        self.served -= count
        self.awaits_idle |= count > 0
        return [self.jobs.popitem()[1] for _ in range(count)][::-1]

    def cancel_coroutine(self, key: Key) -> None:
        self._kill_at[key] = time.monotonic() + _TIME_TO_CANCEL
        self._outgoing.put(wire.pack((wire.STOP, key)))

    def forget(self, key: Key) -> None:
        self.stop_requests.pop(key, None)
        self._kill_at.pop(key, None)
        self.holding_locks.discard(key)

    def is_overdue(self, now: float) -> bool:
        return any(now > moment for moment in self._kill_at.values())

    def ask_to_exit(self) -> None:
        self.is_retiring = True
        if None not in self._kill_at:
            self._kill_at[None] = time.monotonic() + _TIME_TO_EXIT
            self._outgoing.put(None)

    def kill(self) -> None:
        if not self.was_killed and self._process.returncode is None:
            self.was_killed = self.is_retiring = True
            system.kill_tree(self.pid)

    def clear_up_if_dead(self) -> None:
        """A child of a task may be holding the pipe open, which would hide the death."""
        if self._process.poll() is not None:
            system.kill_group(self.pid)

    def megabytes(self) -> float:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.pid).memory_info().rss / 2**20
        return 0

    def _write(self) -> None:
        with suppress(OSError):
            while data := self._outgoing.get():
                wire.write(self._orders, data)
        os.close(self._orders)

    def _read(
        self,
        on_messages: Callable[[ExecutorProcess, list[Any]], None],
        on_exit: Callable[[ExecutorProcess, int], None],
    ) -> None:
        for messages in wire.read(self._replies):
            on_messages(self, messages)
            if self.slots == 1 and len(self.jobs) > _NAP_ABOVE:
                time.sleep(_NAP)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        system.kill_group(self.pid)
        self._process.kill()
        self._outgoing.put(None)
        on_exit(self, self._process.wait())
        for pipe in (self._replies, self._tickets, self._ticket_slot, self._lifeline):
            os.close(pipe)
