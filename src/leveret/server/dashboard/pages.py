"""What each page shows."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from leveret.admin.service import Admin
from leveret.admin.stats import WINDOWS
from leveret.app.task_info import waiting_for
from leveret.core.errors import InvalidValue, LeveretError, TaskNotFound
from leveret.core.outcomes import load_failures
from leveret.core.records import STATUSES, ScheduleRecord
from leveret.core.text import to_id
from leveret.runtime.filters import parse_filter
from leveret.runtime.workers import alive
from leveret.server.dashboard import drawing
from leveret.server.errors import status_of

Query = Mapping[str, str]

_PAGE_SIZE = 50
_SEARCH_SECONDS = 0.05
_FILTERS = ("status", "queue", "task", "worker", "error_type", "search", "since")


class View(NamedTuple):
    template: str
    section: str
    values: dict[str, Any]
    status: int = 200


def view_of(admin: Admin, path: str, query: Query) -> View:
    """`path` is what follows /dashboard."""
    section, _, task_id = path.strip("/").partition("/")
    try:
        if section == "tasks" and task_id:
            return View("task", section, _task(admin, task_id))
        if task_id or section not in _SECTIONS:
            raise TaskNotFound("There is no such page.")
        return View(section or "overview", section, _SECTIONS[section](admin, query))
    except LeveretError as error:
        return View("problem", section, {"problem": str(error)}, status_of(error))


def _overview(admin: Admin, query: Query) -> dict[str, Any]:
    window = query.get("window", "") if query.get("window") in WINDOWS else "5m"
    points = admin.statistics.throughput(window)
    times = [point.at for point in points]
    return {
        "overview": admin.statistics.overview(),
        "statuses": STATUSES,
        "window": window,
        "windows": WINDOWS,
        "completed": drawing.chart(times, [point.completed for point in points]),
        "failed": drawing.chart(times, [point.failed for point in points]),
    }


def _tasks(admin: Admin, query: Query) -> dict[str, Any]:
    filters = {name: query.get(name, "").strip() for name in _FILTERS}
    where = parse_filter(filters)
    records, cursor = admin.tasks(where, _PAGE_SIZE, query.get("cursor"), seconds=_SEARCH_SECONDS)
    with suppress(InvalidValue):  # An id pasted into the search box finds its task.
        records, cursor = admin.store.fetch([to_id(where.text)]) or records, None
    return {
        "records": records,
        "cursor": cursor,
        "is_first_page": not query.get("cursor"),
        "filters": filters | {"status": where.status or ""},
        "statuses": STATUSES,
    }


def _task(admin: Admin, task_id: str) -> dict[str, Any]:
    record = admin.task(task_id)
    workflow = admin.workflow(record)
    return {
        "record": record,
        "waiting_for": waiting_for(record, time.time()),
        "failures": load_failures(record.failures)[::-1],
        "graph": workflow and drawing.graph(workflow),
    }


def _failures(admin: Admin, query: Query) -> dict[str, Any]:
    groups = admin.statistics.failure_groups()
    examples = admin.store.endings([group.example_id for group in groups])
    return {"groups": groups, "examples": {each.id: each.error for each in examples}}


def _workers(admin: Admin, query: Query) -> dict[str, Any]:
    return {"workers": admin.workers(), "unserved": admin.statistics.overview().unserved}


def _schedules(admin: Admin, query: Query) -> dict[str, Any]:
    schedules = admin.store.records.read(ScheduleRecord)
    last = admin.store.endings([each.last_task_id for each in schedules if each.last_task_id])
    return {
        "schedules": schedules,
        "statuses": {each.id: each.status or "pending" for each in last},
        "known": {name for worker in alive(admin.store) for name in worker.tasks},
    }


_SECTIONS: dict[str, Callable[[Admin, Query], dict[str, Any]]] = {
    "": _overview,
    "tasks": _tasks,
    "failures": _failures,
    "workers": _workers,
    "schedules": _schedules,
}
