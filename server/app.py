"""The web application: routes, pages and the pool, put together."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from starlette.exceptions import HTTPException

from ..engine.limits import Limits
from . import pages
from .lessons.gallery import Gallery
from .openapi import describe
from .pool import BusyError, Pool
from .replies import refusal
from .routes import check, derivatives, export, graph, lessons, operations, train, train_pictures
from .settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncGenerator[None]:
        app.state.pool = pool = Pool(settings.workers, settings.queue, _warm_up)
        try:
            yield
        finally:
            pool.close()

    app = FastAPI(
        title="Backsweep",
        version=version("backsweep"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _http_problem, BusyError: _busy},
    )
    app.state.settings = settings
    app.state.gallery = Gallery(settings.lessons, settings.limits)
    app.openapi = cache(partial(describe, app))
    app.add_middleware(GZipMiddleware, minimum_size=8192, compresslevel=4)
    for routes in (graph, check, derivatives, export, operations, lessons, train, train_pictures):
        app.include_router(routes.router, prefix="/api/v1")
    app.include_router(pages.router)
    app.add_api_route("/healthz", health, summary="See that the server is up")
    app.mount("/static", pages.Assets())
    return app


async def health() -> dict[str, str]:
    return {"status": "ok"}


def _warm_up() -> None:
    """Load Graphviz and fill the caches, so that a worker's first request is as quick as the rest."""
    graph.graph(graph.GraphRequest(source="tanh(x*y)", include=["view"]), Limits())


async def _busy(request: Request, error: Exception) -> Response:
    return refusal(503, "busy", "The server is busy. Try again in a moment.", ("Retry-After", "1")).response()


async def _http_problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    detail = f"{error.detail}: {request.method} {request.url.path}"
    return refusal(error.status_code, "request", detail, *(error.headers or {}).items()).response()
