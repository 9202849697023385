"""Telling the app's hooks and receivers what became of a task."""

from __future__ import annotations

from collections.abc import Coroutine, Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from leveret.core.admission import Dropped
from leveret.core.outcomes import FAIL, Outcome, as_task_failed
from leveret.core.records import CANCELLED, EXPIRED, FAILED
from leveret.runtime.context import RunningTask, restore_variables, snapshot
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import RunAsync, finish
from leveret.signals import SIGNAL_EXPIRED, SIGNAL_REVOKED

_SIGNALS = {EXPIRED: SIGNAL_EXPIRED, CANCELLED: SIGNAL_REVOKED}


def in_context_of(task: RunningTask, telling: Coroutine[Any, Any, None]) -> None:
    """For a task that is not running here."""

    def tell() -> None:
        with suppress(ValueError, AttributeError):  # Its extras may be what is wrong with it.
            restore_variables(task)
        finish(telling)

    copy_context().run(tell)


async def announce_failure(
    run_async: RunAsync | None, task: RunningTask, outcome: Outcome, cause: BaseException | None
) -> None:
    hooks = task._engine.hooks
    failure = as_task_failed(task.id, FAILED, outcome.error, outcome.failure)
    failure.__cause__ = cause
    await hooks.run(run_async, hooks.attempt_failed, task, cause or failure)
    if outcome.status == FAILED:
        await hooks.run(run_async, hooks.on_failure, task, failure)


def announce_dropped(engine: Engine, tasks: Sequence[Dropped], run_async: RunAsync) -> None:
    """Those that came up and ended unrun."""
    hooks = engine.hooks
    heard = {
        task_id: status
        for task_id, status in tasks
        if status == FAILED or _SIGNALS[status] in hooks.receivers
    }
    for record in sorted(engine.store.fetch(list(heard)), key=lambda r: r.id) if heard else ():
        seen = snapshot(engine, record)
        if heard[record.id] == FAILED:
            outcome = Outcome(record.id, 0, FAIL, error=record.error)
            in_context_of(seen, announce_failure(run_async, seen, outcome, None))
        elif engine.find(record.task_name):
            in_context_of(seen, hooks.emit(run_async, _SIGNALS[heard[record.id]], seen))
