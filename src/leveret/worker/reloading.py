"""`--reload`: a new worker whenever a Python file under the current folder changes."""

from __future__ import annotations

import logging
import threading
from dataclasses import replace
from pathlib import Path

import watchfiles

from leveret.worker import system
from leveret.worker.child import WorkerProcess
from leveret.worker.options import WorkerOptions

logger = logging.getLogger("leveret.worker")

_LONGEST_DRAIN = 5.0


def run_reloading(options: WorkerOptions) -> None:
    options = replace(options, shutdown_timeout=min(options.shutdown_timeout, _LONGEST_DRAIN))
    logging.getLogger("watchfiles").setLevel(logging.WARNING)
    stopped = threading.Event()
    system.on_stop_signals(stopped.set)
    changes = watchfiles.watch(
        Path.cwd(),
        watch_filter=watchfiles.PythonFilter(),
        stop_event=stopped,
        rust_timeout=100,
        yield_on_timeout=True,
    )
    next(changes, None)  # It watches from here on, so no edit slips by while the worker starts.
    while not stopped.is_set():
        # One that fails to start stays down until the next edit.
        with WorkerProcess(options):
            if changed := next(filter(None, changes), None):
                logger.info("%s changed; reloading.", min(path for _, path in changed))
