"""A task queue that needs no broker: your database is the queue."""

from leveret import signals, step
from leveret.app.pull import Job, Queue
from leveret.app.result import Result, ResultGroup
from leveret.app.schedules import ScheduleInfo
from leveret.app.step_info import StepInfo
from leveret.app.task import Task
from leveret.app.task_info import TaskInfo
from leveret.app.task_queue import AsyncTaskQueue, TaskQueue
from leveret.app.workflow import chain, chord, group
from leveret.core.crontab import crontab
from leveret.core.errors import (
    CancelExecution,
    LeveretError,
    LockLost,
    RetryTask,
    StoreUnavailable,
    TaskFailed,
    TaskInterrupted,
    TaskLockedException,
    TaskNotFound,
)
from leveret.runtime.context import current_task

__all__ = [
    "AsyncTaskQueue",
    "CancelExecution",
    "Job",
    "LeveretError",
    "LockLost",
    "Queue",
    "Result",
    "ResultGroup",
    "RetryTask",
    "ScheduleInfo",
    "StepInfo",
    "StoreUnavailable",
    "Task",
    "TaskFailed",
    "TaskInfo",
    "TaskInterrupted",
    "TaskLockedException",
    "TaskNotFound",
    "TaskQueue",
    "chain",
    "chord",
    "crontab",
    "current_task",
    "group",
    "signals",
    "step",
]
