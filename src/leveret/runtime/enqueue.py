"""The one way by which tasks reach the store: from a call, a tick, HTTP or the command line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from leveret import signals
from leveret.core.codec import PLAIN
from leveret.core.graph import Edge
from leveret.core.records import NewTask
from leveret.core.text import to_name
from leveret.runtime.context import heed_stop, snapshot
from leveret.runtime.coroutines import RunAsync, finish, run_apart
from leveret.runtime.engine import Engine
from leveret.runtime.import_guard import importing
from leveret.runtime.stamping import has_stamps, stamp
from leveret.runtime.threads import in_thread


class EnqueueRequest(NamedTuple):
    tasks: Sequence[NewTask]
    edges: Sequence[Edge] = ()
    connection: Any = None
    # In place of `Gateway.enqueue`, for tasks that must be stored together with something else.
    write: Callable[[Sequence[NewTask]], dict[str, str]] | None = None
    is_stamped: bool = False  # its tasks have been through `stamp`


def send(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    """Returns the duplicates, as `Gateway.enqueue` does."""
    heed_stop()
    if has_stamps(engine) and not request.is_stamped:
        request = request._replace(tasks=finish(stamp(engine, request.tasks, run_apart)))
    duplicates = _write(engine, request)
    if engine.hooks.receivers:
        finish(_announce(engine, request.tasks, duplicates, run_apart))
    if engine.stand_in:
        engine.stand_in.after_enqueue()
    return duplicates


async def asend(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    request = request._replace(connection=on_loop(request.connection))
    if has_stamps(engine) and not request.is_stamped:
        request = request._replace(tasks=await stamp(engine, request.tasks, None))
    duplicates = await engine.in_writing_thread(_write, engine, request)
    await _announce(engine, request.tasks, duplicates, None)
    if engine.stand_in:
        await in_thread(engine.stand_in.after_enqueue)
    return duplicates


def send_event(
    engine: Engine, task_id: str, name: str, value: Any, key: str | None, connection: Any = None
) -> bool:
    name, key = to_name(name, "The event's name"), None if key is None else to_name(key, "key")
    text = PLAIN.dumps(value, f"The value of the event {name!r}")
    sent = engine.gateway.send_event(task_id, name, text, key, engine.connection_for(connection))
    if engine.stand_in:
        engine.stand_in.after_enqueue()
    return sent


def on_loop(connection: Any) -> Any:
    """Tie the connection to the running loop, for an async call that continues on a thread."""
    import asyncio

    from leveret.stores.borrowed import OnLoop

    return None if connection is None else OnLoop(connection, asyncio.get_running_loop())


async def _announce(
    engine: Engine, tasks: Sequence[NewTask], duplicates: dict[str, str], run_async: RunAsync | None
) -> None:
    heard = engine.hooks.receivers.keys() & {signals.SIGNAL_ENQUEUED, signals.SIGNAL_SCHEDULED}
    for task in tasks if heard and not importing.gateway else ():
        if task.id not in duplicates and engine.find(task.options.task_name):
            seen = snapshot(engine, task)
            await engine.hooks.emit(run_async, signals.SIGNAL_ENQUEUED, seen)
            if task.options.delay or task.options.scheduled_at:
                await engine.hooks.emit(run_async, signals.SIGNAL_SCHEDULED, seen)


def _write(engine: Engine, request: EnqueueRequest) -> dict[str, str]:
    tasks = request.tasks
    if not tasks:
        return {}
    connection = engine.connection_for(request.connection)
    write = request.write or (
        lambda tasks: engine.gateway.enqueue(tasks, request.edges, connection)
    )
    if not engine.around_enqueue:
        return write(tasks)
    with ExitStack() as wrappers:
        for wrapper in engine.around_enqueue:
            tasks = wrappers.enter_context(wrapper(tasks))
        return write(tasks)
