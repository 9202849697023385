"""Enqueues the ticks of periodic tasks. Every worker does; a watermark lets one win each tick."""

from __future__ import annotations

import math

from leveret.core.cron import Schedule
from leveret.core.records import ScheduleRecord
from leveret.core.specs import TaskBuilder
from leveret.runtime.engine import Engine
from leveret.runtime.enqueue import announce
from leveret.runtime.hooks import finish, run_apart

_AN_INSTANT = 1e-5


class Scheduler:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watching_since = math.inf

    def tick(self) -> float | None:
        """Enqueue what is due. Returns the time of the next tick, on the store's clock."""
        if not self._engine.periodic:
            return None
        store = self._engine.store
        stored = {record.task_name: record for record in store.schedules()}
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
            engine.store.advance_schedule(first, None, [])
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
        if not engine.store.advance_schedule(record, stored.watermark, tasks):
            return now  # Another worker moved it, perhaps not as far.
        finish(announce(engine, tasks, {}, run_apart))
        return next_at
