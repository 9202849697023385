"""The process that runs tasks. It holds no claim of its own and talks only to its supervisor."""

from __future__ import annotations

import gc
import io
import math
import os
import sys
import threading
import time
from collections.abc import Coroutine, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from leveret.app.loader import load_app
from leveret.core.graph import Input
from leveret.core.records import Claim, Key
from leveret.runtime.engine import Engine
from leveret.runtime.execution import aexecute, execute
from leveret.runtime.hooks import finish
from leveret.worker import logs, system, wire

if TYPE_CHECKING:
    import asyncio

_PROGRESS_EVERY = 0.2


class Executor:
    """The `Host` of its tasks."""

    def __init__(self, engine: Engine, outbox: int) -> None:
        self._engine = engine
        self._outbox = outbox
        self._sending = threading.Lock()
        self._unsent_progress: dict[Key, str] = {}
        self._has_progress = threading.Event()

    def progress(self, claim: Claim, progress: str) -> None:
        self._unsent_progress[claim.key] = progress
        if not self._has_progress.is_set():
            self._has_progress.set()

    def holds_lock(self, claim: Claim) -> None:
        self._send((wire.HOLDS_LOCK, claim.key))

    def run_async(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        import asyncio

        if self._loop.is_running():
            return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()
        return self._loop.run_until_complete(coroutine)

    def serve(self, orders: Iterator[Any], tickets: int, slots: int) -> None:
        hooks = self._engine.hooks
        finish(hooks.run(self.run_async, hooks.startup))
        threading.Thread(target=self._send_progress, daemon=True).start()
        gc.freeze()
        self._send((wire.IDLE,))
        if slots == 1:
            self._run_in_turn(orders, tickets)
        else:
            self._run_side_by_side(orders, slots)
        finish(hooks.run(self.run_async, hooks.shutdown))

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """One for the life of the process, so tasks and hooks can share clients and pools."""
        import asyncio

        return asyncio.new_event_loop()

    def _run_in_turn(self, orders: Iterator[Any], tickets: int) -> None:
        """Each start takes a ticket. The supervisor takes the rest of a batch back by taking the
        tickets, so it knows exactly which tasks have started, even if this process is stuck."""
        engine, send = self._engine, self._send
        for _, jobs in orders:
            latest_start = math.inf
            for claim, inputs, start_by in jobs:
                try:
                    os.read(tickets, 1)
                except BlockingIOError:
                    send((wire.IDLE,))
                    break
                inputs = inputs and list(map(Input._make, inputs))
                start_by = start_by if start_by < latest_start else latest_start
                outcome = execute(engine, Claim._make(claim), self, inputs, start_by)
                send(outcome[:])
                if outcome.pauses_key:  # The rest of the batch may have that key.
                    latest_start = 0.0

    def _run_side_by_side(self, orders: Iterator[Any], slots: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        engine, loop = self._engine, self._loop
        threads = ThreadPoolExecutor(slots, "leveret-task")
        coroutines: dict[Key, asyncio.Task[Any]] = {}

        def report(key: Key, task: asyncio.Task[Any]) -> None:
            del coroutines[key]
            self._send((wire.STOPPED, key) if task.cancelled() else task.result()[:])

        def start_coroutines(jobs: list[Any]) -> None:
            for job in jobs:
                coroutines[job[0].key] = task = loop.create_task(aexecute(engine, *job))
                task.add_done_callback(partial(report, job[0].key))

        def cancel(key: Key) -> None:
            if key in coroutines:
                coroutines[key].cancel()

        def obey() -> None:
            for order, details in orders:
                if order == wire.STOP:
                    loop.call_soon_threadsafe(cancel, details)
                    continue
                on_loop = []
                for claim, inputs, start_by in details:
                    job = Claim._make(claim), self, list(map(Input._make, inputs)), start_by
                    if (definition := engine.find(job[0].task_name)) and definition.is_async:
                        on_loop.append(job)
                    else:
                        threads.submit(lambda job=job: self._send(execute(engine, *job)[:]))  # type: ignore[misc]
                loop.call_soon_threadsafe(start_coroutines, on_loop)
            loop.call_soon_threadsafe(loop.stop)

        loop.call_soon(threading.Thread(target=obey, daemon=True).start)
        loop.run_forever()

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


def main() -> None:
    inbox, outbox, tickets, lifeline = system.open_pipes(sys.argv[1:])
    system.die_when_closed(lifeline)
    system.ignore_stop_signals()
    orders = (message for messages in wire.read(inbox) for message in messages)
    # The URL comes by pipe, since anyone can read a command line.
    app, url, log_level, slots, sys.path[:] = next(orders)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # What a killed task printed is not lost.
    engine = Engine.of(load_app(app))
    engine.use_store(url)
    if engine.url.startswith("sqlite"):
        _ = engine.store  # This resolves its path, before a task can change the folder.
    logs.configure(log_level, engine.settings.json_log)
    Executor(engine, outbox).serve(orders, tickets, slots)
    engine.close()


if __name__ == "__main__":
    main()
