"""A worker as the child of another program: `tasks.worker()`, a server or the reloader."""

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
from leveret.worker.launcher import Launcher
from leveret.worker.options import WorkerOptions
from leveret.worker.supervisor import Supervisor
from leveret.worker.threads import require_real_threads


def make_supervisor(options: WorkerOptions, *, quiet: bool = False) -> Supervisor:
    launcher = Launcher(options.app)
    try:
        engine = _load(options, launcher)
        importing.conclude()
        if not quiet:
            importing.warn()
        if options.preload:
            launcher.preload()
        return Supervisor(engine, options, launcher)
    except BaseException:
        launcher.discard()
        raise


def _load(options: WorkerOptions, launcher: Launcher) -> Engine:
    if not options.preload:
        launcher.start_ahead(len(options.slots))
    elif not hasattr(os, "fork"):
        raise LeveretError("--preload needs fork(), which this platform lacks. Leave it out.")
    try:
        engine = Engine.of(load_app(options.app))
    finally:  # Such a patch may also break the import.
        require_real_threads(options.app)
    logs.configure(options.log_level, engine.settings.json_log)
    engine.use_store(options.database_url or engine.url)
    return engine


class WorkerProcess:
    """It drains when the block ends, or when this process dies."""

    def __init__(self, options: WorkerOptions, *, quiet: bool = False) -> None:
        theirs, self._pipe = system.keep_private(os.pipe())
        self._news, their_news = system.keep_private(os.pipe())
        self._process = system.start_python(["-m", __name__], [theirs, their_news])
        system.close(theirs, their_news)
        wire.write(self._pipe, wire.pack((asdict(options), quiet, list(map(str, sys.path)))))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        system.close(self._pipe)
        self._process.wait()
        system.close(self._news)

    def wait_until_ready(self) -> None:
        if problem := next(wire.messages(self._news), "It exited. Its output says why."):
            raise LeveretError(f"The worker did not start. {problem}")

    def hurry(self) -> None:
        self._process.terminate()

    def poll(self) -> int | None:
        return self._process.poll()


def main() -> None:
    pipe, news = system.open_pipes(sys.argv[1:])
    options, quiet, sys.path[:] = next(wire.messages(pipe))

    def tell(problem: str = "") -> None:
        with suppress(OSError):
            wire.write(news, wire.pack(problem))

    with suppress(KeyboardInterrupt):
        try:
            supervisor = make_supervisor(WorkerOptions(**options), quiet=quiet)
            system.on_stop_signals(supervisor.request_stop)
            system.when_closed(pipe, supervisor.ensure_stop)
            sys.exit(0 if supervisor.run(on_ready=tell) else 1)
        except LeveretError as error:
            tell(str(error))
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
