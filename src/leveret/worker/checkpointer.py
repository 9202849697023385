"""Writes the checkpoints of all the worker's tasks: each write takes what came during the last."""

from __future__ import annotations

import queue
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from leveret.core import transitions
from leveret.core.errors import SchemaError, StoreError, StoreUnavailable
from leveret.core.steps import Checkpoint
from leveret.stores.protocol import Store
from leveret.worker import wire
from leveret.worker.outages import RETRY_IN, Outages
from leveret.worker.threads import start_vital

_ACTIVITY = "store checkpoints"
_MOST_CHARACTERS = 4_000_000  # in one write


class Request(NamedTuple):
    number: int
    token: int
    is_first: bool  # of its run
    checkpoint: Checkpoint
    reply: Callable[[tuple[Any, ...]], None]


class Checkpointer:
    """Each step waits for its answer, so no more wait here than steps are running."""

    def __init__(self, store: Store, outages: Outages) -> None:
        self._store = store
        self._outages = outages
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        start_vital(self._run, "checkpointer")

    def add(self, fields: Sequence[Any], reply: Callable[[tuple[Any, ...]], None]) -> None:
        number, token, is_first, checkpoint = fields
        self._requests.put(Request(number, token, is_first, Checkpoint._make(checkpoint), reply))

    def _run(self) -> None:
        while True:
            batch, size = [self._requests.get()], 0
            while not self._requests.empty() and size < _MOST_CHARACTERS:
                size += len(batch[-1].checkpoint.value or "")
                batch.append(self._requests.get())
            answers = defaultdict(list)
            for request, answer in zip(batch, self._write(batch), strict=True):
                answers[request.reply].append((request.number, answer))
            for reply, some in answers.items():
                reply((wire.COMMITTED, some))

    def _write(self, batch: Sequence[Request]) -> list[bool | str]:
        """For each: whether it was accepted, or why the store can't take it."""
        fenced = [(each.token, each.checkpoint) for each in batch]
        first = {
            each.checkpoint.task_id: partial(transitions.checkpoint, token=each.token)
            for each in batch
            if each.is_first
        }
        while True:
            try:
                added = self._store.steps.write(fenced, first)
            except (StoreUnavailable, SchemaError) as error:
                self._outages.failed(_ACTIVITY, error)
                time.sleep(RETRY_IN)
            except StoreError as error:
                is_alone = len(batch) == 1
                return [str(error)] if is_alone else [self._write([each])[0] for each in batch]
            else:
                self._outages.succeeded(_ACTIVITY)
                return [each.checkpoint.key in added for each in batch]
