"""The HTML pages and the files that they load."""

import mimetypes
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

PACKAGE = Path(__file__).parent.parent
BUNDLE = PACKAGE / "static" / "dist"

TEMPLATES = Environment(loader=FileSystemLoader(PACKAGE / "templates"), autoescape=True)

router = APIRouter(include_in_schema=False)


class Assets(StaticFiles):
    """The bundle. Each file's name holds a hash of its content, so it can be cached for good."""

    def __init__(self) -> None:
        # Some Windows machines map .js to text/plain, which a browser refuses to run as a module.
        mimetypes.add_type("text/javascript", ".js")
        mimetypes.add_type("text/css", ".css")
        mimetypes.add_type("font/woff2", ".woff2")
        super().__init__(directory=BUNDLE, check_dir=False)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response


@cache
def _manifest(modified: float) -> dict[str, Any]:
    del modified  # Only a key: a rebuilt bundle is picked up without a restart.
    return orjson.loads((BUNDLE / "manifest.json").read_bytes())


def entry(name: str) -> dict[str, Any]:
    """The script, the style sheet and the imports of one of the bundle's entry points."""
    return _manifest((BUNDLE / "manifest.json").stat().st_mtime)[name]


def _page(template: str, name: str) -> HTMLResponse:
    html = TEMPLATES.get_template(template).render(entry=entry(name))
    return HTMLResponse(html, headers={"Cache-Control": "no-cache"})


@router.get("/")
@router.get("/embed")
def index() -> HTMLResponse:
    return _page("index.html", "page")


@router.get("/docs")
def docs() -> HTMLResponse:
    """FastAPI's own page loads Swagger UI from a CDN; this one works offline."""
    return _page("docs.html", "docs")
