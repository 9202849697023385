"""Commands that change tasks and queues."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leveret.cli.output import print_json, say, with_progress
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
    engine_for,
    seconds,
)
from leveret.core.errors import InvalidValue
from leveret.core.text import to_id

if TYPE_CHECKING:
    from leveret.app.admin import Action

QueueName = Annotated[str, typer.Argument(help="The queue's name.")]


def enqueue(
    name: Annotated[str, typer.Argument(help="The task's registered name, or its function's.")],
    values: Annotated[
        list[str] | None, typer.Argument(help="Its arguments. Each is JSON, or else text.")
    ] = None,
    args: Annotated[str, typer.Option(help="More arguments, as a JSON array.")] = "[]",
    kwargs: Annotated[str, typer.Option(help="Keyword arguments, as a JSON object.")] = "{}",
    queue: Annotated[str | None, typer.Option(help="In place of the task's own.")] = None,
    priority: Annotated[int | None, typer.Option(help="Higher runs first.")] = None,
    delay: Annotated[float | None, seconds("Wait this long.", may_be_zero=True)] = None,
    app: AppOption = None,
    database_url: DatabaseUrl = None,
    json: AsJson = False,
) -> None:
    """Enqueue a task by name, and print its id."""
    from leveret.app.intake import Intake

    engine = engine_for(app, database_url)
    intake = Intake(engine)
    intake.refresh()
    positional = [*map(_json_or_text, values or []), *_json_of(args, list, "--args", "array")]
    options = {"queue_name": queue, "priority": priority, "delay": delay}
    task = intake.from_plain(
        name, "", positional, _json_of(kwargs, dict, "--kwargs", "object"), options
    )
    repeated = engine.store.enqueue([task]).get(task.id)
    if not task.profile.resolved:
        print(
            f"No worker has registered {name!r} yet. It waits for one that does.", file=sys.stderr
        )
    if json:
        print_json({"task_id": repeated or task.id, "duplicate": bool(repeated)})
    else:
        print(repeated or task.id)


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
        app: AppOption = None,
        database_url: DatabaseUrl = None,
        json: AsJson = False,
    ) -> None:
        from leveret.app.filters import parse_filter, refuse_blanks
        from leveret.stores.queries import TaskFilter

        given = {"status": status, "queue": queue, "task": task, "error": error, "since": since}
        refuse_blanks(given | {"until": until, "older-than": older_than})
        where = parse_filter(given | {"until": until, "ended_before": older_than})
        if bool(ids) == (all or where != TaskFilter()) or (ids and dry_run):
            raise InvalidValue(f"Give {name} either ids, or a filter such as --queue, or --all.")
        admin = admin_for(app, database_url)
        missed: list[str] = []
        if ids:
            changed = admin.apply(action, ids)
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


def pause(queue: QueueName, app: AppOption = None, database_url: DatabaseUrl = None) -> None:
    """Start none of a queue's tasks."""
    admin_for(app, database_url).set_paused(queue, True)
    say(f"Paused {queue}.")


def resume(queue: QueueName, app: AppOption = None, database_url: DatabaseUrl = None) -> None:
    """Undo a pause."""
    admin_for(app, database_url).set_paused(queue, False)
    say(f"Resumed {queue}.")


def _json_or_text(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    return text


def _json_of(text: str, kind: type, option: str, kind_name: str) -> Any:
    if not isinstance(value := _json_or_text(text), kind):
        raise InvalidValue(f"{option} must be a JSON {kind_name}, not {text[:80]!r}.")
    return value
