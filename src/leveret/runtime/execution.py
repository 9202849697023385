"""One claim through its whole lifecycle: arguments, hooks, the function, and its outcome."""

from __future__ import annotations

import logging
import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from leveret import signals
from leveret.core import graph, outcomes
from leveret.core.errors import CancelExecution, LeveretError, RetryTask, TaskLockedException
from leveret.core.extras import load_extras
from leveret.core.graph import Input
from leveret.core.options import Options
from leveret.core.records import COMPLETED, FAILED, PENDING, Claim, Outcome
from leveret.core.specs import NO_OPTIONS
from leveret.core.times import to_seconds, to_timestamp
from leveret.runtime.context import Host, RunningTask, current
from leveret.runtime.definition import Definition
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import RunAsync, finish, resolved
from leveret.stores.protocol import Store

logger = logging.getLogger("leveret.task")

_WAIT_FOR_OTHER_CODE = 5.0
_RUN_OPTIONS = ("timeout", "retry_delay")


def inputs_of(store: Store, claim: Claim) -> Sequence[Input]:
    return store.inputs(claim.id) if claim.extras and '"inputs"' in claim.extras else ()


def options_of(definition: Definition, claim: Claim) -> Options:
    """The task's options, under those of this call that apply to a run."""
    if not claim.extras:
        return definition.options
    stored = load_extras(claim.extras).get("options", {})
    given = {name: value for name, value in stored.items() if name in _RUN_OPTIONS}
    return Options.parse(given).over(definition.options)


def failed_attempt(
    definition: Definition, claim: Claim, error: str, trace: str | None, seconds: float
) -> Outcome:
    def delay_after(attempt: int) -> float:
        try:
            return options_of(definition, claim).delay_after(attempt)
        except Exception:
            logger.exception("retry_delay of %s raised; using the default.", definition.name)
            return NO_OPTIONS.delay_after(attempt)

    return outcomes.after_failure(claim, error, trace, seconds, delay_after)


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
        return _logged(outcomes.cancelled(claim, outcomes.CANCELLED_FROM_WITHIN, 0.0))


async def aexecute(
    engine: Engine, claim: Claim, host: Host, inputs: Sequence[Input], start_by: float = math.inf
) -> Outcome:
    """Suspends only for an `async def` task, and raises only if that is cancelled."""
    definition = engine.find(claim.task_name)
    if definition is None:
        logger.error("%s has left the code on disk. Restart this worker.", claim.task_name)
        return outcomes.handed_back(claim.id, claim.token)._replace(delay=_WAIT_FOR_OTHER_CODE)
    task = definition.task_class(engine, claim, host)
    token = current.set(task)
    try:
        try:
            _load_arguments(engine, definition, task, inputs)
        except Exception as error:
            return _logged(outcomes.after_failure(claim, *outcomes.describe(error), 0.0, None))
        if start_by != math.inf and time.monotonic() > start_by:
            return outcomes.handed_back(claim.id, claim.token)
        outcome = await _run(engine, task, None if definition.is_async else host.run_async)
        return outcome._replace(progress=task._progress) if task._progress else outcome
    finally:
        current.reset(token)


def _load_arguments(
    engine: Engine, definition: Definition, task: RunningTask, inputs: Sequence[Input]
) -> None:
    claim, signature = task._claim, definition.signature
    args, kwargs = signature.load(claim.args, claim.kwargs)
    if claim.extras:
        extras = load_extras(claim.extras)
        if "inputs" in extras:
            value = _parent_value(engine, extras["inputs"], inputs)
            args, kwargs = signature.with_parent_value(args, kwargs, value)
        elif extras.get("unchecked"):
            args, kwargs = signature.convert(args, kwargs)
    task.args, task.kwargs = tuple(args), dict(kwargs)


def _parent_value(engine: Engine, shape: Any, inputs: Sequence[Input]) -> Any:
    if shape == graph.ERROR:
        for parent_id, _, _, ending, _, error, failures in inputs:
            return outcomes.as_task_failed(parent_id, ending, error, failures)
        return None
    values = (engine.result_codec(each.parent_name).loads(each.value or "null") for each in inputs)
    return graph.arrange(shape, values)


async def _run(engine: Engine, task: RunningTask, run_async: RunAsync | None) -> Outcome:
    hooks, claim = engine.hooks, task._claim
    if hooks.receivers:
        await hooks.emit(run_async, signals.SIGNAL_EXECUTING, task)
    if hooks.pre_execute:
        try:
            await hooks.run(run_async, hooks.pre_execute, task)
        except CancelExecution as cancel:
            await hooks.emit(run_async, signals.SIGNAL_CANCELED, task)
            return _logged(_after_exception(task, cancel, 0.0))
    value = exception = None
    began = time.perf_counter()
    try:
        if engine.around_run:
            value = await _call_wrapped(engine, task, run_async)
        elif (value := task._definition.function(*task.args, **task.kwargs)) is not None:
            value = await resolved(run_async, value)
    except BaseException as error:
        if not run_async and _is_being_cancelled(error):
            raise
        value, exception = None, error
        outcome = _after_exception(task, error, time.perf_counter() - began)
    else:
        # Whole microseconds are quicker to write as text.
        seconds = int((time.perf_counter() - began) * 1e6) / 1e6
        try:
            result = task._definition.signature.result_codec.dumps(value, "The result")
            outcome = Outcome(claim.id, claim.token, COMPLETED, result, seconds)
        except Exception as error:
            exception = error
            outcome = outcomes.after_failure(claim, *outcomes.describe(error), seconds, None)
    if hooks.receivers or hooks.post_execute:
        if isinstance(exception, TaskLockedException):
            await hooks.emit(run_async, signals.SIGNAL_LOCKED, task)
        elif isinstance(exception, CancelExecution):
            await hooks.emit(run_async, signals.SIGNAL_CANCELED, task)
        elif exception is not None and not isinstance(exception, RetryTask):
            await hooks.emit(run_async, signals.SIGNAL_ERROR, task, exception)
        await hooks.run(run_async, hooks.post_execute, task, value, exception)
        for signal in signals_after(outcome):
            await hooks.emit(run_async, signal, task)
    return _logged(outcome)


async def _call_wrapped(engine: Engine, task: RunningTask, run_async: RunAsync | None) -> Any:
    function = task._definition.function
    with ExitStack() as wrappers:
        for wrapper in engine.around_run:
            wrappers.enter_context(wrapper(task._claim))
        return await resolved(run_async, function(*task.args, **task.kwargs))


def _is_being_cancelled(error: BaseException) -> bool:
    asyncio = sys.modules["asyncio"]
    return isinstance(error, asyncio.CancelledError) and bool(asyncio.current_task().cancelling())


def _after_exception(task: RunningTask, error: BaseException, seconds: float) -> Outcome:
    claim, definition = task._claim, task._definition
    if isinstance(error, RetryTask):
        try:
            return _again(task, error, seconds)
        except Exception as refusal:
            return outcomes.after_failure(claim, *outcomes.describe(refusal), seconds, None)
    if isinstance(error, CancelExecution) and not error.retry:
        return outcomes.cancelled(claim, outcomes.describe(error)[0], seconds)
    summary, trace = outcomes.describe(_without_our_frames(error))
    steers = isinstance(error, CancelExecution | TaskLockedException)
    if steers or isinstance(error, definition.retry_on):
        return failed_attempt(definition, claim, summary, trace, seconds)
    return outcomes.after_failure(claim, summary, trace, seconds, None)


def _again(task: RunningTask, retry: RetryTask, seconds: float) -> Outcome:
    claim, definition = task._claim, task._definition
    outcome = outcomes.handed_back(claim.id, claim.token, seconds)
    if retry.state is not None:
        state = definition.signature.codec.dumps(retry.state, "The state of RetryTask")
        outcome = outcome._replace(state=state)
    if retry.eta is not None and retry.delay is not None:
        raise LeveretError("Give RetryTask either delay or eta, not both.")
    if retry.eta is not None:
        return outcome._replace(scheduled_at=to_timestamp(retry.eta, "eta"))
    if retry.delay is not None:
        return outcome._replace(delay=to_seconds(retry.delay, "delay"))
    return outcome._replace(delay=options_of(definition, claim).delay_after(claim.attempts))


def _without_our_frames(error: BaseException) -> BaseException:
    frames = error.__traceback__
    ours = (__name__, resolved.__module__)
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__name__") in ours:
        frames = frames.tb_next
    return error.with_traceback(frames)


def _logged(outcome: Outcome) -> Outcome:
    if outcome.status == COMPLETED:
        logger.info("Completed in %.3f s.", outcome.seconds)
    elif outcome.failure:
        trace = outcomes.load_failures(outcome.failure)[0]["traceback"].rstrip()
        if outcome.status == FAILED:
            logger.error("Failed.\n%s", trace)
        else:
            logger.warning("Failed; the next attempt is in %g s.\n%s", outcome.delay, trace)
    else:
        logger.info("%s", outcome.error or "Asked to run again.")
    return outcome
