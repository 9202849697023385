"""The templates, their filters, and the headers of every page."""

from __future__ import annotations

import json
import time
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from leveret.admin import views
from leveret.core.text import clip, storable
from leveret.core.times import to_datetime
from leveret.server import paths
from leveret.server.context import Context
from leveret.server.monitoring import VERSION

_LONGEST_VALUE = 20_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'self'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


def _relative(moment: float) -> str:
    ahead = moment - time.time()
    if abs(ahead) < 1:
        return "now"
    return f"in {views.span(ahead)}" if ahead > 0 else f"{views.span(-ahead)} ago"


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.1f} s" if seconds < 60 else views.span(seconds)


def _pretty(stored: str) -> str:
    if len(stored) > _LONGEST_VALUE:
        return clip(stored, _LONGEST_VALUE)
    return json.dumps(
        views.plain(stored), indent=2 if len(stored) > 70 else None, ensure_ascii=False
    )


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "relative": _relative,
    "duration": _duration,
    "pretty": _pretty,
    "plain": views.plain,
    "span": views.span,
    "number": "{:,}".format,
    "utc": lambda moment, form="%Y-%m-%d %H:%M:%S UTC": format(to_datetime(moment), form),
}


def fragment(connection: HTTPConnection, template: str, **values: Any) -> str:
    base = paths.root_path(connection) + paths.DASHBOARD

    def url(path: str = "", /, **query: Any) -> str:
        given = urlencode({key: value for key, value in query.items() if value})
        return f"{base}{path}?{given}" if given else base + path

    return storable(_templates.get_template(f"{template}.html").render(url=url, **values))


def page(
    connection: HTTPConnection, template: str, status: int = 200, **values: Any
) -> HTMLResponse:
    context = Context.of(connection)
    shared = {
        "version": VERSION,
        "socket": paths.root_path(connection) + paths.SOCKET,
        "csrf_token": context.sessions.csrf_token(connection),
        "has_key": bool(context.settings.api_key),
    }
    return HTMLResponse(fragment(connection, template, **shared, **values), status, _HEADERS)
