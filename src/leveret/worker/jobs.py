"""Claims as jobs for executors."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence

from leveret.core import outcomes
from leveret.core.admission import Claimed
from leveret.core.graph import Input
from leveret.core.limits import start_allowance
from leveret.core.records import Claim
from leveret.runtime.engine import Engine
from leveret.runtime.failures import options_of
from leveret.worker.announcer import Announcer
from leveret.worker.settler import Settler
from leveret.worker.wire import Job

Inputs = Mapping[str, Sequence[Input]]

# What an item of a batch weighs beyond its values. This keeps few of them claimed ahead.
_ITEM_SIZE = 2000


class Jobs:
    def __init__(self, engine: Engine, settler: Settler, announcer: Announcer) -> None:
        self._engine = engine
        self._settler = settler
        self._announcer = announcer

    def make(
        self, claimed: Claimed, inputs: Inputs, asked_at: float, start_within: float
    ) -> list[Job]:
        jobs = []
        for claim in claimed.claims:
            if claim.is_plain():
                jobs.append(tuple.__new__(Job, (claim, (), math.inf, asked_at, claim.size, ())))
                continue
            others = [each for each in claimed.batches.get(claim.id, ()) if self._is_readable(each)]
            if not self._is_readable(claim):
                self._settler.add([outcomes.released(each.key) for each in others])
                continue
            window = claim.rate_window
            start_by = asked_at + start_allowance(window, start_within) if window else math.inf
            first, *rest = items = [(each, inputs.get(each.id, ())) for each in (claim, *others)]
            size = sum(map(_size_of, items)) + _ITEM_SIZE * len(others)
            jobs.append(Job(*first, start_by, time.monotonic(), size, rest))
        return jobs

    def _is_readable(self, claim: Claim) -> bool:
        """If it is not, it fails alone."""
        if claim.extras and (definition := self._engine.find(claim.task_name)):
            try:
                options_of(definition, claim)
            except Exception as cause:
                error = f"Its stored options can't be read: {outcomes.describe(cause)[0]}"
                outcome = outcomes.after_failure(claim, error, None, 0.0, None)
                self._announcer.failed(claim, outcome)
                self._settler.add([outcome])
                return False
        return True


def _size_of(item: tuple[Claim, Sequence[Input]]) -> int:
    claim, inputs = item
    return claim.size + sum(len(each.value or each.failures or "") for each in inputs)
