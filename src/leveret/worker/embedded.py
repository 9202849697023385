"""`with tasks.worker():`. It is a child process, so it leaves the program's signals alone."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from leveret.core.errors import InvalidType, InvalidValue
from leveret.core.options import to_integer
from leveret.core.times import to_positive_seconds, to_seconds
from leveret.runtime.engine import Engine, HasEngine
from leveret.runtime.import_guard import importing
from leveret.runtime.threads import in_thread
from leveret.worker.child import WorkerProcess
from leveret.worker.options import WorkerOptions, log_level_of, to_megabytes, to_queues

_COUNT = partial(to_integer, least=1)
_PARSERS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(["app", "database_url", "log_level"], lambda value, _: str(value)),
    **dict.fromkeys(["concurrency", "processes", "max_tasks_per_process"], _COUNT),
    **dict.fromkeys(["task_timeout", "poll_interval"], to_positive_seconds),
    **dict.fromkeys(["shutdown_timeout", "grace"], to_seconds),
    **dict.fromkeys(["preload", "burst"], lambda value, _: bool(value)),
    "queues": lambda value, _: to_queues(value),
    "max_memory": lambda value, _: to_megabytes(str(value)),
}


class EmbeddedWorker:
    def __init__(self, tasks: HasEngine, flags: Mapping[str, Any]) -> None:
        if unknown := flags.keys() - _PARSERS.keys():
            raise InvalidType(f"worker() has no {min(unknown)}. It takes: {', '.join(_PARSERS)}.")
        given = {k: _PARSERS[k](value, k) for k, value in flags.items() if value is not None}
        given["max_memory_mb"] = given.pop("max_memory", None)
        given["log_level"] = log_level_of(given.get("log_level"))
        self._tasks = tasks
        self._options = WorkerOptions(given.pop("app", ""), **given)
        self._exit = ExitStack()

    def __enter__(self) -> None:
        if worker := self._start():
            with self._exit:
                worker.wait_until_ready()
                self._exit = self._exit.pop_all()

    def __exit__(self, *exception: object) -> None:
        self._exit.close()

    async def __aenter__(self) -> None:
        if worker := self._start():
            try:
                await in_thread(worker.wait_until_ready)
            except BaseException:
                await self.__aexit__()
                raise

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(self._exit.close)

    def _start(self) -> WorkerProcess | None:
        engine, options = Engine.of(self._tasks), self._options
        if importing.gateway or engine.stand_in:  # This is that worker's own import, or a test.
            return None
        options = replace(
            options,
            app=options.app or engine.app or _app_of(self._tasks),
            database_url=options.database_url or engine.url,
        )
        return self._exit.enter_context(WorkerProcess(options))


def _app_of(tasks: HasEngine) -> str:
    module = sys.modules.get(Engine.of(tasks).module)
    names = [name for name, each in getattr(module, "__dict__", {}).items() if each is tasks]
    spec = getattr(module, "__spec__", None)
    location = spec.name if spec else getattr(module, "__file__", None)
    if not (names and location):
        raise InvalidValue(
            "A worker imports its app, and this TaskQueue is not a variable of the module that "
            'made it. Say where to find it: tasks.worker(app="module:attribute").'
        )
    return f"{location}:{names[0]}"
