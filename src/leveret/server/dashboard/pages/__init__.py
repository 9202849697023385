"""What each page shows."""

from __future__ import annotations

from collections.abc import Callable

from leveret.core.errors import LeveretError
from leveret.server.dashboard.pages import schedules, summaries
from leveret.server.dashboard.pages.task import task
from leveret.server.dashboard.pages.task_list import task_list
from leveret.server.dashboard.view import View, Visit, problem_view
from leveret.server.errors import status_of

_PAGES: dict[str, Callable[[Visit], View]] = {
    "": summaries.overview,
    "queue": summaries.queue,
    "tasks": task_list,
    "failures": summaries.failures,
    "workers": summaries.workers,
    "schedules": schedules.listing,
    "schedule": schedules.editor,
}


def view_of(path: str, visit: Visit) -> View:
    """`path` is what follows /dashboard."""
    section, _, task_id = path.strip("/").partition("/")
    try:
        if section == "tasks" and task_id:
            return task(visit, task_id)
        if task_id or section not in _PAGES:
            return problem_view("There is no such page.", 404)
        return _PAGES[section](visit)
    except LeveretError as error:
        return problem_view(str(error), status_of(error))
