"""The one way by which a program's tasks reach the store."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from leveret import signals
from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.runtime.context import snapshot
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import RunAsync, finish, run_apart
from leveret.runtime.import_guard import importing
from leveret.runtime.threads import in_thread


class EnqueueRequest(NamedTuple):
    tasks: Sequence[NewTask]
    edges: Sequence[Edge] = ()
    connection: Any = None


def send(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    """Returns the duplicates, as `Gateway.enqueue` does."""
    if request.connection is None and (joined := engine.default_connection()) is not None:
        request = request._replace(connection=joined)
    duplicates = _write(engine, request)
    if engine.hooks.receivers:
        finish(announce(engine, request.tasks, duplicates, run_apart))
    return duplicates


async def asend(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    import asyncio

    from leveret.stores.borrowed import OnLoop

    if request.connection is not None:
        request = request._replace(
            connection=OnLoop(request.connection, asyncio.get_running_loop())
        )
    duplicates = await in_thread(_write, engine, request)
    await announce(engine, request.tasks, duplicates, None)
    return duplicates


async def announce(
    engine: Engine, tasks: Sequence[NewTask], duplicates: dict[str, str], run_async: RunAsync | None
) -> None:
    heard = engine.hooks.receivers.keys() & {signals.SIGNAL_ENQUEUED, signals.SIGNAL_SCHEDULED}
    for task in tasks if heard and not importing.gateway else ():
        if task.id not in duplicates and (seen := snapshot(engine, task)):
            await engine.hooks.emit(run_async, signals.SIGNAL_ENQUEUED, seen)
            if task.options.delay or task.options.scheduled_at:
                await engine.hooks.emit(run_async, signals.SIGNAL_SCHEDULED, seen)


def _write(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    tasks, edges, connection = request
    if not tasks:
        return {}
    if engine.stand_in:  # The test's store is not in the caller's database.
        connection = None
    if not engine.around_enqueue:
        return engine.gateway.enqueue(tasks, edges, connection)
    with ExitStack() as wrappers:
        for wrapper in engine.around_enqueue:
            tasks = wrappers.enter_context(wrapper(tasks))
        return engine.gateway.enqueue(tasks, edges, connection)
