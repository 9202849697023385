"""A queue's fair keys, and those of its limit keys that hold tasks back."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

from leveret.admin.cache import Cached
from leveret.core.records import Hold
from leveret.core.revocation import task_target
from leveret.runtime.fleet import Fleet
from leveret.stores.protocol import Store
from leveret.stores.queries import KeyBacklog, KeyKind

_MOST_QUEUES = 16


class Limited(NamedTuple):
    kind: KeyKind
    backlog: KeyBacklog
    paused_until: float | None


class QueueKeys(NamedTuple):
    fair: list[KeyBacklog]  # the largest first, as for `limited`
    limited: list[Limited]
    paused_tasks: list[Hold]  # of tasks with no rate key, by name


class Keys:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cached = lru_cache(_MOST_QUEUES)(lambda name: Cached(partial(self._read, name)))

    def of(self, queue_name: str) -> QueueKeys | None:
        """None while a large queue is first counted."""
        return self._cached(queue_name).peek()

    def _read(self, queue_name: str) -> QueueKeys:
        keys, holds = partial(self._store.queries.keys, queue_name), Fleet(self._store).holds
        limited = [
            Limited("concurrency", each, None)
            for each in keys("concurrency")
            if each.parked or each.running >= each.capacity
        ]
        limited += [
            Limited("rate", each, holds.get(each.key))
            for each in keys("rate")
            if each.parked or each.key in holds
        ]
        here = self._store.queries.backlog() if holds else []
        names = sorted({row.task_name for row in here if row.queue_name == queue_name})
        return QueueKeys(
            sorted(keys("fair"), key=lambda each: (-each.pending, each.key)),
            sorted(limited, key=lambda each: (-each.backlog.pending, each.backlog.key)),
            [Hold(name, until) for name in names if (until := holds.get(task_target(name)))],
        )
