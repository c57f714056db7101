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
from starlette.requests import ClientDisconnect

from . import pages
from .lessons.gallery import Gallery
from .openapi import published
from .pool import AbandonedError, BusyError, DeadlineError, Pool
from .prefix import UnderPrefix
from .replies import Reply, refusal
from .routes import check, derivatives, export, graph, lessons, operations, train, train_pictures
from .security import SecurityHeaders
from .settings import Settings
from .worker import Recipe, WorkerLostError


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncGenerator[None]:
        recipe = Recipe(f"{__package__}.warm", settings.memory * 1_000_000, settings.start_method)
        pool = Pool(recipe, quick=settings.workers, slow=settings.slow_workers, queue=settings.queue)
        async with pool as app.state.pool:
            yield

    refusals = _refusals(settings)

    async def refuse(request: Request, error: Exception) -> Response:
        return refusals[type(error)].response()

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
        exception_handlers={HTTPException: _http_problem, **dict.fromkeys(refusals, refuse)},
    )
    app.state.settings = settings
    app.state.gallery = Gallery(settings.lessons, settings.limits)
    app.openapi = cache(partial(published, app))
    for routes in (graph, check, derivatives, export, operations, lessons, train, train_pictures):
        app.include_router(routes.router, prefix="/api/v1")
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
    return [*layers, Middleware(GZipMiddleware, 2_000, compresslevel=3, thread_minimum_size=64_000)]


def _refusals(settings: Settings) -> dict[type[Exception], Reply]:
    seconds, memory = settings.limits.seconds, settings.memory
    unheard = refusal(400, "request", "The client left before the answer.")
    return {
        BusyError: refusal(503, "busy", "The server is busy. Try again in a moment.", ("Retry-After", "1")),
        DeadlineError: refusal(
            422, "limit", f"The request takes more than {seconds:g} seconds, which is the limit."
        ),
        WorkerLostError: refusal(
            422,
            "limit",
            f"The request's worker was stopped, most likely at the limit of {memory:,} MB of memory.",
        ),
        AbandonedError: unheard,
        ClientDisconnect: unheard,
    }


async def _http_problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    path: str = request.scope["path"].removeprefix(request.scope["root_path"])
    headers = dict(error.headers or {})
    if "Allow" in headers and (methods := request.app.openapi()["paths"].get(path)):
        headers["Allow"] = ", ".join(methods).upper()  # The router names only the path's first route.
    detail = f"{error.detail}: {request.method} {path[:200]}"
    return refusal(error.status_code, "request", detail, *headers.items()).response()
