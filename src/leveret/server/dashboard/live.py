"""`/ws`: sends a page's content again whenever it has changed."""

from __future__ import annotations

import asyncio
import json
import time
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from starlette.concurrency import run_in_threadpool

from leveret.server import paths
from leveret.server.context import Context
from leveret.server.dashboard import rendering
from leveret.server.dashboard.pages import view_of

router = APIRouter()

_EVERY = 1.0
_REST_FACTOR = 30  # a costly page is renewed less often


@router.websocket(paths.SOCKET)
async def follow(socket: WebSocket) -> None:
    """The browser names its page in `?page=`, and in a message to change or refresh it."""
    context = Context.of(socket)
    page, shown = socket.query_params.get("page", paths.DASHBOARD), None
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while context.sessions.admits(socket):
            began = time.monotonic()
            html = await run_in_threadpool(_render, socket, page)
            if (page, html) != shown:
                shown = (page, html)
                await socket.send_text(json.dumps({"page": page, "html": html}))
            rest = min(max(_EVERY, _REST_FACTOR * (time.monotonic() - began)), 5 * _EVERY)
            with suppress(TimeoutError, ValueError, LookupError, TypeError, RecursionError):
                page = str((await asyncio.wait_for(socket.receive_json(), rest))["page"])
        await socket.close(1008)


def _render(socket: WebSocket, page: str) -> str:
    path, _, query = page.partition("?")
    path = unquote(path).removeprefix(paths.root_path(socket) + paths.DASHBOARD)
    view = view_of(Context.of(socket).admin, path, dict(parse_qsl(query)))
    return rendering.fragment(socket, view.template, **view.values)
