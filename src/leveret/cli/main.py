"""The table of commands. Each imports what it needs when it runs, so all of them start quickly."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from leveret.cli import (
    bulk,
    demo,
    enqueue,
    importers,
    maintenance,
    queues,
    schedules,
    server,
    tasks,
    worker,
    workers,
)
from leveret.core.errors import LeveretError

app = typer.Typer(
    help="A task queue that needs no broker: your database is the queue.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, and with them secrets.
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, Sequence[Callable[..., object]]] = {
    "Run": [worker.worker, server.server, demo.demo],
    "Look": [queues.status, workers.workers],
    "Act": [
        enqueue.enqueue,
        enqueue.send,
        bulk.cancel,
        bulk.requeue,
        bulk.purge,
        queues.pause,
        queues.resume,
    ],
    "Maintain": [maintenance.migrate, maintenance.health, maintenance.doctor],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(tasks.tasks, name="tasks", rich_help_panel="Look")
app.add_typer(schedules.schedules, name="schedules", rich_help_panel="Look")
app.add_typer(importers.imports, name="import", rich_help_panel="Maintain")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"leveret {version('leveret')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments, prog_name="leveret")
    except LeveretError as error:
        sys.exit(f"Error: {error}")
