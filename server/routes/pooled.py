"""Routes whose work happens in the pool.

An endpoint here is a plain function `(request, limits) -> answer`. FastAPI reads its signature
for the OpenAPI schema; the server passes the body on unread, and a worker validates it, calls
the endpoint and serializes the answer. So no request, however large, holds up the event loop.
"""

import logging
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal, get_type_hints

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect

from ...engine import language
from ...engine.limits import Limits
from ...engine.problems import ProgramError
from ...engine.program import Program
from .. import bodies
from ..pool import Pool, WorkerLostError
from ..replies import PROBLEM_TYPE, Reply, program_problem, refusal
from ..settings import Settings
from ..wire import Numbers, floats

GivenLimits = Annotated[Limits, Depends(lambda: None)]
"""Marks an endpoint's second parameter as ours to fill, which keeps it out of the schema."""

Dtype = Literal["float64", "float32"]

_GRACE = 1.0
"""Seconds past the deadline in which a program can still say where it was."""


class ProgramRequest(BaseModel):
    """What every route that runs a program takes."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    source: str
    """A formula or a small program."""
    inputs: dict[str, Numbers] = Field(default_factory=dict[str, Any])
    """Values for the program's inputs. They override those in the text."""
    spare_inputs: dict[str, Numbers] = Field(default_factory=dict[str, Any])
    """Like `inputs`, but a name that is no input of the program is ignored. For editors."""
    output: str | None = None
    """The variable to differentiate. By default, the one `.backward()` is called on, or the last."""

    def run(self, limits: Limits | None, *, single: bool = False) -> Program:
        inputs = {name: floats(value) for name, value in self.inputs.items()}
        program = language.run(self.source, inputs, output=self.output, limits=limits, single=single)
        known = program.inputs.keys() | program.settings.keys()
        spare = {name: floats(value) for name, value in self.spare_inputs.items() if name in known}
        if spare:
            return language.run(self.source, spare | inputs, output=self.output, limits=limits, single=single)
        return program


def perform(endpoint: Callable[..., Any], model: type[BaseModel], body: bytes, limits: Limits) -> Reply:
    """One request, from bytes to bytes. This is what a worker runs."""
    request = None
    try:
        request = bodies.parse(model, body, limits.nesting)
        answer = endpoint(request, limits)
        return answer if isinstance(answer, Reply) else Reply(orjson.dumps(answer))
    except ProgramError as error:
        return program_problem(error, request.source if isinstance(request, ProgramRequest) else "")
    except MemoryError:
        return refusal(422, "limit", "The request needs more memory than a worker may use.")
    except Exception:
        logging.getLogger(__name__).exception("A request failed")
        return refusal(500, "internal", "Backsweep failed on this request. That is our fault, not yours.")


class _PooledRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        model = get_type_hints(self.endpoint)["request"]

        async def handler(request: Request) -> Response:
            return (await _dispatch(request, self.endpoint, model)).response()

        return handler


async def _dispatch(request: Request, endpoint: Callable[..., Any], model: type[BaseModel]) -> Reply:
    settings: Settings = request.app.state.settings
    pool: Pool = request.app.state.pool
    limits = settings.limits
    try:
        if request.method == "GET":
            body = bodies.from_query(model, request.query_params)
        elif (body := await _read(request, settings.body)) is None:
            return refusal(413, "limit", f"The request body is larger than {settings.body:,} bytes.")
        return await pool.run(limits.seconds + _GRACE, perform, endpoint, model, body, limits)
    except ClientDisconnect:
        return refusal(400, "request", "The request body was cut short.")
    except WorkerLostError:
        return refusal(
            422, "limit", f"The request took more than its {limits.seconds:g} seconds or its memory."
        )


async def _read(request: Request, most: int) -> bytes | None:
    """The body, unless it is too large. A chunked one does not say how large it will be."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            return None
    return bytes(body)


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI schema."""
    content = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    causes = {
        404: "There is no such thing.",
        413: "The body is too large.",
        422: "The program or the request is wrong, or past a limit.",
        503: "The server is busy; see `Retry-After`.",
    }
    return {status: {"description": causes[status], "content": content} for status in statuses}


def pooled_router() -> APIRouter:
    return APIRouter(route_class=_PooledRoute, responses=problem_responses(413, 422, 503))
