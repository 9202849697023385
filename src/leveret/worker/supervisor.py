"""One worker from start to exit."""

from __future__ import annotations

import gc
import logging
import os
import secrets
import socket
import threading
import time
from contextlib import suppress

from leveret.core.errors import InvalidValue, StoreError
from leveret.core.records import Claim, WorkerRecord
from leveret.runtime.engine import Engine
from leveret.runtime.execution import signals_after
from leveret.runtime.failures import failed_attempt, options_of
from leveret.runtime.scheduler import Scheduler
from leveret.runtime.workers import publish
from leveret.signals import SIGNAL_TIMEOUT
from leveret.worker.announcer import Announcer
from leveret.worker.claimer import Claimer
from leveret.worker.dispatcher import Dispatcher
from leveret.worker.handle import StopRequest
from leveret.worker.heartbeat import Heartbeat
from leveret.worker.janitor import Janitor, Pruner
from leveret.worker.options import WorkerOptions
from leveret.worker.outages import CLAIMING, Outages
from leveret.worker.settler import Settler

logger = logging.getLogger("leveret.worker")

_BUSY_TICK, _IDLE_TICK = 0.025, 0.25
_LOOK_AT_SCHEDULES_EVERY = 30.0
_TIME_TO_FINISH_A_STEP = 1.0


class Supervisor:
    """The main thread keeps watch over running tasks. Each other role has a thread."""

    def __init__(self, engine: Engine, options: WorkerOptions) -> None:
        if not engine.catalog.specs:
            raise InvalidValue(f"{options.app} defines no task. Import the modules that do in it.")
        self._engine = engine
        self._options = options
        self._store = store = engine.store
        self._stop_requests = 0
        self._draining, self._finished = threading.Event(), threading.Event()
        host, pid = socket.gethostname(), os.getpid()
        self._record = record = WorkerRecord(
            id=f"{host}-{pid}-{secrets.token_hex(3)}",
            host=host,
            pid=pid,
            queues=options.queues,
            tasks=engine.catalog.names,
            concurrency=options.concurrency,
            lease=engine.settings.lease,
        )
        publish(store, engine.catalog.specs)
        self._outages = outages = Outages()
        self._announcer = Announcer(engine)
        self._settler = Settler(store, outages)
        self._dispatcher = Dispatcher(engine, options, self._settler, self._announcer)
        self._heartbeat = Heartbeat(
            store,
            record,
            engine.settings.heartbeat_interval,
            outages,
            is_busy=lambda: self._dispatcher.is_busy,
        )
        self._claimer = Claimer(
            engine,
            options,
            record.id,
            self._dispatcher,
            self._settler,
            self._heartbeat,
            self._announcer,
        )
        self._listener = store.listen(as_worker=True)
        self._scheduler = Scheduler(engine)
        self._upkeep: list[threading.Thread] = []

    def request_stop(self) -> None:
        """Drain. A second call hurries it. This takes no lock, so a signal handler may call it."""
        self._stop_requests += 1
        self._claimer.is_draining = True

    def ensure_stop(self) -> None:
        if not self._stop_requests:
            self.request_stop()

    def run(self) -> bool:
        """Returns whether every outcome was stored."""
        self._introduce()
        # Most of what it allocates dies within a batch, so collecting often would only cost time.
        gc.freeze()
        gc.set_threshold(50_000)
        self._heartbeat.beat()
        beating = self._outages.repeat(self._heartbeat.beat, self._finished)
        while not (self._dispatcher.pool.has_been_ready or self._stop_requests):
            self._watch()
        if not self._stop_requests:
            self._start_roles()
            logger.info("Worker ready.")
        while not (self._stop_requests or self._claimer.found_nothing_left.is_set()):
            self._watch()
        is_whole = self._drain()
        self._finished.set()
        for role in self._upkeep if is_whole else ():
            role.join(_TIME_TO_FINISH_A_STEP)  # Half a tick would be left for another to find.
        self._announcer.close(self._options.shutdown_timeout)
        if is_whole:
            beating.join(_TIME_TO_FINISH_A_STEP)
            with suppress(StoreError):
                self._heartbeat.leave()
        logger.info("Worker stopped.")
        return is_whole

    def _introduce(self) -> None:
        options, specs = self._options, self._engine.catalog.specs
        logger.info("Worker:  %s", self._record.id)
        logger.info("Store:   %s", self._store.description)
        logger.info("Queues:  %s", ", ".join(options.queues or ["all"]))
        logger.info("Slots:   %d, in %d processes", options.concurrency, len(options.slots))
        logger.info("Tasks:   %s", ", ".join(sorted(spec.name for spec in specs)))

    def _start_roles(self) -> None:
        settings, repeat = self._engine.settings, self._outages.repeat
        janitor = Janitor(self._store, settings, self._heartbeat, self._announcer)
        pruner = Pruner(self._store, settings, self._options.cleanup_interval)
        steps = [janitor.sweep, pruner.prune]
        if self._options.burst:  # What they bring up counts as due.
            self._schedule()
            janitor.sweep()
        elif self._engine.periodic:
            steps.append(self._schedule)
        self._upkeep = [repeat(step, self._draining) for step in steps]
        repeat(self._listen, self._finished)
        repeat(self._claimer.step, self._finished, CLAIMING)

    def _listen(self) -> float:
        self._claimer.hear(self._listener.wait(1))
        return 0

    def _schedule(self) -> float:
        next_at = self._scheduler.tick()
        return min(max((next_at or 0) - self._store.now(), 0), _LOOK_AT_SCHEDULES_EVERY)

    def _watch(self) -> None:
        dispatcher = self._dispatcher
        if dispatcher.is_busy or dispatcher.pool.is_short or self._draining.is_set():
            time.sleep(_BUSY_TICK)
        elif dispatcher.needs_watching.wait(_IDLE_TICK):
            dispatcher.needs_watching.clear()
            time.sleep(_BUSY_TICK)  # Out of the way of the task that is just starting.
        if self._heartbeat.has_lapsed:
            dispatcher.recall()
            dispatcher.stop(_if_exclusive)
        dispatcher.stop(self._if_timed_out)
        dispatcher.monitor()

    def _if_timed_out(self, claim: Claim, seconds: float, holds_lock: bool) -> StopRequest | None:
        definition = self._engine.find(claim.task_name)
        assert definition  # noqa: S101
        timeout = options_of(definition, claim).timeout or self._options.task_timeout
        if seconds <= timeout:
            return None
        error = f"TimeoutError: the task timed out after {timeout:g} s, and was stopped."
        outcome = failed_attempt(definition, claim, error, None, seconds)
        return StopRequest(outcome, error, [SIGNAL_TIMEOUT, *signals_after(outcome)])

    def _drain(self) -> bool:
        dispatcher, options = self._dispatcher, self._options
        self._claimer.is_draining = True
        self._draining.set()
        dispatcher.close()
        if dispatcher.is_busy:
            logger.info(
                "Waiting up to %g s for running tasks. Signal again to hand them back now.",
                options.shutdown_timeout,
            )
        deadline = time.monotonic() + options.shutdown_timeout
        while dispatcher.is_busy or (dispatcher.pool.executors and self._stop_requests < 3):
            if time.monotonic() > deadline or self._stop_requests > 1:
                dispatcher.stop(lambda claim, *_: StopRequest.interrupted(claim, "the shutdown"))
            self._watch()
        deadline = max(deadline, time.monotonic() + 5)
        while self._claimer.is_claiming or self._settler:
            if time.monotonic() > deadline or self._stop_requests > 2:
                logger.error(
                    "%d outcomes were not stored. Those tasks will run again.", len(self._settler)
                )
                return False
            time.sleep(0.005)
        return True


def _if_exclusive(claim: Claim, seconds: float, holds_lock: bool) -> StopRequest | None:
    """Past its lease, a worker's permits and locks may have gone to others."""
    if claim.concurrency_key or holds_lock:
        return StopRequest.interrupted(claim, "losing touch with the database while under a limit")
    return None
