"""A backend for Django's Tasks framework."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import wraps
from types import ModuleType
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils import timezone

from leveret.app.task import Task
from leveret.app.task_info import Failure
from leveret.contrib.django.framework import (
    BaseTaskBackend,
    base,
    exceptions,
    normalize_json,
    signals,
    task_backends,
)
from leveret.contrib.django.project import find_tasks, tasks
from leveret.core import records
from leveret.core.errors import InvalidValue, TaskFailed, TaskNotFound
from leveret.core.options import OptionArguments
from leveret.core.signatures import outermost_signature
from leveret.runtime.context import RunningTask, current_task
from leveret.runtime.interruption import interruptible

Status = base.TaskResultStatus

_STATUSES = {
    records.PENDING: Status.READY,
    records.RUNNING: Status.RUNNING,
    records.COMPLETED: Status.SUCCESSFUL,
}
# Django's task and ours, by name. Backends are made anew for each thread.
_defined: dict[str, tuple[Any, Task[..., Any]]] = {}


class LeveretBackend(BaseTaskBackend):  # type: ignore[misc]
    """Its `OPTIONS` are those of `@tasks.task`. As elsewhere in Django, a task runs once."""

    supports_defer = supports_async_task = supports_get_result = supports_priority = True

    def validate_task(self, task: Any) -> None:
        """Django calls this as each task is defined, which is how a worker learns of it."""
        super().validate_task(task)
        self._define(task)

    def _define(self, task: Any) -> None:
        known = _defined.get(task.module_path)
        if known is None or known[0].func is not task.func:
            options = self._options_for(task)
            _defined[task.module_path] = task, tasks.task(task.module_path, **options)(_body(task))

    def enqueue(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        self.validate_task(task)
        due = task.run_after
        options = self._options_for(task)  # `using()` may have changed even the backend.
        ours = _defined[task.module_path][1].options(
            **{name: options[name] for name in options.keys() & OptionArguments.__optional_keys__}
        )
        if due:
            ours = ours.options(
                scheduled_at=timezone.make_aware(due) if timezone.is_naive(due) else due
            )
        args, kwargs = normalize_json(args), normalize_json(kwargs)
        result = _result(task, ours(*args, **kwargs).id, Status.READY, args, kwargs, timezone.now())
        signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        try:
            info = tasks.result(result_id).info()
            if info.task_name not in _defined:
                find_tasks()
            task = _defined[info.task_name][0]
        except (TaskNotFound, InvalidValue, KeyError):
            raise exceptions.TaskResultDoesNotExist(result_id) from None
        status = _STATUSES.get(info.status, Status.FAILED)
        errors = [_error(each) for each in info.failures if each.kind == "error"]
        if status == Status.FAILED and not errors:
            errors = [
                base.TaskError(exception_class_path="leveret.TaskFailed", traceback=info.error)
            ]
        is_deferred = info.scheduled_at > info.created_at and not info.failures
        run_after = _local(info.scheduled_at) if is_deferred else None
        result = replace(
            _result(task, info.id, status, info.args, info.kwargs, _local(info.created_at)),
            task=task.using(
                priority=info.priority, queue_name=info.queue_name, run_after=run_after
            ),
            started_at=_local(info.started_at),
            last_attempted_at=_local(info.started_at),
            finished_at=_local(info.completed_at),
            errors=errors,
            worker_ids=[info.worker_id or ""] * info.attempts,
        )
        return _returning(result, info.result)

    def _options_for(self, task: Any) -> dict[str, Any]:
        options = {name.lower(): value for name, value in self.options.items()}
        if not options.keys() & {"max_attempts", "max_retries", "retries"}:
            options["max_attempts"] = 1
        return options | {"queue_name": task.queue_name, "priority": int(task.priority)}


def adopt_tasks(modules: Iterable[ModuleType]) -> None:
    """Those of other backends, since `task.using(backend=…)` may send any of them here."""
    ours = (
        task_backends[alias]
        for alias, each in settings.TASKS.items()
        if "Leveret" in each["BACKEND"]
    )
    backend = next(ours)
    for module in modules:
        for each in list(vars(module).values()):
            if issubclass(type(each), base.Task):
                backend._define(each)


def _body(task: Any) -> Callable[..., Any]:
    """The function as Leveret calls it: with Django's context, and no annotations."""

    def context() -> list[Any]:
        return (
            [base.TaskContext(task_result=_running(current_task()))] if task.takes_context else []
        )

    @wraps(task.func)
    @interruptible
    def run(*args: Any, **kwargs: Any) -> Any:
        return normalize_json(task.func(*context(), *args, **kwargs))

    @wraps(task.func)
    async def run_coroutine(*args: Any, **kwargs: Any) -> Any:
        return normalize_json(await task.func(*context(), *args, **kwargs))

    body: Any = run_coroutine if inspect.iscoroutinefunction(task.func) else run
    parameters = list(outermost_signature(task.func).parameters.values())[task.takes_context :]
    body.__signature__ = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    return body  # type: ignore[no-any-return]


@tasks.pre_execute("leveret.django")
def _started(running: RunningTask) -> Any:
    if running._claim.task_name in _defined:
        return _send(signals.task_started, running, _running(running))
    return None


@tasks.post_execute("leveret.django")
def _succeeded(running: RunningTask, value: Any, exception: BaseException | None) -> Any:
    if exception is None and running._claim.task_name in _defined:
        done = replace(_running(running), status=Status.SUCCESSFUL, finished_at=timezone.now())
        return _send(signals.task_finished, running, _returning(done, value))
    return None


@tasks.on_failure("leveret.django")
def _failed(running: RunningTask, failure: TaskFailed) -> Any:
    if running._claim.task_name not in _defined:
        return None
    now = timezone.now()
    errors = [_error(Failure(running.attempts, "error", now, failure.error, failure.traceback))]
    failed = replace(_running(running), status=Status.FAILED, finished_at=now, errors=errors)
    return _send(signals.task_finished, running, failed, failure.__cause__ or failure)


def _send(
    signal: Any, running: RunningTask, result: Any, error: BaseException | None = None
) -> Any:
    """On an event loop it returns a coroutine, so that receivers of either kind may use the ORM."""

    def send() -> None:
        try:
            if error:  # Receivers, Django's own among them, read `sys.exc_info()`.
                raise error
        except BaseException:
            signal.send_robust(LeveretBackend, task_result=result)
        else:
            signal.send_robust(LeveretBackend, task_result=result)

    return sync_to_async(send)() if running._host and running._definition.is_async else send()


def _running(running: RunningTask) -> Any:
    task = _defined[running._claim.task_name][0]
    began = vars(running).setdefault("_django_began", timezone.now())
    return replace(
        _result(task, running.id, Status.RUNNING, running.args, running.kwargs, None),
        started_at=began,
        last_attempted_at=began,
        worker_ids=[""] * running.attempts,
    )


def _result(task: Any, task_id: str, status: Any, args: Any, kwargs: Any, at: Any) -> Any:
    unknown = dict.fromkeys(["started_at", "finished_at", "last_attempted_at"])
    known = {"task": task, "id": task_id, "status": status, "args": args, "kwargs": kwargs}
    return base.TaskResult(
        **known, **unknown, enqueued_at=at, backend=task.backend, errors=[], worker_ids=[]
    )


def _returning(result: Any, value: Any) -> Any:
    object.__setattr__(result, "_return_value", value)  # Django gives backends no other way.
    return result


def _error(failure: Failure) -> Any:
    name, trace = failure.error.partition(":")[0], failure.traceback or failure.error
    # A traceback names the class with its module, unless it is built in.
    paths = re.findall(rf"^((?:\w+\.)+{re.escape(name)})\b", trace, re.MULTILINE)
    path = paths[-1] if paths else f"builtins.{name}"
    return base.TaskError(exception_class_path=path, traceback=trace)


def _local(moment: datetime | None) -> datetime | None:
    return moment if moment is None or settings.USE_TZ else timezone.make_naive(moment)
