"""The process that runs tasks. It holds no claim of its own and talks only to its supervisor."""

from __future__ import annotations

import gc
import io
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import Any

from leveret.app.loader import load_app
from leveret.core.graph import Input
from leveret.core.outcomes import Outcome
from leveret.core.records import Claim, Key
from leveret.runtime.batch_run import new_run
from leveret.runtime.context import RunningTask, in_an_executor
from leveret.runtime.coroutines import finish
from leveret.runtime.engine import Engine
from leveret.runtime.execution import Run, without_code
from leveret.runtime.plain_run import run_plainly
from leveret.worker import logs, startup, system, wire
from leveret.worker.commits import Commits
from leveret.worker.event_loop import EventLoop
from leveret.worker.interrupter import Interrupter
from leveret.worker.threads import run_vital, start_vital

_PROGRESS_EVERY = 0.2


class Executor:
    """The `Host` of its tasks."""

    def __init__(self, engine: Engine, outbox: int, slots: int, loop: EventLoop) -> None:
        self._engine = engine
        self._find = engine.registry.find
        self._outbox = outbox
        self._slots = slots
        self._loop = loop
        self._interrupter = Interrupter()
        self._commits = Commits(self._send)
        self.commit, self.acommit = self._commits.commit, self._commits.acommit
        self._sending = threading.Lock()
        self._unsent_progress: dict[Key, str] = {}
        self._has_progress = threading.Event()
        self._helpers: set[int] = set()  # the processes that its start-up began
        self.has_stopped_a_task = False

    def progress(self, claim: Claim, progress: str) -> None:
        self._unsent_progress[claim.key] = progress
        if not self._has_progress.is_set():
            self._has_progress.set()

    def holds_lock(self, claim: Claim) -> None:
        self._send((wire.HOLDS_LOCK, claim.key))

    def progressed(self, claim: Claim) -> None:
        self._send((wire.PROGRESSED, claim.key))

    def start(self, control: int, log_level: str) -> None:
        def set_up_process() -> None:
            """The app's import and its hooks may each have changed all this."""
            logs.configure(log_level, self._engine.settings.json_log)
            system.ignore_stop_signals()
            self._interrupter.claim_signal()

        set_up_process()
        report = lambda problem: self._send((wire.CANNOT_START, None, problem))  # noqa: E731
        startup.run_hooks(self._engine.hooks, self._loop.run, report)
        set_up_process()
        self._helpers = system.descendants() if system.has_children() else set()
        start_vital(self._send_progress, "progress")
        start_vital(partial(self._obey, control), "control")
        gc.freeze()

    def serve(self, orders: Iterator[Any], tickets: int) -> None:
        self._send((wire.IDLE,))
        if self._slots == 1:
            self._run_in_turn(orders, tickets)
        else:
            self._run_side_by_side(orders)
        finish(self._engine.hooks.run(self._loop.run, self._engine.hooks.shutdown))

    def _run_in_turn(self, orders: Iterator[Any], tickets: int) -> None:
        """Each start takes a ticket. The supervisor takes the rest of a batch back by taking the
        tickets, so it knows exactly which tasks have started, even if this process is stuck."""
        for jobs in orders:
            may_start = True
            for claim, inputs, start_by, others in jobs:
                try:
                    os.read(tickets, 1)
                except BlockingIOError:
                    self._send((wire.IDLE,))
                    break
                if may_start and (task := self._if_plain(claim)):
                    self._loop.lend()
                    outcome = copy_context().run(self._execute, task)
                elif run := self._to_run(claim, inputs, start_by if may_start else 0.0, others):
                    if not run.task._definition.is_async:
                        self._loop.lend()
                    outcome = copy_context().run(self._execute, run.task, run)
                else:
                    continue
                if outcome and outcome.pauses_key:  # The rest of the batch may have that key.
                    may_start = False

    def _run_side_by_side(self, orders: Iterator[Any]) -> None:
        loop, context = self._loop.get(), copy_context()
        threads = ThreadPoolExecutor(self._slots, "leveret-task")
        coroutines: set[Any] = set()  # The loop holds them only weakly.

        def start_coroutines(runs: Sequence[Run]) -> None:
            for run in runs:
                coroutines.add(
                    task := loop.create_task(self._aexecute(run), context=context.copy())
                )
                task.add_done_callback(coroutines.discard)

        def take_orders() -> None:
            for jobs in orders:
                on_loop = []
                for job in jobs:
                    if task := self._if_plain(job[0]):
                        threads.submit(context.copy().run, self._execute, task)
                    elif (run := self._to_run(*job)) and run.task._definition.is_async:
                        on_loop.append(run)
                    elif run:
                        threads.submit(context.copy().run, self._execute, run.task, run)
                loop.call_soon_threadsafe(start_coroutines, on_loop)
            loop.call_soon_threadsafe(closed.set_result, None)

        closed = loop.create_future()
        loop.call_soon(start_vital, take_orders, "orders")
        loop.run_until_complete(closed)

    def _if_plain(self, sent: Any) -> RunningTask | None:
        claim, hooks = tuple.__new__(Claim, sent), self._engine.hooks
        if hooks.receivers or hooks.pre_execute or hooks.post_execute or hooks.around_execute:
            return None
        definition = self._find(claim.task_name) if claim.is_plain() else None
        if definition is None or definition.is_async or definition.batching:
            return None
        return definition.task_class(self._engine, claim, self)  # type: ignore[no-any-return]

    def _to_run(self, sent: Any, inputs: Any, start_by: float, others: Any) -> Run | None:
        items = [(Claim._make(c), list(map(Input._make, i))) for c, i in [(sent, inputs), *others]]
        definition = self._find(items[0][0].task_name)
        if definition and (definition.batching or not others):
            return new_run(self._engine, definition, self, items, start_by)
        first, *rest = (without_code(claim) for claim, _ in items)
        self._send_outcomes(first, rest)
        return None

    def _execute(self, task: RunningTask, run: Run | None = None) -> Outcome | None:
        """With no `run`, it is a plain one."""
        key = task._claim[:2]
        self._interrupter.add(key, task)
        outcome = run.execute(self._loop.run) if run else run_plainly(task, self._loop.run)
        self._interrupter.remove(key)
        if outcome is None:
            wait(self._loop.threads_of(task))
        self._report(task, run, outcome)
        return outcome

    async def _aexecute(self, run: Run) -> None:
        import asyncio

        key = run.task._claim.key
        self._interrupter.add(key, run.task)
        outcome = await run.aexecute()
        self._interrupter.remove(key)
        if outcome is None and (threads := self._loop.threads_of(run.task)):
            await asyncio.gather(*map(asyncio.wrap_future, threads), return_exceptions=True)
        self._report(run.task, run, outcome)

    def _report(self, task: RunningTask, run: Run | None, outcome: Outcome | None) -> None:
        if run and run.exception:
            run.forget_exception()
        if outcome is None:
            self._report_stop(task)
        elif run:
            self._send_outcomes(outcome, run.others)
        else:
            self._send(outcome[:])

    def _report_stop(self, task: RunningTask) -> None:
        # In a shared process they may be another task's, so they end with the process.
        strays = system.descendants(sparing=self._helpers) if system.has_children() else set()
        if self._slots == 1:
            system.kill_all(strays)
        is_fit = task._definition.is_async and not strays
        self.has_stopped_a_task |= not is_fit
        self._send((wire.STOPPED, task._claim.key, is_fit))

    def _send_outcomes(self, outcome: Outcome, others: Sequence[Outcome]) -> None:
        if others:
            self._send((wire.BATCH, outcome.key, [each[:] for each in others]))
        self._send(outcome[:])

    def _obey(self, control: int) -> None:
        for kind, *details in wire.messages(control):
            (self._interrupter.stop if kind == wire.STOP else self._commits.answered)(*details)

    def _send(self, message: tuple[Any, ...]) -> None:
        data = wire.pack(message)
        try:
            with self._sending:
                wire.write(self._outbox, data)
        except OSError:  # The supervisor is gone, or this is a fork that returned from its task.
            os._exit(1)

    def _send_progress(self) -> None:
        while self._has_progress.wait():
            self._has_progress.clear()
            while self._unsent_progress:
                self._send((wire.PROGRESS, *self._unsent_progress.popitem()))
            time.sleep(_PROGRESS_EVERY)


def main(pipes: Sequence[int]) -> None:
    inbox, control, outbox, tickets, lifeline = pipes
    system.die_when_closed(lifeline)
    system.ignore_stop_signals()
    loop = EventLoop()
    orders = wire.messages(inbox, loop.read)
    app, sys.path[:] = next(orders)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # What a killed task printed is not lost.
    try:
        engine = Engine.of(load_app(app))
    finally:
        # This comes once the supervisor has imported the app too. So if neither can, one says why.
        # The URL comes by pipe, since anyone can read a command line.
        url, log_level, slots = next(orders, None) or os._exit(1)
    engine.use_store(url)
    if engine.url.startswith("sqlite"):
        _ = engine.store  # This resolves its path, before a task can change the folder.
    executor = Executor(engine, outbox, slots, loop)
    executor.start(control, log_level)
    in_an_executor.set()
    run_vital(partial(executor.serve, orders, tickets), "main")
    engine.close()
    if executor.has_stopped_a_task:
        system.exit_without_waiting()


if __name__ == "__main__":
    main(system.open_pipes(sys.argv[1:]))
