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
from leveret.core.errors import CancelExecution, RetryTask, TaskInterrupted, TaskLockedException
from leveret.core.extras import load_extras
from leveret.core.graph import Input
from leveret.core.outcomes import Outcome
from leveret.core.records import COMPLETED, FAILED, PENDING, Claim
from leveret.runtime.context import RunningTask, current
from leveret.runtime.engine import Engine
from leveret.runtime.failures import after_exception, failed_for_good
from leveret.runtime.hooks import RunAsync, finish, resolved
from leveret.runtime.interruption import interruptible

logger = logging.getLogger("leveret.task")

_WAIT_FOR_OTHER_CODE = 5.0


def signals_after(outcome: Outcome) -> list[str]:
    if outcome.status != PENDING:
        return [signals.SIGNAL_COMPLETE] if outcome.status == COMPLETED else []
    later = outcome.delay or outcome.scheduled_at
    return [signals.SIGNAL_RETRYING, signals.SIGNAL_SCHEDULED if later else signals.SIGNAL_ENQUEUED]


def without_code(claim: Claim) -> Outcome:
    logger.error("%s has left the code on disk. Restart this worker.", claim.task_name)
    return outcomes.snoozed(claim.key, None, delay=_WAIT_FOR_OTHER_CODE)


class Run:
    """`start_by` is on the monotonic clock; past it, the claim is handed back.

    It never raises. Its outcome is None if it was stopped, since whoever asked for that decides.
    """

    __slots__ = ("exception", "inputs", "run_async", "start_by", "task", "value")

    def __init__(
        self, task: RunningTask, inputs: Sequence[Input], start_by: float = math.inf
    ) -> None:
        self.task = task
        self.inputs = inputs
        self.start_by = start_by
        self.run_async: RunAsync | None = None
        self.value: Any = None
        self.exception: BaseException | None = None

    def execute(self, run_async: RunAsync) -> Outcome | None:
        """Call it in a context of its own."""
        current.set(self.task)
        if self.task._definition.is_async:
            return run_async(self.aexecute())  # type: ignore[no-any-return]
        self.run_async = run_async
        return finish(self._stages())

    async def aexecute(self) -> Outcome | None:
        current.set(self.task)
        self.task._coroutine = sys.modules["asyncio"].current_task()
        try:
            return await self._stages()
        finally:
            self.task._coroutine = None

    def forget_exception(self) -> None:
        """A traceback holds every frame's variables, in a cycle that may stay for long."""
        chain, self.exception = [self.exception], None
        while chain:
            if (error := chain.pop()) and error.__traceback__:
                error.__traceback__ = None
                chain += [error.__cause__, error.__context__, *getattr(error, "exceptions", ())]

    async def _stages(self) -> Outcome | None:
        task = self.task
        try:
            # The first stage to give an outcome ends the run.
            outcome = (
                self.load_arguments()
                or self.check_start_time()
                or await self.before_call()
                or await self.after_call(await self.call())
            )
        except BaseException as error:
            self.exception = error
            if task._stop:
                return None
            outcome = self._after_escape(error)
        return _logged(outcome._replace(progress=task._progress) if task._progress else outcome)

    def _after_escape(self, error: BaseException) -> Outcome:
        if not self.run_async and _is_being_cancelled(error):
            return outcomes.cancelled(self.task._claim.key, outcomes.CANCELLED_FROM_WITHIN, 0.0)
        return after_exception(self.task, error, 0.0)

    def load_arguments(self) -> Outcome | None:
        task, inputs = self.task, self.inputs
        claim, signature = task._claim, task._definition.signature
        try:
            args, kwargs = signature.load(claim.args, claim.kwargs)
            if claim.extras:
                extras = load_extras(claim.extras)
                if extras.get("joined"):
                    inputs = joins.scatter(inputs[0])
                if "inputs" in extras:
                    value = _parent_value(task._engine, extras["inputs"], inputs)
                    args, kwargs = signature.with_parent_value(args, kwargs, value)
                elif extras.get("unchecked"):
                    args, kwargs = signature.convert(args, kwargs)
        except Exception as error:
            return failed_for_good(claim, error, 0.0)
        task.args, task.kwargs = tuple(args), dict(kwargs)
        return None

    def check_start_time(self) -> Outcome | None:
        is_late = self.start_by != math.inf and time.monotonic() > self.start_by
        return outcomes.released(self.task._claim.key) if is_late else None

    async def before_call(self) -> Outcome | None:
        hooks = self.task._engine.hooks
        if hooks.receivers:
            await self._emit(signals.SIGNAL_EXECUTING)
        if hooks.pre_execute:
            try:
                await hooks.run(self.run_async, hooks.pre_execute, self.task)
            except CancelExecution as cancel:
                await self._emit(signals.SIGNAL_CANCELED)
                return after_exception(self.task, cancel, 0.0)
        return None

    @interruptible
    async def call(self) -> Outcome:
        task, began = self.task, time.perf_counter()
        try:
            if task._stop:
                raise TaskInterrupted(task._stop.reason)
            if task._engine.around_run:
                value = await self._call_wrapped()
            elif (value := task._definition.function(*task.args, **task.kwargs)) is not None:
                value = await resolved(self.run_async, value)
        except BaseException as error:
            if task._stop or (not self.run_async and _is_being_cancelled(error)):
                raise
            self.exception = error
            return after_exception(task, error, time.perf_counter() - began)
        if task._stop:  # It swallowed the exception, or ended just before that.
            raise TaskInterrupted(task._stop.reason)
        # Whole microseconds are quicker to write as text.
        return self._encode(value, int((time.perf_counter() - began) * 1e6) / 1e6)

    async def after_call(self, outcome: Outcome) -> Outcome:
        hooks, exception = self.task._engine.hooks, self.exception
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

    @interruptible
    async def _call_wrapped(self) -> Any:
        with ExitStack() as wrappers:
            for wrapper in self.task._engine.around_run:
                wrappers.enter_context(wrapper(self.task._claim))
            value = self.task._definition.function(*self.task.args, **self.task.kwargs)
            return await resolved(self.run_async, value)

    def _encode(self, value: Any, seconds: float) -> Outcome:
        task, self.value = self.task, value
        try:
            result = task._definition.signature.result_codec.dumps(value, "The result")
        except Exception as error:
            self.exception = error
            return failed_for_good(task._claim, error, seconds)
        return outcomes.completed(task._claim.key, result, seconds)

    async def _emit(self, signal: str, *exception: BaseException) -> None:
        await self.task._engine.hooks.emit(self.run_async, signal, self.task, *exception)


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
    logger.disabled = False  # A task may have set logging up, as Alembic does.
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
