"""A join stands between two large groups, so that their links grow as the sum, not the product.

It is a task of Leveret's own. Its result gathers its parents' values, still as they were stored.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from leveret.core import outcomes
from leveret.core.codec import to_json
from leveret.core.graph import Input
from leveret.core.outcomes import Outcome
from leveret.core.records import Claim

JOIN = "leveret.join"
_FEW_LINKS = 1000
_LARGEST = 15_000_000  # bytes, which a MongoDB document can hold


def is_worth_a_join(parents: int, children: int) -> bool:
    return parents * children > max(_FEW_LINKS, 4 * (parents + children))


def gather(claim: Claim, inputs: Sequence[Input]) -> Outcome:
    result = to_json([[each.parent_name, each.value] for each in inputs])
    if len(result.encode()) <= _LARGEST:
        return outcomes.completed(claim.key, result, 0.0)
    error = (
        "The results of a group that another group takes are over the limit of 15 MB in all. "
        "Store the data elsewhere, and return a reference to it."
    )
    return outcomes.failed(claim.key, claim.attempts, error, error, 0.0)


def scatter(joined: Input) -> list[Input]:
    gathered = json.loads(joined.value or "[]")
    return [joined._replace(parent_name=name, value=value) for name, value in gathered]
