"""Signals about tasks that came up and ended unrun."""

from __future__ import annotations

from collections.abc import Sequence

from leveret.core.admission import Dropped
from leveret.core.records import CANCELLED, EXPIRED
from leveret.runtime.context import snapshot
from leveret.runtime.engine import Engine
from leveret.runtime.hooks import RunAsync, finish
from leveret.signals import SIGNAL_EXPIRED, SIGNAL_REVOKED

_SIGNALS = {EXPIRED: SIGNAL_EXPIRED, CANCELLED: SIGNAL_REVOKED}


def announce_dropped(engine: Engine, tasks: Sequence[Dropped], run_async: RunAsync) -> None:
    hooks = engine.hooks
    heard = {
        id: _SIGNALS[status] for id, status in tasks if _SIGNALS.get(status) in hooks.receivers
    }
    for record in sorted(engine.store.fetch(list(heard)), key=lambda r: r.id) if heard else ():
        if seen := snapshot(engine, record):
            finish(hooks.emit(run_async, heard[record.id], seen))
