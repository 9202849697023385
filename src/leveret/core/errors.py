"""Everything that Leveret raises, and what a task may raise to steer it."""

from __future__ import annotations

import builtins
from datetime import datetime, timedelta
from typing import Any


class LeveretError(Exception):
    """The base of all of Leveret's errors."""


class InvalidValue(LeveretError, ValueError):
    """An argument, option or setting has a value that can't be used."""


class InvalidType(LeveretError, TypeError):
    """An argument or option is of the wrong type, or does not fit the signature."""


class StepError(InvalidValue):
    """A step was used in a way that no retry would mend."""


class StoreError(LeveretError):
    """The store refused a request."""


class StoreUnavailable(StoreError):
    """The store can't be reached just now; the same request may succeed later."""


class StoreBusy(StoreUnavailable):
    """The request would have had to wait for another's open transaction."""


class SchemaError(StoreError):
    """The store's schema is not the one that this version of Leveret needs."""


class TaskNotFound(LeveretError, LookupError):
    """No task has this id."""

    @classmethod
    def for_id(cls, task_id: str) -> TaskNotFound:
        return cls(
            f"No task has the id {task_id!r}: it was never enqueued in this store, "
            "its transaction has not committed, or it has been pruned."
        )


class ScheduleNotFound(TaskNotFound):
    """No schedule has this name."""

    @classmethod
    def named(cls, name: str) -> ScheduleNotFound:
        return cls(f"No schedule is named {name!r}.")


class ResultTimeout(LeveretError, builtins.TimeoutError):
    """The wait for a result ran out. The task itself is unaffected."""


class TaskFailed(LeveretError):
    """A task ended as `failed`, `cancelled` or `expired`."""

    def __init__(
        self,
        error: str = "",
        status: str = "failed",
        traceback: str | None = None,
        task_id: str | None = None,
    ) -> None:
        super().__init__(error, status, traceback, task_id)
        self.error = error
        self.status = status
        self.traceback = traceback
        self.task_id = task_id

    def __str__(self) -> str:
        return self.error or self.status

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaskFailed) and self.args == other.args

    def __hash__(self) -> int:
        return hash(self.args)


class TaskLockedException(LeveretError):
    """The lock is held by someone else."""


class LockLost(LeveretError):
    """This consumer does not hold the job's lock, so the job was not changed."""


class CancelExecution(LeveretError):
    """Raise it in a task or a `pre_execute` hook to end the task as `cancelled`.

    With `retry=True` it counts as a failed attempt instead.
    """

    def __init__(self, msg: str | None = None, retry: bool | None = None) -> None:
        super().__init__(*([] if msg is None else [msg]))
        self.retry = retry


class RetryTask(LeveretError):
    """Raise it in a task to run it again later without spending an attempt.

    With neither `delay` nor `eta`, the task's `retry_delay` applies. The next run finds `state`
    in `current_task().state`. With `pause_key`, nothing with this task's rate key starts until
    then, on any worker; with no `rate_limit`, no task of this function. With `spend_attempt` it
    counts against `max_attempts`, and on the last attempt fails the task.
    """

    def __init__(
        self,
        msg: str | None = None,
        eta: datetime | str | None = None,
        delay: float | timedelta | None = None,
        state: Any = None,
        *,
        pause_key: bool = False,
        spend_attempt: bool = False,
    ) -> None:
        super().__init__(*([] if msg is None else [msg]))
        self.eta = eta
        self.delay = delay
        self.state = state
        self.pause_key = pause_key
        self.spend_attempt = spend_attempt


class TaskInterrupted(BaseException):
    """Raised in a `def` task that must stop, so that its `finally` and `with` blocks run.

    `reason` is "timeout", "cancel", "shutdown" or "lost". Catching it does not change the outcome.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def missing_extra(feature: str, extra: str) -> LeveretError:
    return LeveretError(
        f"{feature} needs Leveret's `{extra}` extra. "
        f'Install it from your clone of Leveret: pip install ".[{extra}]"'
    )
