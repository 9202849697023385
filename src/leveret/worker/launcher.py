"""Where executors come from: a new Python, or with `--preload` a fork that has the app already."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from leveret.worker import system
from leveret.worker.process import Child, OnMessages, Process

if TYPE_CHECKING:
    from leveret.worker.zygote import Zygote

logger = logging.getLogger("leveret.worker")


class Launcher:
    def __init__(self, app: str) -> None:
        self._app = app
        self._spare: list[Process] = []
        self._zygote: Zygote | None = None

    def start_ahead(self, count: int) -> None:
        """These import the app while the supervisor does."""
        self._spare = [Process(self._app, self._start_child) for _ in range(count)]

    def discard(self) -> None:
        """End those that were started ahead in vain."""
        while self._spare:
            self._spare.pop().discard()

    def preload(self) -> None:
        """Call it after importing the app, and before starting any thread."""
        from leveret.worker.zygote import Zygote

        self._zygote = Zygote()

    def start(
        self, setup: tuple[Any, ...], on_messages: OnMessages, on_exit: Callable[[int], None]
    ) -> Process:
        process = self._spare.pop() if self._spare else Process(self._app, self._start_child)
        process.attach(setup, on_messages, on_exit)
        return process

    def _start_child(self, pipes: Sequence[int]) -> Child:
        if self._zygote:
            try:
                return self._zygote.fork(pipes)
            except ConnectionError:
                logger.warning("The preloaded process has died. Executors now import the app.")
                self._zygote = None
        return system.start_python(["-m", "leveret.worker.executor"], pipes)
