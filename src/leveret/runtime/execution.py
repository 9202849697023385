"""One run of a claim, as a row of stages."""

from __future__ import annotations

import logging
import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from leveret import signals
from leveret.core import graph, joins, outcomes
from leveret.core.errors import CancelExecution, RetryTask, TaskLockedException
from leveret.core.extras import load_extras
from leveret.core.graph import Input
from leveret.core.outcomes import Outcome
from leveret.core.records import COMPLETED, FAILED, PENDING, Claim
from leveret.runtime.context import Host, RunningTask, current
from leveret.runtime.engine import Engine
from leveret.runtime.failures import after_exception, failed_for_good
from leveret.runtime.hooks import RunAsync, finish, resolved

logger = logging.getLogger("leveret.task")

_WAIT_FOR_OTHER_CODE = 5.0


def signals_after(outcome: Outcome) -> list[str]:
    if outcome.status != PENDING:
        return [signals.SIGNAL_COMPLETE] if outcome.status == COMPLETED else []
    later = outcome.delay or outcome.scheduled_at
    return [signals.SIGNAL_RETRYING, signals.SIGNAL_SCHEDULED if later else signals.SIGNAL_ENQUEUED]


def execute(
    engine: Engine, claim: Claim, host: Host, inputs: Sequence[Input], start_by: float = math.inf
) -> Outcome:
    """Never raises. `start_by` is on the monotonic clock; past it, the claim is handed back."""
    definition = engine.find(claim.task_name)
    if not (definition and definition.is_async):
        return finish(aexecute(engine, claim, host, inputs, start_by))
    import asyncio

    try:
        return host.run_async(aexecute(engine, claim, host, inputs, start_by))  # type: ignore[no-any-return]
    except asyncio.CancelledError:
        return _logged(outcomes.cancelled(claim.key, outcomes.CANCELLED_FROM_WITHIN, 0.0))


async def aexecute(
    engine: Engine, claim: Claim, host: Host, inputs: Sequence[Input], start_by: float = math.inf
) -> Outcome:
    """Suspends only for an `async def` task, and raises only if that is cancelled."""
    definition = engine.find(claim.task_name)
    if definition is None:
        logger.error("%s has left the code on disk. Restart this worker.", claim.task_name)
        return outcomes.snoozed(claim.key, None, delay=_WAIT_FOR_OTHER_CODE)
    task = definition.task_class(engine, claim, host)
    run = _Run(engine, task, None if definition.is_async else host.run_async)
    token = current.set(task)
    try:
        # The first stage to give an outcome ends the run.
        outcome = (
            run.load_arguments(inputs)
            or run.check_start_time(start_by)
            or await run.before_call()
            or await run.after_call(await run.call())
        )
        return _logged(outcome._replace(progress=task._progress) if task._progress else outcome)
    finally:
        current.reset(token)


class _Run:
    __slots__ = ("claim", "definition", "engine", "exception", "run_async", "task", "value")

    def __init__(self, engine: Engine, task: RunningTask, run_async: RunAsync | None) -> None:
        self.engine = engine
        self.task = task
        self.claim = task._claim
        self.definition = task._definition
        self.run_async = run_async
        self.value: Any = None
        self.exception: BaseException | None = None

    def load_arguments(self, inputs: Sequence[Input]) -> Outcome | None:
        claim, signature = self.claim, self.definition.signature
        try:
            args, kwargs = signature.load(claim.args, claim.kwargs)
            if claim.extras:
                extras = load_extras(claim.extras)
                if extras.get("joined"):
                    inputs = joins.scatter(inputs[0])
                if "inputs" in extras:
                    value = _parent_value(self.engine, extras["inputs"], inputs)
                    args, kwargs = signature.with_parent_value(args, kwargs, value)
                elif extras.get("unchecked"):
                    args, kwargs = signature.convert(args, kwargs)
        except Exception as error:
            return failed_for_good(claim, error, 0.0)
        self.task.args, self.task.kwargs = tuple(args), dict(kwargs)
        return None

    def check_start_time(self, start_by: float) -> Outcome | None:
        is_late = start_by != math.inf and time.monotonic() > start_by
        return outcomes.released(self.claim.key) if is_late else None

    async def before_call(self) -> Outcome | None:
        hooks = self.engine.hooks
        if hooks.receivers:
            await self._emit(signals.SIGNAL_EXECUTING)
        if hooks.pre_execute:
            try:
                await hooks.run(self.run_async, hooks.pre_execute, self.task)
            except CancelExecution as cancel:
                await self._emit(signals.SIGNAL_CANCELED)
                return after_exception(self.task, cancel, 0.0)
        return None

    async def call(self) -> Outcome:
        task, began = self.task, time.perf_counter()
        try:
            if self.engine.around_run:
                value = await self._call_wrapped()
            elif (value := self.definition.function(*task.args, **task.kwargs)) is not None:
                value = await resolved(self.run_async, value)
        except BaseException as error:
            if not self.run_async and _is_being_cancelled(error):
                raise
            self.exception = error
            return after_exception(task, error, time.perf_counter() - began)
        # Whole microseconds are quicker to write as text.
        return self._encode(value, int((time.perf_counter() - began) * 1e6) / 1e6)

    async def after_call(self, outcome: Outcome) -> Outcome:
        hooks, exception = self.engine.hooks, self.exception
        if not (hooks.receivers or hooks.post_execute):
            return outcome
        if isinstance(exception, TaskLockedException):
            await self._emit(signals.SIGNAL_LOCKED)
        elif isinstance(exception, CancelExecution):
            await self._emit(signals.SIGNAL_CANCELED)
        elif exception is not None and not isinstance(exception, RetryTask):
            await self._emit(signals.SIGNAL_ERROR, exception)
        await hooks.run(self.run_async, hooks.post_execute, self.task, self.value, exception)
        for signal in signals_after(outcome):
            await self._emit(signal)
        return outcome

    async def _call_wrapped(self) -> Any:
        with ExitStack() as wrappers:
            for wrapper in self.engine.around_run:
                wrappers.enter_context(wrapper(self.claim))
            value = self.definition.function(*self.task.args, **self.task.kwargs)
            return await resolved(self.run_async, value)

    def _encode(self, value: Any, seconds: float) -> Outcome:
        self.value = value
        try:
            result = self.definition.signature.result_codec.dumps(value, "The result")
        except Exception as error:
            self.exception = error
            return failed_for_good(self.claim, error, seconds)
        return outcomes.completed(self.claim.key, result, seconds)

    async def _emit(self, signal: str, *exception: BaseException) -> None:
        await self.engine.hooks.emit(self.run_async, signal, self.task, *exception)


def _parent_value(engine: Engine, shape: Any, inputs: Sequence[Input]) -> Any:
    if shape == graph.ERROR:
        for each in inputs:
            return outcomes.as_task_failed(each.parent_id, each.ending, each.error, each.failures)
        return None
    values = (engine.result_codec(each.parent_name).loads(each.value or "null") for each in inputs)
    return graph.arrange(shape, values)


def _is_being_cancelled(error: BaseException) -> bool:
    asyncio = sys.modules["asyncio"]
    return isinstance(error, asyncio.CancelledError) and bool(asyncio.current_task().cancelling())


def _logged(outcome: Outcome) -> Outcome:
    if outcome.transition == outcomes.COMPLETE:
        logger.info("Completed in %.3f s.", outcome.seconds)
    elif outcome.failure:
        trace = outcomes.load_failures(outcome.failure)[0]["traceback"].rstrip()
        if outcome.status == FAILED:
            logger.error("Failed.\n%s", trace)
        else:
            logger.warning("Failed; the next attempt is in %g s.\n%s", outcome.delay, trace)
    elif outcome.transition != outcomes.RELEASE:
        logger.info("%s", outcome.error or "Asked to run again.")
    return outcome
