"""An executor's side of its checkpoints: it sends each up, and holds its step until the answer."""

from __future__ import annotations

import itertools
import queue
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from leveret.core.errors import StepError
from leveret.core.records import Claim
from leveret.core.steps import Checkpoint
from leveret.runtime.context import heed_stop
from leveret.worker import wire

Answer = bool | str
_LOOK_UP_EVERY = 0.05


class Commits:
    def __init__(self, send: Callable[[tuple[Any, ...]], None]) -> None:
        self._send = send
        self._numbers = itertools.count()
        self._futures: dict[int, Any] = {}
        self._blocked: dict[int, queue.SimpleQueue[Answer]] = {}

    def commit(self, claim: Claim, checkpoint: Checkpoint, is_first: bool) -> bool:
        answers = self._blocked[number := next(self._numbers)] = queue.SimpleQueue()
        self._send((wire.CHECKPOINT, claim.key, (number, claim.token, is_first, checkpoint[:])))
        while True:
            with suppress(queue.Empty):
                return _accepted(answers.get(timeout=_LOOK_UP_EVERY), checkpoint)
            heed_stop()

    async def acommit(self, claim: Claim, checkpoint: Checkpoint, is_first: bool) -> bool:
        future = sys.modules["asyncio"].get_running_loop().create_future()
        self._futures[number := next(self._numbers)] = future
        self._send((wire.CHECKPOINT, claim.key, (number, claim.token, is_first, checkpoint[:])))
        return _accepted(await future, checkpoint)

    def answered(self, answers: Sequence[tuple[int, Answer]]) -> None:
        by_loop = defaultdict(list)  # Waking a loop is costly, so each is woken once.
        for number, answer in answers:
            if future := self._futures.pop(number, None):
                by_loop[future.get_loop()].append((future, answer))
            else:
                self._blocked.pop(number).put(answer)
        for loop, some in by_loop.items():
            with suppress(RuntimeError):  # It was a task's own loop, and has closed.
                loop.call_soon_threadsafe(_deliver, some)


def _deliver(answers: Sequence[tuple[Any, Answer]]) -> None:
    for future, answer in answers:
        if not future.done():
            future.set_result(answer)


def _accepted(answer: Answer, checkpoint: Checkpoint) -> bool:
    if isinstance(answer, str):
        raise StepError(f"The step {checkpoint.name!r} could not be stored: {answer}")
    return answer
