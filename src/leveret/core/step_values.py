"""How the value of a step's function is stored."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from leveret.core import classes
from leveret.core.arguments import TaskSignature
from leveret.core.codec import PLAIN, Codec
from leveret.core.signatures import annotations_of

_result_codecs: dict[object, tuple[object, Codec]] = {}  # by code, with the annotation


def result_codec_of(function: Callable[..., Any]) -> Codec:
    """Quick for a closure or a lambda that is made anew each time."""
    inner: Any = function
    while isinstance(inner, partial) or hasattr(inner, "__wrapped__"):
        inner = inner.func if isinstance(inner, partial) else inner.__wrapped__
    if isinstance(inner, type):
        return Codec(classes.mentioned_in(inner)) if classes.is_storable(inner) else PLAIN
    inner = inner if inspect.isroutine(inner) else inner.__call__
    if (annotation := annotations_of(inner).get("return")) is None:
        return PLAIN
    known = _result_codecs.get(key := getattr(inner, "__code__", inner))
    if known is None or known[0] != annotation:
        known = _result_codecs[key] = annotation, TaskSignature(inner, "").result_codec
    return known[1]
