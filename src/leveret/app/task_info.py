"""What is known about one task, in Python's own types."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from leveret.app.step_info import StepInfo, steps_of
from leveret.core import records
from leveret.core.codec import Codec
from leveret.core.extras import headers_in
from leveret.core.outcomes import load_failures
from leveret.core.records import TaskRecord
from leveret.core.times import optional_datetime, to_datetime
from leveret.runtime import reasons
from leveret.runtime.engine import Engine


@dataclass(frozen=True)
class Failure:
    """One failed attempt, or a crash."""

    attempt: int
    kind: str  # "error" or "crash"
    at: datetime
    error: str
    traceback: str | None


@dataclass(frozen=True)
class TaskInfo:
    """A task as it was when `info()` was called. Times are in UTC."""

    id: str
    queue_name: str
    task_name: str
    module_path: str
    args: list[Any]
    kwargs: dict[str, Any]
    status: str
    result: Any
    error: str | None
    attempts: int
    max_retries: int
    """The most attempts, under lapinq's name for it."""
    priority: int
    created_at: datetime
    scheduled_at: datetime
    started_at: datetime | None
    completed_at: datetime | None
    last_heartbeat: datetime | None
    worker_id: str | None
    progress: dict[str, Any] | None
    """The `count`, `total` and `message` last reported."""
    failures: list[Failure]
    crashes: int
    waiting_for: str | None
    """Why a pending task has not started."""
    headers: dict[str, Any] = field(default_factory=dict)
    steps: list[StepInfo] = field(default_factory=list)

    @classmethod
    def of(
        cls, record: TaskRecord, reason: str | None, arguments: Codec, result: Codec
    ) -> TaskInfo:
        return cls(
            id=record.id,
            queue_name=record.queue_name,
            task_name=record.task_name,
            module_path=record.module_path,
            args=load_or_text(arguments, record.args),
            kwargs=load_or_text(arguments, record.kwargs),
            status=record.status,
            result=load_or_text(result, record.result or "null"),
            error=record.error,
            attempts=record.attempts,
            max_retries=record.max_attempts,
            priority=record.priority,
            created_at=to_datetime(record.created_at),
            scheduled_at=to_datetime(record.scheduled_at),
            started_at=optional_datetime(record.started_at),
            completed_at=optional_datetime(record.completed_at),
            last_heartbeat=optional_datetime(record.last_heartbeat),
            worker_id=record.worker_id,
            progress=json.loads(record.progress or "null"),
            failures=[
                Failure(at=to_datetime(each.pop("at")), **each)
                for each in load_failures(record.failures)
            ],
            crashes=record.crashes,
            waiting_for=reason,
            headers=headers_in(record.extras),
        )


def info_of(engine: Engine, record: TaskRecord) -> TaskInfo:
    return next(infos_of(engine, [record]))


def infos_of(engine: Engine, found: Sequence[TaskRecord]) -> Iterator[TaskInfo]:
    pending = [record for record in found if record.status == records.PENDING]
    if engine.stand_in or not pending:  # A test has no workers to look at.
        causes = [reasons.waiting_for(record, engine.now(), None) for record in pending]
    else:
        causes = engine.gateway.waiting_for(pending)
    by_id = {record.id: cause for record, cause in zip(pending, causes, strict=True)}
    for record in found:
        codecs = engine.argument_codec(record.task_name), engine.result_codec(record.task_name)
        info = TaskInfo.of(record, by_id.get(record.id), *codecs)
        info.steps.extend(steps_of(engine, record))
        yield info


def load_or_text(codec: Codec, text: str) -> Any:
    """What no longer fits its class is still worth seeing."""
    try:
        return codec.loads(text)
    except Exception:
        return text
