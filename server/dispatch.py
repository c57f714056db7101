"""Handing requests to the pool, ahead of FastAPI's router, which has nothing to do for them."""

from collections.abc import Mapping

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from .pool import AbandonedError, BusyError, DeadlineError, Pool
from .replies import Reply, refusal
from .routes.pooled import Work, perform
from .settings import Settings
from .worker import WorkerLostError

POOL_ERRORS = (BusyError, DeadlineError, WorkerLostError, AbandonedError, ClientDisconnect)

_GRACE = 1.0
"""Seconds past the deadline in which a program can still say where it was."""


class ToWorkers:
    def __init__(self, app: ASGIApp, works: Mapping[tuple[str, str], Work], settings: Settings) -> None:
        """`works` is by method and path. Any other request goes on to `app`."""
        self._app, self._works, self._settings = app, works, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if work := scope["type"] == "http" and self._works.get((scope["method"], route_path(scope))):
            reply = await self._answer(Request(scope, receive), work)
            await reply.response()(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _answer(self, request: Request, work: Work) -> Reply:
        settings, limits = self._settings, self._settings.limits
        pool: Pool = request.app.state.pool
        try:
            if (sent := await _read(request, settings.body)) is None:
                return refusal(413, "limit", f"The request is larger than {settings.body:,} bytes.")
            seconds = limits.seconds + _GRACE
            return await pool.run(perform, *work, sent, limits, seconds=seconds, gone=request.is_disconnected)
        except POOL_ERRORS as error:
            return refusal_for(error, settings)


def refusal_for(error: Exception, settings: Settings) -> Reply:
    match error:
        case BusyError():
            return refusal(503, "busy", "The server is busy. Try again in a moment.", ("Retry-After", "1"))
        case DeadlineError():
            detail = f"The request takes more than {settings.limits.seconds:g} seconds, which is the limit."
            return refusal(422, "limit", detail)
        case WorkerLostError():
            cause = f"most likely at the limit of {settings.memory:,} MB of memory"
            return refusal(422, "limit", f"The request's worker was stopped, {cause}.")
        case _:
            return refusal(400, "request", "The client left before the answer.")


def route_path(scope: Scope) -> str:
    return scope["path"].removeprefix(scope["root_path"])


async def _read(request: Request, most: int) -> bytes | str | None:
    """The query or the body, unless it is too large. A chunked body does not say how large it will be."""
    if request.method == "GET":
        query: bytes = request.scope["query_string"]
        return query.decode(errors="replace") if len(query) <= most else None
    if int(request.headers.get("Content-Length", 0)) > most:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            return None
    return bytes(body)
