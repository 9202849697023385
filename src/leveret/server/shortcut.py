"""Takes the busiest route past FastAPI's router, which costs more than the route itself."""

from __future__ import annotations

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from leveret.core.errors import LeveretError
from leveret.server import paths
from leveret.server.api.enqueue import enqueue
from leveret.server.errors import Refusal, answer_to


class EnqueueShortcut:
    """It sits behind the guard. The router keeps the same route, for the OpenAPI document."""

    def __init__(self, app: ASGIApp, api_prefix: str) -> None:
        self._app = app
        self._path = f"{api_prefix}/enqueue"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive) if scope.get("method") == "POST" else None
        if request is None or paths.route_path(request) != self._path:
            return await self._app(scope, receive, send)
        try:
            response = await enqueue(request)
        except Refusal as refusal:
            response = refusal.response()
        except LeveretError as error:
            response = answer_to(request, error)
        return await response(scope, receive, send)
