"""`demo`: real tasks through a real worker, on a temporary SQLite file."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from leveret.runtime.engine import Engine
from leveret.worker.options import WorkerOptions


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Show the dashboard, with live traffic.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --serve.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --serve.")] = 8001,
) -> None:
    """Run a few tasks on a temporary SQLite file, and show what happened."""
    from leveret.cli.demo import shop, tour

    app = shop if serve else tour
    with tempfile.TemporaryDirectory(prefix="leveret-demo-") as folder, app.tasks:
        url = f"sqlite:///{Path(folder, 'demo.db')}"
        Engine.of(app.tasks).use_store(url)
        options = WorkerOptions(app.__name__, url, shutdown_timeout=1, log_level="CRITICAL")
        if serve:
            shop.show(options, host, port)
        else:
            tour.show(options)
