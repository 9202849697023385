"""`leveret server`: the app on uvicorn, with a worker beside it if asked."""

from __future__ import annotations

import gc
import logging
import socket
import threading
from contextlib import ExitStack, suppress

import uvicorn

from leveret.app.task_queue import TaskQueue
from leveret.core.errors import InvalidValue, LeveretError, StoreError, StoreUnavailable
from leveret.server import paths
from leveret.server.application import create_app
from leveret.server.context import Context
from leveret.server.origins import is_loopback
from leveret.worker import system
from leveret.worker.child import WorkerProcess
from leveret.worker.janitor import Pruner
from leveret.worker.options import WorkerOptions
from leveret.worker.outages import Outages

logger = logging.getLogger("leveret.server")


def serve(
    tasks: TaskQueue,
    host: str,
    port: int,
    root_path: str = "",
    companion: WorkerOptions | None = None,
    cleanup_interval: float = 0,
) -> None:
    """Blocks until a signal."""
    app = create_app(tasks)
    context: Context = app.state.leveret
    root_path = f"/{root_path.strip().strip('/')}".rstrip("/")
    is_verbose = logger.isEnabledFor(logging.DEBUG)
    config = uvicorn.Config(
        app,
        root_path=root_path,
        log_config=None,
        log_level="info" if is_verbose else "warning",
        access_log=is_verbose,
        server_header=False,
        ws_max_size=16_384,
        timeout_graceful_shutdown=5,
    )
    server, stopped = uvicorn.Server(config), threading.Event()
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        _introduce(context, listener, root_path)
        # uvicorn raises a signal again once it has stopped, which must not end the process yet.
        system.on_stop_signals(lambda: setattr(server, "should_exit", True))
        worker = companion and stack.enter_context(WorkerProcess(companion, quiet=True))
        stack.callback(stopped.set)

        def stop_without_worker() -> float:
            server.should_exit |= bool(worker and worker.poll() is not None)
            return 0.2

        Outages().repeat(stop_without_worker, stopped)
        if cleanup_interval:
            Outages().repeat(
                Pruner(context.store, context.settings, cleanup_interval).prune, stopped
            )
        threading.Thread(target=_take_first_counts, args=[context], daemon=True).start()
        gc.freeze()
        server.run([listener])
        if worker:
            system.on_stop_signals(worker.hurry)
    if worker and worker.poll():
        raise LeveretError(f"The worker {system.describe_exit(worker.poll() or 0)}.")


def _listen(host: str, port: int) -> socket.socket:
    host = host.strip().strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InvalidValue(
            f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _introduce(context: Context, listener: socket.socket, root_path: str) -> None:
    try:
        context.store.now()
    except StoreUnavailable as error:
        logger.warning("%s Serving all the same; /health says when it is back.", error)
    address, port = listener.getsockname()[:2]
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}{root_path}"
    logger.info("Store: %s", context.description)
    logger.info("Serving on %s, with the dashboard at %s%s", url, url, paths.DASHBOARD)
    if not (context.settings.api_key or is_loopback(address)):
        logger.warning(
            "NO API KEY IS SET, and the server listens on %s. Anyone who can reach it can read, "
            "run and delete tasks. Set LEVERET_API_KEY.",
            address,
        )


def _take_first_counts(context: Context) -> None:
    """On a large store they take a while, which the first visitor is then spared."""
    statistics = context.admin.statistics
    with suppress(StoreError):
        context.admin.attention.concerns(statistics.overview())
        statistics.histograms()
