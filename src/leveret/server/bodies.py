"""Reading a request's body, within limits."""

from __future__ import annotations

import asyncio
import json
from typing import Any, NoReturn

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from leveret.server.errors import Refusal, too_large

LARGEST_BATCH = 32 * 1024 * 1024
LARGEST_OTHER = 1024 * 1024
_SECONDS_TO_ARRIVE = 30


async def read_body(headers: Headers, receive: Receive, limit: int) -> bytes:
    if _declared_length(headers) > limit:
        raise too_large(limit)
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_TO_ARRIVE):
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                body += message.get("body", b"")
                if len(body) > limit:
                    raise too_large(limit)
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        raise Refusal(408, f"the body did not arrive within {_SECONDS_TO_ARRIVE} seconds") from None


def replay(body: bytes, receive: Receive) -> Receive:
    """A `receive` that gives the body again."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


def may_be_endless(headers: Headers) -> bool:
    """Whether to hang up after a refusal, rather than let the rest of the body be discarded."""
    return "transfer-encoding" in headers or _declared_length(headers) > LARGEST_BATCH


def parse_json(text: bytes | str, what: str = "JSON body") -> Any:
    try:
        return _decode(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except RecursionError:
        raise Refusal(400, f"invalid {what}", "It is nested too deeply.") from None
    except ValueError as error:
        raise Refusal(400, f"invalid {what}", f"{error}.") from None


def _declared_length(headers: Headers) -> int:
    length = headers.get("content-length", "")
    return int(length[:20]) if length.isdecimal() else 0


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode
