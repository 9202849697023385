"""What few tasks carry, in one JSON object that only the app and the worker read."""

from __future__ import annotations

import json
from typing import Any, TypedDict, cast

from leveret.core.codec import to_json
from leveret.core.headers import decode


class Extras(TypedDict, total=False):
    # Options of this one call that the worker applies; all that were given, if it is unresolved.
    options: dict[str, Any]
    more_options: dict[str, Any]  # see `options.to_stored`
    # How the parents' values are arranged: 0 for a value, a list for a group of them, and
    # "error" for the failure that a handler gets.
    inputs: Any
    # Its parents' values come gathered in one, from a join. See `core.joins`.
    joined: bool
    # The arguments came as plain JSON, and have not been checked against the signature.
    unchecked: bool
    # The function and module that an HTTP caller named, which its client expects to read back.
    sent_as: tuple[str, str]
    # They are unchecked, but whoever enqueued them had the code, and found that they fit.
    fits: bool
    # Carried along for tracing.
    headers: dict[str, str]
    # The `headers` option, and the values of propagated variables. See `core.headers`.
    own_headers: dict[str, Any]
    context: dict[str, Any]
    # On its way to a server: the sender has run its own `pre_enqueue` hooks.
    stamped: bool


def load_extras(text: str | None) -> Extras:
    return cast("Extras", json.loads(text)) if text else {}


def add_extras(text: str | None, more: Extras) -> str | None:
    return to_json(load_extras(text) | more) if more else text


def add_trace_context(text: str | None, headers: dict[str, str]) -> str | None:
    return add_extras(text, {"headers": load_extras(text).get("headers", {}) | headers})


def headers_in(text: str | None) -> dict[str, Any]:
    return decode(load_extras(text).get("own_headers")) if text and "own_headers" in text else {}
