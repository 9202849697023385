"""A task's steps, as people see them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from leveret.core import graph
from leveret.core.codec import to_json
from leveret.core.extras import Durable
from leveret.core.records import CANCELLED, COMPLETED, FAILED, TaskRecord
from leveret.core.steps import CALL, START, WAITING, Checkpoint, durable_of, standing
from leveret.core.times import optional_datetime, to_datetime
from leveret.runtime.engine import Engine


@dataclass(frozen=True)
class StepInfo:
    name: str
    kind: str
    """`run`, `atomic`, `sleep`, `receive`, `call` or `start`."""
    status: str
    """`completed`, `failed` or `waiting`; `cancelled` if the task ended while it waited."""
    value: Any
    error: str | None
    started_at: datetime
    ended_at: datetime | None
    _children: Sequence[str] = field(default=(), repr=False, compare=False)
    _stored: str | None = field(default=None, repr=False, compare=False)  # `value` as JSON


def steps_of(engine: Engine, record: TaskRecord) -> list[StepInfo]:
    durable = durable_of(record.extras)
    if durable is None:
        return []
    steps: dict[tuple[str, int], StepInfo] = {}
    for each in standing(engine.gateway.checkpoints(record.id), durable):
        begun = steps.get((each.name, each.number))
        is_abandoned = each.status == WAITING and record.completed_at is not None
        steps[each.name, each.number] = StepInfo(
            each.name,
            each.kind,
            CANCELLED if is_abandoned else each.status,
            _value(engine, record, each) if each.status == COMPLETED else None,
            each.error,
            to_datetime(each.started_at),
            optional_datetime(each.ended_at),
            begun._children if begun else _children(each),
            _as_json(each) if each.status == COMPLETED else None,
        )
    if record.status != COMPLETED:
        _add_last_failure(steps, durable)
    return list(steps.values())


def value_of_call(engine: Engine, text: str) -> Any:
    stored = json.loads(text)
    values = (engine.result_codec(name).loads(value or "null") for name, value in stored["values"])
    return graph.arrange(stored["shape"], values)


def _add_last_failure(steps: dict[tuple[str, int], StepInfo], durable: Durable) -> None:
    """It has no checkpoint, since a retry runs it again."""
    if not (failed := durable.get("failed")):
        return
    known = steps.get(key := (failed["name"], failed["number"]))
    if not (known and known.ended_at):
        times = to_datetime(failed["started_at"]), to_datetime(failed["ended_at"])
        children = known._children if known else ()
        steps[key] = StepInfo(
            key[0], failed["kind"], FAILED, None, failed["error"], *times, children
        )


def _value(engine: Engine, record: TaskRecord, ended: Checkpoint) -> Any:
    text = ended.value or "null"
    try:
        if ended.kind == CALL:
            return value_of_call(engine, text)
        return engine.result_codec(record.task_name).loads(_as_json(ended))
    except Exception:  # What no longer fits its class is still worth seeing.
        return text


def _as_json(ended: Checkpoint) -> str:
    if ended.kind not in (CALL, START):
        return ended.value or "null"
    stored = json.loads(ended.value or "{}")
    if ended.kind == START:
        return to_json(stored["tree"])
    values = (json.loads(value or "null") for _, value in stored["values"])
    return to_json(graph.arrange(stored["shape"], values))


def _children(first: Checkpoint) -> list[str]:
    if first.kind not in (CALL, START) or first.status == FAILED:
        return []
    stored = json.loads(first.value or "{}")
    if first.kind == CALL:
        return [*stored["own"][:-1], *stored["others"]]
    return [stored["duplicates"].get(each, each) for each in graph.leaves_of(stored["tree"])]
