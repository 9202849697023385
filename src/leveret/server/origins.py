"""Keeps other web pages from using a visitor's browser to reach the server."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Collection
from functools import lru_cache

from starlette.requests import HTTPConnection

from leveret.server.errors import Refusal


@lru_cache(256)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def check_host(connection: HTTPConnection, allowed_origins: tuple[str, ...]) -> None:
    """A page can point its own domain at 127.0.0.1, and is then of the server's origin."""
    local_address = (connection.scope.get("server") or [""])[0]
    host = connection.headers.get("host", "")
    if is_loopback(local_address) and not _is_local_name(host, allowed_origins):
        raise Refusal(
            403,
            "host not allowed",
            "With no API key, this server answers only to localhost and IP addresses. "
            "Set LEVERET_API_KEY, or add the site's origin to LEVERET_CORS_ORIGINS.",
        )


def check_origin(connection: HTTPConnection, allowed_origins: Collection[str]) -> None:
    headers = connection.headers
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if origin is None:
        reads = connection.scope.get("method") in ("GET", "HEAD")
        allowed = reads or site not in ("cross-site", "same-site")
    else:
        origin = origin.lower()
        # A page can set neither of the headers that speak for it when a proxy has changed Host.
        hosts = [headers.get(name, "").lower() for name in ("host", "x-forwarded-host")]
        ours = site == "same-origin" or (origin.partition("://")[2] or None) in hosts
        allowed = ours or origin in allowed_origins or "*" in allowed_origins
    if not allowed:
        raise Refusal(
            403,
            "origin not allowed",
            "The request came from another site. To allow it, add it to LEVERET_CORS_ORIGINS.",
        )


@lru_cache(256)
def _is_local_name(host: str, allowed_origins: tuple[str, ...]) -> bool:
    name = _without_port(host.lower()).removesuffix(".")
    listed = [_without_port(origin.partition("://")[2]) for origin in allowed_origins]
    if name in ("", "localhost", socket.gethostname().lower(), *listed):
        return True
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return name.endswith(".localhost")
    return True


def _without_port(host: str) -> str:
    return re.sub(r":[0-9]*$", "", host)
