"""What the buttons do. Each answers with a line for the page to show."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse

from leveret.admin.service import Admin
from leveret.app.schedules import run
from leveret.core.errors import LeveretError
from leveret.core.records import FAILED
from leveret.core.text import storable
from leveret.server import paths
from leveret.server.context import Context
from leveret.server.dashboard import rendering
from leveret.server.errors import Refusal
from leveret.stores.queries import TaskFilter

router = APIRouter()

Given = Mapping[str, str]


@router.post(paths.DASHBOARD + "/actions/{name}")
def act(name: str, request: Request) -> Response:
    if name not in _ACTIONS:
        raise Refusal(404, "no such action")
    try:
        message, ok = _ACTIONS[name](Context.of(request).admin, request.query_params), True
    except LeveretError as error:
        message, ok = str(error), False
    return HTMLResponse(rendering.fragment(request, "toast", message=message, ok=ok))


def _pause(admin: Admin, given: Given) -> str:
    admin.set_paused(given.get("queue", ""), True)
    return f"Paused {given['queue']}."


def _resume(admin: Admin, given: Given) -> str:
    admin.set_paused(given.get("queue", ""), False)
    return f"Resumed {given['queue']}."


def _cancel(admin: Admin, given: Given) -> str:
    if not admin.apply("cancel", [given.get("id", "")]):
        raise LeveretError("The task has already ended.")
    return "Cancelled."


def _requeue(admin: Admin, given: Given) -> str:
    if not admin.apply("requeue", [given.get("id", "")]):
        raise LeveretError(
            "Not requeued: it has not ended, a step before it has not completed, or another task "
            "holds its unique key."
        )
    return "Requeued."


def _requeue_group(admin: Admin, given: Given) -> str:
    task_name, error_type = (storable(given.get(key, "")) for key in ("task", "error_type"))
    where = TaskFilter(FAILED, task_name=task_name, error_type=error_type)
    return f"Requeued {sum(admin.apply_to_all('requeue', where)):,} of {task_name}."


def _run_now(admin: Admin, given: Given) -> str:
    run(admin.engine, given.get("task", ""))
    return f"Enqueued {given['task']}."


_ACTIONS: dict[str, Callable[[Admin, Given], str]] = {
    "pause": _pause,
    "resume": _resume,
    "cancel": _cancel,
    "requeue": _requeue,
    "requeue-group": _requeue_group,
    "run-now": _run_now,
}
