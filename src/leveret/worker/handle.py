"""What the supervisor knows of one executor. All of it is used under the dispatcher's lock."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from leveret.core.records import Key
from leveret.worker import wire
from leveret.worker.process import Process
from leveret.worker.stops import StopRequest
from leveret.worker.wire import Job

Clock = Callable[[], float]

TIME_TO_EXIT = 10.0


class ExecutorHandle:
    def __init__(
        self, slots: int, clock: Clock, start: Callable[[ExecutorHandle], Process]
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
        self.problem: str | None = None  # why it is not ready
        self.spare_since = clock()  # when it last had a job, or was starting
        self.served = 0
        self.heard_at = 0.0  # with one slot: when its current job started
        self._clock = clock
        self._kill_at: dict[Key | None, float] = {}  # unless that job, or else it, ends first
        self._sent_at: dict[Key, float] = {}
        self.process = start(self)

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
        self.heard_at, self.is_idle = self._clock(), False
        self.served += len(jobs)
        sent = {job.claim[:2]: job for job in jobs}  # by key
        self.jobs |= sent
        if self.slots == 1:
            self.process.add_tickets(len(jobs))
        else:
            self._sent_at |= dict.fromkeys(sent, self.heard_at)
        self.process.send(wire.pack_jobs(jobs))

    def take_back(self) -> list[Job]:
        """The jobs that have not started, and now never will."""
        count = self.process.take_tickets(len(self.jobs)) if self.jobs else 0
        self.served -= count
        self.awaits_idle |= count > 0
        return [self.jobs.popitem()[1] for _ in range(count)][::-1]

    def stop(self, key: Key, request: StopRequest, grace: float) -> None:
        """The first request stands. A later one can only bring the kill forward."""
        kill_at = self._clock() + grace
        self._kill_at[key] = min(self._kill_at.get(key, kill_at), kill_at)
        is_first = key not in self.stop_requests
        self.stop_requests.setdefault(key, request)
        if grace <= 0:
            self.kill()
        elif is_first:
            self.process.tell((wire.STOP, key, request.reason))

    def count_anew(self, key: Key) -> None:
        """As the store has, at its checkpoint."""
        job = self.jobs[key]
        self.jobs[key] = job._replace(claim=job.claim._replace(attempts=1, crashes=0))

    def forget(self, key: Key) -> None:
        self.stop_requests.pop(key, None)
        self._kill_at.pop(key, None)
        self.holding_locks.discard(key)

    def is_overdue(self, now: float) -> bool:
        return any(now > moment for moment in self._kill_at.values())

    def ask_to_exit(self) -> None:
        self.is_retiring = True
        if None not in self._kill_at:
            self._kill_at[None] = self._clock() + TIME_TO_EXIT
            self.process.end_orders()

    def kill(self) -> None:
        if not self.was_killed and self.process.kill():
            self.was_killed = self.is_retiring = True
