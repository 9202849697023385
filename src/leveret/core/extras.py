"""What few tasks carry, in one JSON object that only the app and the worker read."""

from __future__ import annotations

import json
from typing import Any, TypedDict, cast

from leveret.core.codec import to_json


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
    # Carried along for tracing.
    headers: dict[str, str]


def load_extras(text: str | None) -> Extras:
    return cast("Extras", json.loads(text)) if text else {}


def add_extras(text: str | None, more: Extras) -> str | None:
    return to_json(load_extras(text) | more) if more else text
