"""Enqueues the ticks of periodic tasks. Every worker does; a watermark lets one win each tick."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from leveret.core.cron import Schedule
from leveret.core.errors import StoreBusy, TaskNotFound
from leveret.core.records import NewTask, ScheduleRecord
from leveret.core.specs import TaskBuilder
from leveret.core.text import storable
from leveret.runtime.engine import Engine
from leveret.runtime.enqueue import EnqueueRequest, send
from leveret.runtime.enqueue_by_name import EnqueueByName

_AN_INSTANT = 1e-5
_TRY_AGAIN_IN = 0.5


class Scheduler:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watching_since = math.inf

    def tick(self) -> float | None:
        """Enqueue what is due. Returns the time of the next tick, on the store's clock."""
        if not self._engine.periodic:
            return None
        store = self._engine.store
        stored = {record.task_name: record for record in store.records.read(ScheduleRecord)}
        now = store.now()
        self._watching_since = min(self._watching_since, now)
        return min(
            self._advance(name, schedule, stored.get(name), now)
            for name, schedule in list(self._engine.periodic.items())
        )

    def _advance(
        self, name: str, schedule: Schedule, stored: ScheduleRecord | None, now: float
    ) -> float:
        engine = self._engine
        if stored is None:
            first = ScheduleRecord(name, schedule.rule, now, schedule.next_after(now))
            engine.store.records.swap(None, first)
            return first.next_at
        since = stored.watermark
        if stored.rule != schedule.rule:
            # A new rule owes nothing for the time in which the old one had no tick.
            since = max(since, min(self._watching_since, stored.next_at - _AN_INSTANT))
        ticks, watermark = schedule.due(since, now, self._watching_since)
        next_at = schedule.next_after(watermark)
        if watermark == stored.watermark and stored.rule == schedule.rule:
            return next_at
        definition = engine.find(name)
        assert definition  # noqa: S101
        tasks = [TaskBuilder(definition.spec).task("[]", "{}") for _ in ticks]
        record = stored._replace(rule=schedule.rule, watermark=watermark, next_at=next_at)
        if tasks:
            record = record._replace(last_at=ticks[-1], last_task_id=tasks[-1].id)
        # If another worker has moved it, that may not have been as far.
        try:
            return next_at if self._commit(stored, record, tasks) else now
        except StoreBusy:  # A caller's open transaction holds the tick's unique key.
            return now + _TRY_AGAIN_IN

    def _commit(self, old: ScheduleRecord, new: ScheduleRecord, ticks: list[NewTask]) -> bool:
        swap = partial(self._engine.store.records.swap, old, new)

        def write(tasks: Sequence[NewTask]) -> dict[str, str]:
            return {} if swap(tasks) else {task.id: "" for task in tasks}

        return not send(self._engine, EnqueueRequest(ticks, write=write)) if ticks else swap()


def run_now(engine: Engine, task_name: str) -> str:
    """Enqueue one run of a periodic task, beside its schedule. Returns the task's id."""
    if not engine.store.records.read(ScheduleRecord, [storable(task_name)]):
        raise TaskNotFound(f"No schedule runs a task named {task_name!r}.")
    by_name = EnqueueByName(engine)
    by_name.refresh()
    task = by_name.from_plain(task_name, "", [], {}, {})
    return send(engine, EnqueueRequest([task])).get(task.id, task.id)
