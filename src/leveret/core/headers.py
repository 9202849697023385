"""Small named values that travel with a task: its headers, and propagated context variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from leveret.core.codec import PLAIN, is_plain_key, to_json
from leveret.core.errors import InvalidType, InvalidValue

MOST_BYTES = 16 * 1024


def encode(values: object, what: str = "header") -> dict[str, Any]:
    """In JSON's types alone. An error names the key."""
    if not isinstance(values, Mapping):
        raise InvalidType(f"headers must be a dict, not {type(values).__name__}.")
    encoded = {}
    for key, value in values.items():
        if not (isinstance(key, str) and is_plain_key(name := str.__str__(key))):
            raise InvalidType(f"The name of a {what} must be text, not {key!r}.")
        encoded[name] = PLAIN.encode(value, f"The {what} {name[:80]!r}")
    if len(to_json(encoded).encode()) > MOST_BYTES:
        largest = max(encoded, key=lambda name: len(name) + len(to_json(encoded[name])))
        raise InvalidValue(
            f"The {what}s are over the limit of 16 KiB. The largest is {largest[:80]!r}."
        )
    return encoded


def decode(encoded: Mapping[str, Any] | None) -> dict[str, Any]:
    return {key: PLAIN.loads(to_json(value)) for key, value in (encoded or {}).items()}
