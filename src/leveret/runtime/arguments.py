"""A claim's stored arguments, and its parents' values, as what its function is called with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from leveret.core import graph, joins, outcomes
from leveret.core.arguments import Arguments
from leveret.core.errors import InvalidType
from leveret.core.extras import Extras, load_extras
from leveret.core.graph import Input
from leveret.runtime.context import RunningTask, restore_variables
from leveret.runtime.engine import Engine

_NO_EXTRAS: Extras = {}


class Misfit(Exception):
    """The call fitted the code that enqueued it, and does not fit this process's."""


def load(task: RunningTask, inputs: Sequence[Input]) -> Arguments:
    claim, signature = task._claim, task._definition.signature
    extras = load_extras(claim.extras) if claim.extras else _NO_EXTRAS
    if "context" in extras and not task._definition.batching:
        restore_variables(task)
    args, kwargs = signature.load(claim.args, claim.kwargs)
    if "unchecked" not in extras or "fits" in extras:
        try:
            signature.check_shape(len(args), tuple(kwargs), "inputs" in extras)
        except InvalidType as error:
            raise Misfit(error) from None
    if "inputs" in extras:
        inputs = joins.scatter(inputs[0]) if extras.get("joined") else inputs
        value = _parent_value(task._engine, extras["inputs"], inputs)
        return signature.with_parent_value(args, kwargs, value)
    return signature.convert(args, kwargs) if "unchecked" in extras else (args, kwargs)


def _parent_value(engine: Engine, shape: Any, inputs: Sequence[Input]) -> Any:
    if shape == graph.ERROR:
        for each in inputs:
            return outcomes.as_task_failed(each.parent_id, each.ending, each.error, each.failures)
        return None
    values = (engine.result_codec(each.parent_name).loads(each.value or "null") for each in inputs)
    return graph.arrange(shape, values)
