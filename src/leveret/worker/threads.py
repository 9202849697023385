"""A process that has lost one of its threads would be up and useless, so it exits."""

from __future__ import annotations

import _thread
import inspect
import logging
import os
import threading
from collections.abc import Callable

from leveret.core.errors import LeveretError

logger = logging.getLogger("leveret.worker")


def run_vital(work: Callable[[], object], name: str) -> None:
    try:
        work()
    except BaseException:
        logger.critical("The %s thread has died, so this process exits.", name, exc_info=True)
        os._exit(1)


def start_vital(work: Callable[[], object], name: str) -> threading.Thread:
    thread = threading.Thread(target=run_vital, args=[work, name], name=name, daemon=True)
    thread.start()
    return thread


def require_real_threads(app: str) -> None:
    if not inspect.isbuiltin(_thread.start_new_thread):
        raise LeveretError(
            f"Importing {app} replaced Python's threads, as gevent's and eventlet's patches do, "
            "and a worker can't run on those. Patch only in your web server's entry point. For "
            "many tasks at once, raise --concurrency."
        )
