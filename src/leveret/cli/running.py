"""`worker` and `server`."""

from __future__ import annotations

from typing import Annotated

import typer

from leveret.app.engine import Engine
from leveret.app.importing import importing
from leveret.app.loading import DEFAULT_APP, configured_app
from leveret.cli.shared import (
    AppArgument,
    DatabaseUrl,
    LogLevel,
    app_nearby,
    log_level_of,
    seconds,
    tasks_for,
)
from leveret.core.errors import InvalidValue
from leveret.core.options import to_queue_name
from leveret.core.settings import Settings
from leveret.worker import logs
from leveret.worker.options import WorkerOptions as Defaults

_MOST_SLOTS = 100_000
_CONCURRENCY = "The most tasks that run at once."
_TIMEOUT = "Stop a task that sets no timeout after this long."
_POLL = "Look for work this often, beside notifications."


def worker(
    app: AppArgument = None,
    database_url: DatabaseUrl = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=_MOST_SLOTS, help=_CONCURRENCY)
    ] = Defaults.concurrency,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Share the slots among this many processes.")
    ] = None,
    queues: Annotated[str | None, typer.Option(help="Only these queues: a,b.")] = None,
    task_timeout: Annotated[float, seconds(_TIMEOUT)] = Defaults.task_timeout,
    poll_interval: Annotated[float, seconds(_POLL)] = Defaults.poll_interval,
    shutdown_timeout: Annotated[
        float, seconds("On a signal, wait this long for running tasks.", may_be_zero=True)
    ] = Defaults.shutdown_timeout,
    burst: Annotated[
        bool, typer.Option("--burst", help="Exit when nothing is due or running.")
    ] = False,
    reload: Annotated[
        bool, typer.Option("--reload", help="Restart when a Python file changes.")
    ] = False,
    max_tasks_per_process: Annotated[
        int | None, typer.Option(min=1, help="Replace a process after this many tasks.")
    ] = None,
    max_memory: Annotated[
        str | None, typer.Option(help="Replace a process that grows past this: 500MB, 2GB.")
    ] = None,
    log_level: LogLevel = None,
) -> None:
    """Run tasks."""
    from leveret.worker import system
    from leveret.worker.child import make_supervisor

    options = Defaults(
        app=configured_app(app) or DEFAULT_APP,
        database_url=database_url,
        concurrency=concurrency,
        processes=processes,
        queues=None if queues is None else _to_queues(queues),
        task_timeout=task_timeout,
        poll_interval=poll_interval,
        shutdown_timeout=shutdown_timeout,
        burst=burst,
        max_tasks_per_process=max_tasks_per_process,
        max_memory_mb=None if max_memory is None else _to_megabytes(max_memory),
        log_level=log_level_of(log_level),
    )
    if reload:
        from leveret.worker.reloading import run_reloading

        logs.configure(options.log_level, Settings.from_environment().json_log)
        run_reloading(options)
        return
    supervisor = make_supervisor(options)
    system.on_stop_signals(supervisor.request_stop)
    raise typer.Exit(0 if supervisor.run() else 1)


def server(
    app: AppArgument = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8001,
    database_url: DatabaseUrl = None,
    log_level: LogLevel = None,
    root_path: Annotated[str, typer.Option(help="The prefix that a proxy strips.")] = "",
    worker: Annotated[bool, typer.Option("--worker", help="Run a worker too.")] = False,
    worker_concurrency: Annotated[
        int,
        typer.Option(
            "--worker-concurrency", "--concurrency", min=1, max=_MOST_SLOTS, help=_CONCURRENCY
        ),
    ] = Defaults.concurrency,
    worker_poll_interval: Annotated[float, seconds(_POLL)] = Defaults.poll_interval,
    worker_timeout: Annotated[float, seconds(_TIMEOUT)] = Defaults.task_timeout,
    cleanup_interval: Annotated[
        float, seconds("Prune old tasks this often. 0 leaves it to workers.", may_be_zero=True)
    ] = 0,
) -> None:
    """Serve the REST API, the dashboard and metrics."""
    from leveret.server.serving import serve

    level = log_level_of(log_level)
    app = app_nearby(app) or (DEFAULT_APP if worker else None)
    tasks = tasks_for(app, database_url)
    engine = Engine.of(tasks)
    logs.configure(level, engine.settings.json_log)
    importing.warn()
    companion = Defaults(
        app=app or DEFAULT_APP,
        database_url=engine.url,
        concurrency=worker_concurrency,
        task_timeout=worker_timeout,
        poll_interval=worker_poll_interval,
        log_level=level,
    )
    serve(tasks, host, port, root_path, companion if worker else None, cleanup_interval)


def _to_queues(text: str) -> list[str]:
    names = [to_queue_name(name, "--queues") for name in text.split(",") if name.strip()]
    if not names:
        raise InvalidValue("--queues names no queue. Leave it out to serve all of them.")
    return list(dict.fromkeys(names))


def _to_megabytes(text: str) -> float:
    from pydantic import ByteSize, TypeAdapter

    try:
        size = TypeAdapter(ByteSize).validate_python(f"{text}MiB" if text.isdigit() else text)
    except ValueError:
        size = ByteSize(0)
    if size < 1_000_000:
        raise InvalidValue(f"--max-memory must be a size such as 500MB or 2GB, not {text!r}.")
    return size / 2**20
