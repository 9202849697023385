"""`schedules`."""

from __future__ import annotations

from leveret.cli.options import (
    AppOption,
    AsJson,
    DatabaseUrl,
    admin_for,
)
from leveret.cli.output import moment, print_json, print_table


def schedules(
    app: AppOption = None, database_url: DatabaseUrl = None, json: AsJson = False
) -> None:
    """List the periodic tasks that workers have run."""
    from leveret.admin import views

    found = list(map(views.schedule_view, admin_for(app, database_url).schedules()))
    if json:
        return print_json(found)
    rows = [[s["task_name"], s["rule"], moment(s["last_at"]), moment(s["next_at"])] for s in found]
    return print_table(["Task", "Schedule", "Last (UTC)", "Next"], rows, "No schedules.")
