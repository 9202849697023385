"""`migrate`, `health` and `doctor`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from leveret.cli.options import (
    AppArgument,
    AppOption,
    AsJson,
    DatabaseUrl,
    app_nearby,
    engine_for,
    tasks_for,
)
from leveret.cli.output import print_json, print_table, say
from leveret.core.errors import LeveretError
from leveret.core.settings import Settings
from leveret.runtime.engine import Engine
from leveret.runtime.workers import alive


def migrate(
    app: AppArgument = None,
    app_option: AppOption = None,
    database_url: DatabaseUrl = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print the migrations; apply none.")] = False,
    after: Annotated[
        int, typer.Option(min=0, help="With --sql: the schema version that the store has now.")
    ] = 0,
) -> None:
    """Create Leveret's tables, or bring them up to date."""
    store = engine_for(app or app_option, database_url).store
    if sql:
        print(store.migration_script(after), end="")
        return
    for name in store.migrate():
        print(f"Applied {name}.")
    say(f"{store.description} is up to date.")


def health(
    app: AppOption = None,
    database_url: DatabaseUrl = None,
    worker: Annotated[
        bool, typer.Option("--worker", help="Also require a healthy worker on this host.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Exit with 0 if the database takes writes. For container probes."""
    import socket

    from leveret.admin.doctor import check_worker_on, check_writable

    # Importing an app can take seconds, so it is done only if nothing else names the store.
    url = database_url or (None if app else Settings.from_environment().database_url)
    store = engine_for(app, url).store
    file = store.description.removeprefix("sqlite:///")
    if file == store.description:
        check_writable(store)
    elif not Path(file).exists():  # Opening it would create it.
        raise LeveretError(f"There is no file {file}. Check the URL, or run `leveret migrate`.")
    live = alive(store)
    if worker:
        check_worker_on(store, socket.gethostname())
    if json:
        print_json({"status": "ok", "workers": len(live)})
    else:
        print("ok")


def doctor(
    app: AppArgument = None,
    app_option: AppOption = None,
    database_url: DatabaseUrl = None,
    json: AsJson = False,
) -> None:
    """Check the schema, notifications, queued tasks and old transactions."""
    from leveret.admin.doctor import diagnose

    findings = list(diagnose(Engine.of(tasks_for(app_nearby(app or app_option), database_url))))
    if json:
        print_json([finding._asdict() for finding in findings])
    else:
        rows = [["ok" if each.ok else "failed", each.check, each.detail] for each in findings]
        print_table(["", "", ""], rows, "")
    raise typer.Exit(not all(finding.ok for finding in findings))
