"""The short way from a question to a worker and back.

A hall sends these by the thousand, and FastAPI's routing and compression would add a third to what each costs
the event loop. So they turn off before it. The body goes to a worker unread, to be validated, answered and
compressed there, and no request, however large, holds up the rest.
"""

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from .errors import ERRORS, TooLargeError, refuse
from .replies import Reply, compressed_reply_to, reply_to
from .routes import ASKED

_GRACE = 1.0
"""Seconds past the deadline in which a program can still say where it was."""


class PooledQuestions:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if not (question := ASKED.get((scope.get("method", ""), path))):
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            response = (await _from_a_worker(question, request)).response()
        except ERRORS as error:
            response = await refuse(request, error)
        if delay := round(1000 * request.app.state.pool.delay):  # The page then asks less often.
            response.headers["Server-Timing"] = f"queue;dur={delay}"
        await response(scope, receive, send)


async def _from_a_worker(question: str, request: Request) -> Reply:
    pool, settings = request.app.state.pool, request.app.state.settings
    sent, seconds = await read_sent(request, settings.body), settings.limits.seconds + _GRACE
    job = compressed_reply_to if "gzip" in request.headers.get("Accept-Encoding", "") else reply_to
    return await pool.run(job, question, sent, settings.limits, seconds=seconds, gone=request.is_disconnected)


async def read_sent(request: Request, most: int) -> bytes | str:
    """The query or the body. A chunked body does not say how large it will be."""
    query: bytes = request.scope["query_string"]
    if (len(query) if request.method == "GET" else int(request.headers.get("Content-Length", 0))) > most:
        raise TooLargeError
    if request.method == "GET":
        return query.decode(errors="replace")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TooLargeError
    return bytes(body)
