"""A worker as the child of another program: a server, the demo or the reloader."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Self

from leveret.app.loader import load_app
from leveret.core.errors import LeveretError
from leveret.runtime.engine import Engine
from leveret.runtime.import_guard import importing
from leveret.worker import logs, system, wire
from leveret.worker.options import WorkerOptions
from leveret.worker.supervisor import Supervisor


def make_supervisor(options: WorkerOptions, *, quiet: bool = False) -> Supervisor:
    engine = Engine.of(load_app(options.app))
    logs.configure(options.log_level, engine.settings.json_log)
    if not quiet:
        importing.warn()
    engine.use_store(options.database_url or engine.url)
    return Supervisor(engine, options)


class WorkerProcess:
    """It drains when the block ends, or when this process dies."""

    def __init__(self, options: WorkerOptions, *, quiet: bool = False) -> None:
        theirs, self._pipe = os.pipe()
        self._process = system.start_python(["-m", __name__], [theirs])
        os.close(theirs)
        wire.write(self._pipe, wire.pack((asdict(options), quiet, list(map(str, sys.path)))))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._pipe)
        self._process.wait()

    def hurry(self) -> None:
        self._process.terminate()

    def poll(self) -> int | None:
        return self._process.poll()


def main() -> None:
    [pipe] = system.open_pipes(sys.argv[1:])
    [(options, quiet, sys.path[:])] = next(wire.read(pipe))
    with suppress(KeyboardInterrupt):
        try:
            supervisor = make_supervisor(WorkerOptions(**options), quiet=quiet)
            system.on_stop_signals(supervisor.request_stop)
            system.when_closed(pipe, supervisor.ensure_stop)
            sys.exit(0 if supervisor.run() else 1)
        except LeveretError as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
