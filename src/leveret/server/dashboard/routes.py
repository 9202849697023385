"""Whole pages, and the files that they load."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from starlette.responses import FileResponse, RedirectResponse

from leveret.server import paths
from leveret.server.context import Context
from leveret.server.dashboard import rendering
from leveret.server.dashboard.pages import view_of
from leveret.server.errors import Refusal

router = APIRouter()


def _static_files() -> dict[str, Path]:
    htmx = find_spec("js_lib_htmx")
    assert htmx and htmx.submodule_search_locations  # noqa: S101
    script = Path(next(iter(htmx.submodule_search_locations)), "static/htmx/htmx.min.js")
    return {file.name: file for file in [script, *Path(__file__).with_name("static").iterdir()]}


_FILES = _static_files()


@router.get("/")
async def home(request: Request) -> Response:
    return RedirectResponse(quote(paths.root_path(request) + paths.DASHBOARD))


@router.get(paths.STATIC + "{name}")
async def static(name: str) -> Response:
    if name not in _FILES:
        raise Refusal(404, "no such file")
    return FileResponse(_FILES[name], headers={"Cache-Control": "max-age=3600"})


@router.get(paths.DASHBOARD)
@router.get(paths.DASHBOARD + "/{rest:path}")
def show(request: Request) -> Response:
    context = Context.of(request)
    view = view_of(context.admin, request.path_params.get("rest", ""), request.query_params)
    return rendering.page(
        request, "page", view.status, view=view, store=context.description, **view.values
    )
