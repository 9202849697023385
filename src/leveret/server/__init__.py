"""The REST API, the dashboard and metrics, as an ASGI app."""

from leveret.server.application import create_app

__all__ = ["create_app"]
