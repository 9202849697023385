"""`cancel`, `requeue` and `purge`: by ids, or by a filter."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from leveret.cli.options import (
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
from leveret.cli.output import print_json, with_progress
from leveret.core.errors import InvalidValue
from leveret.core.text import to_id

if TYPE_CHECKING:
    from leveret.admin.service import Action


def _bulk_command(action: Action, name: str, done: str, meaning: str) -> Callable[..., None]:
    def command(
        ids: Annotated[list[str] | None, typer.Argument(help="Ids, or else a filter.")] = None,
        status: Status = None,
        queue: InQueue = None,
        task: Named = None,
        error: WithError = None,
        since: Since = None,
        until: Until = None,
        older_than: Annotated[
            str | None, typer.Option(help="Only tasks that ended this long ago, such as 7d.")
        ] = None,
        all: Annotated[bool, typer.Option("--all", help="With no filter: mean it.")] = False,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the matches.")] = False,
        from_step: str | None = typer.Option(
            None, hidden=action != "requeue", help="With ids: forget this step, and the later ones."
        ),
        app: AppOption = None,
        database_url: DatabaseUrl = None,
        json: AsJson = False,
    ) -> None:
        from leveret.runtime.filters import parse_filter, refuse_blanks
        from leveret.stores.queries import TaskFilter

        given = {"status": status, "queue": queue, "task": task, "error": error, "since": since}
        refuse_blanks(given | {"until": until, "older-than": older_than})
        where = parse_filter(given | {"until": until, "ended_before": older_than})
        if bool(ids) == (all or where != TaskFilter()) or (ids and dry_run):
            raise InvalidValue(f"Give {name} either ids, or a filter such as --queue, or --all.")
        if from_step is not None and not ids:
            raise InvalidValue("--from-step needs ids.")
        admin = admin_for(app, database_url)
        missed: list[str] = []
        if ids:
            changed = admin.apply(action, ids, from_step)
            count, missed = len(changed), sorted(set(map(to_id, ids)) - set(changed))
        else:
            count = admin.count(action, where)
            if not dry_run:
                count = with_progress(admin.apply_to_all(action, where), count, name.title())
        if json:
            print_json({"count": count})
        else:
            print(f"{'Would have ' + done.lower() if dry_run else done} {count:,} task(s).")
        found = {record.id: f"it is {record.status}" for record in admin.store.fetch(missed)}
        for task_id in missed:
            why = found.get(task_id, "no task has that id")
            print(f"Can't {name} {task_id}: {why}.", file=sys.stderr)
        raise typer.Exit(bool(missed))

    command.__name__, command.__doc__ = name, meaning
    return command


cancel = _bulk_command(
    "cancel", "cancel", "Cancelled", "Cancel tasks. A filter means pending ones, unless it says."
)
requeue = _bulk_command(
    "requeue", "requeue", "Requeued", "Run tasks again. A filter means failed ones, unless it says."
)
purge = _bulk_command(
    "delete", "purge", "Deleted", "Delete tasks. A filter means ended ones, unless it says."
)
