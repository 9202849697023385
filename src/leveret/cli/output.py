"""Tables, JSON and progress bars. Stored text is never read as markup or as terminal codes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from leveret.core.text import printable

_COLOURS = {"running": "cyan", "completed": "green", "failed": "red", "paused": "yellow"}


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say(text: str) -> None:
    print(printable(text))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Any]], empty: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        print(empty)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(headings))
    for heading, sample in zip(headings, rows[0], strict=True):
        is_number = isinstance(sample, int)
        keep_whole = heading == "Id" or is_number
        table.add_column(
            heading, justify="right" if is_number else "left", no_wrap=keep_whole, overflow="fold"
        )
    for row in rows:
        cells = [f"{cell:,}" if isinstance(cell, int) else printable(cell or "") for cell in row]
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in cells))
    console = Console()
    if not console.is_terminal:  # Nothing is folded for grep.
        console.width = 10_000
    console.print(table)


def moment(iso: str | None) -> str:
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M:%S}" if iso else ""


def with_progress(steps: Iterable[int], total: int | None, doing: str) -> int:
    """The sum of the steps, with a bar on a terminal meanwhile."""
    from rich.console import Console
    from rich.progress import Progress

    console, done = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(doing, total=total)
        for step in steps:
            done += step
            progress.advance(bar, step)
    return done
