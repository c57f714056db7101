"""The web application: routes, pages and the pool, put together."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware

from . import pages
from .dispatch import POOL_ERRORS, ToWorkers, refusal_for, route_path
from .lessons.gallery import Gallery
from .openapi import published
from .pool import Pool
from .prefix import UnderPrefix
from .replies import refusal
from .routes import check, derivatives, export, graph, lessons, operations, train, train_pictures
from .routes.pooled import works_of
from .security import SecurityHeaders
from .settings import Settings
from .worker import Recipe

_API = "/api/v1"
_ROUTERS = [
    each.router for each in (graph, check, derivatives, export, operations, lessons, train, train_pictures)
]


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncGenerator[None]:
        recipe = Recipe(f"{__package__}.warm", settings.memory * 1_000_000, settings.start_method)
        pool = Pool(recipe, quick=settings.workers, slow=settings.slow_workers, queue=settings.queue)
        async with pool as app.state.pool:
            yield

    async def refuse(request: Request, error: Exception) -> Response:
        return refusal_for(error, settings).response()

    app = FastAPI(
        title="Backsweep",
        version=version("backsweep"),
        lifespan=lifespan,
        middleware=_middleware(settings),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # These redirects are absolute, and so wrong behind a proxy.
        root_path_in_servers=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _http_problem, **dict.fromkeys(POOL_ERRORS, refuse)},
    )
    app.state.settings = settings
    app.state.gallery = Gallery(settings.lessons, settings.limits)
    app.openapi = cache(partial(published, app))
    for router in _ROUTERS:
        app.include_router(router, prefix=_API)
    app.include_router(pages.router)
    app.add_api_route("/healthz", health, summary="See that the server is up")
    return app


async def health() -> dict[str, str]:
    return {"status": "ok"}


def _middleware(settings: Settings) -> list[Middleware]:
    """Outermost first."""
    layers = [Middleware(SecurityHeaders)]
    if settings.prefix:
        layers.append(Middleware(UnderPrefix, settings.prefix))
    if settings.origins:
        cors = Middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST"],
            expose_headers=["Retry-After", "Content-Disposition"],
        )
        layers.append(cors)
    # A large answer is compressed in a thread, so that the event loop goes on.
    layers.append(Middleware(GZipMiddleware, 2_000, compresslevel=3, thread_minimum_size=64_000))
    return [*layers, Middleware(ToWorkers, works_of(_ROUTERS, _API), settings)]


async def _http_problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    path = route_path(request.scope)
    headers = dict(error.headers or {})
    if "Allow" in headers and (methods := request.app.openapi()["paths"].get(path)):
        headers["Allow"] = ", ".join(methods).upper()  # The router names only the path's first route.
    detail = f"{error.detail}: {request.method} {path[:200]}"
    return refusal(error.status_code, "request", detail, *headers.items()).response()
