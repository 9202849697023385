"""The dashboard. Each page is rendered here, and rendered again over `/ws` while it is open."""

from fastapi import APIRouter

from leveret.server.dashboard import actions, live, login, routes

router = APIRouter()
for part in (login, actions, live, routes):
    router.include_router(part.router)
