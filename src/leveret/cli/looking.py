"""Commands that only read: `status`, `tasks`, `workers` and `schedules`."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from leveret.cli.output import moment, print_json, print_table, say
from leveret.cli.shared import (
    AppOption,
    AsJson,
    DatabaseUrl,
    InQueue,
    Named,
    Since,
    Status,
    Until,
    WithError,
    admin_for,
)
from leveret.core.records import STATUSES
from leveret.core.text import clip

tasks = typer.Typer(help="List tasks, or show one.")


def status(app: AppOption = None, database_url: DatabaseUrl = None, json: AsJson = False) -> None:
    """Count each queue's tasks."""
    from leveret.app import views

    admin = admin_for(app, database_url)
    overview = admin.statistics.overview()
    if json:
        return print_json(
            {
                "store": admin.store.description,
                "queues": list(map(views.queue_view, overview.queues)),
                "workers": len(overview.workers),
                "unserved": list(map(views.unserved_view, overview.unserved)),
            }
        )
    say(f"{admin.store.description}, with {len(overview.workers)} live worker(s)\n")
    rows = [
        [queue.name, *queue.counts.values(), views.span(queue.lag), "paused" * queue.paused]
        for queue in overview.queues
    ]
    print_table(["Queue", *map(str.title, STATUSES), "Lag", ""], rows, "No tasks.")
    for group in overview.unserved:
        say(f"No live worker takes {group.task_name} in {group.queue_name}: {group.tasks} wait.")
    return None


def workers(app: AppOption = None, database_url: DatabaseUrl = None, json: AsJson = False) -> None:
    """List the live workers."""
    from leveret.app import views

    found = list(map(views.worker_view, admin_for(app, database_url).workers(100)))
    if json:
        return print_json(found)
    rows = [
        [
            *(each["id"], ", ".join(each["queues"] or ["all"]), each["concurrency"]),
            *(len(each["running"]), moment(each["started_at"]), moment(each["last_heartbeat"])),
        ]
        for each in found
    ]
    headings = ["Id", "Queues", "Slots", "Running", "Started (UTC)", "Last heartbeat"]
    return print_table(headings, rows, "No worker is live.")


def schedules(
    app: AppOption = None, database_url: DatabaseUrl = None, json: AsJson = False
) -> None:
    """List the periodic tasks that workers have run."""
    from leveret.app import views

    found = list(map(views.schedule_view, admin_for(app, database_url).schedules()))
    if json:
        return print_json(found)
    rows = [[s["task_name"], s["rule"], moment(s["last_at"]), moment(s["next_at"])] for s in found]
    return print_table(["Task", "Schedule", "Last (UTC)", "Next"], rows, "No schedules.")


@tasks.command("list")
def list_tasks(
    status: Status = None,
    queue: InQueue = None,
    task: Named = None,
    error: WithError = None,
    search: Annotated[str | None, typer.Option(help="Text anywhere in a task.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="At most this many.")] = 50,
    app: AppOption = None,
    database_url: DatabaseUrl = None,
    json: AsJson = False,
) -> None:
    """List tasks, the newest first."""
    from leveret.app import views
    from leveret.app.filters import parse_filter

    given = {"status": status, "queue": queue, "task": task, "error": error, "search": search}
    where = parse_filter(given | {"since": since, "until": until})
    admin = admin_for(app, database_url)
    now = admin.store.now()
    found = [views.task_view(record, now) for record in admin.tasks(where, limit).records]
    if json:
        return print_json(found)
    rows = [
        [
            *(each["id"], each["registered_name"], each["queue_name"], each["status"]),
            *(moment(each["created_at"]), clip((each["error"] or "").partition("\n")[0], 60)),
        ]
        for each in found
    ]
    headings = ["Id", "Task", "Queue", "Status", "Enqueued (UTC)", "Error"]
    return print_table(headings, rows, "No task matches.")


@tasks.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context,
    app: AppOption = None,
    database_url: DatabaseUrl = None,
    json: AsJson = False,
) -> None:
    if context.invoked_subcommand is None:
        list_tasks(app=app, database_url=database_url, json=json)
    elif app or database_url or json:
        raise typer.BadParameter(f"put options after `{context.invoked_subcommand}`.")


@tasks.command("show")
def show_task(
    id: Annotated[str, typer.Argument(help="The task's id.")],
    app: AppOption = None,
    database_url: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Show one task, with each failed attempt."""
    from leveret.app import views

    admin = admin_for(app, database_url)
    view = views.task_view(admin.task(id), admin.store.now())
    if as_json:
        return print_json(view)
    rows = [
        [name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for name, value in view.items()
        if value is not None and name not in ("failures", "ttl_remaining")
    ]
    print_table(["", ""], rows, "")
    for failure in view["failures"]:
        say(f"\nAttempt {failure['attempt']}, {moment(failure['at'])} UTC")
        say(failure["traceback"] or failure["error"])
    return None
