"""Routes whose work happens in the pool.

An endpoint here is a plain function `(request, limits) -> answer`. FastAPI reads its signature
for the OpenAPI schema; the server passes the body on unread, and a worker validates it, calls
the endpoint and serializes the answer. So no request, however large, holds up the event loop.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

import orjson
from fastapi import APIRouter, Depends
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field

from ...engine import language
from ...engine.limits import Limits
from ...engine.problems import ProgramError
from ...engine.program import Program
from .. import bodies
from ..replies import PROBLEM_TYPE, Reply, program_problem, refusal
from ..wire import Numbers, floats

GivenLimits = Annotated[Limits, Depends(lambda: None)]
"""Marks an endpoint's second parameter as ours to fill, which keeps it out of the schema."""

Dtype = Literal["float64", "float32"]


class ProgramRequest(BaseModel):
    """What every route that runs a program takes."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    source: str
    """A formula or a small program."""
    inputs: dict[str, Numbers] = Field(default_factory=dict[str, Any])
    """Values for the program's inputs. They override those in the text."""
    spare_inputs: dict[str, Numbers] = Field(default_factory=dict[str, Any])
    """Like `inputs`, but ignored where the program has no input of that name and shape. For editors."""
    output: str | None = None
    """The variable to differentiate. By default, the one `.backward()` is called on, or the last."""

    def run(
        self, limits: Limits | None, *, single: bool = False, moved: Mapping[str, Any] | None = None
    ) -> Program:
        """Run the program, with `moved` in place of some of its inputs."""
        inputs = {name: floats(value) for name, value in self.inputs.items()}
        if moved:
            inputs = {language.canonical(name): value for name, value in (*inputs.items(), *moved.items())}
        spare = {name: floats(value) for name, value in self.spare_inputs.items()}
        return language.run(
            self.source, inputs, spare=spare, output=self.output, limits=limits, single=single
        )


def perform(endpoint: Callable[..., Any], model: type[BaseModel], sent: bytes | str, limits: Limits) -> Reply:
    """One request, from a body or a query string to bytes. This is what a worker runs."""
    request = None
    try:
        body = bodies.from_query(model, sent) if isinstance(sent, str) else sent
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


class Work(NamedTuple):
    """The first two arguments of `perform`."""

    endpoint: Callable[..., Any]
    model: type[BaseModel]


class _PooledRoute(APIRoute):
    """FastAPI only documents such a route: its requests are taken before they reach the router."""


def works_of(routers: Iterable[APIRouter], prefix: str) -> dict[tuple[str, str], Work]:
    """The pooled routes, by method and path."""
    return {
        (method, prefix + route.path): Work(route.endpoint, get_type_hints(route.endpoint)["request"])
        for router in routers
        for route in router.routes
        if isinstance(route, _PooledRoute)
        for method in route.methods or ()
    }


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI schema."""
    content = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    causes = {
        404: "There is no such thing.",
        413: "The request is too large.",
        414: "The address is too long.",
        422: "The program or the request is wrong, or past a limit.",
        503: "The server is busy; see `Retry-After`.",
    }
    return {status: {"description": causes[status], "content": content} for status in statuses}


def pooled_router() -> APIRouter:
    return APIRouter(route_class=_PooledRoute, responses=problem_responses(413, 414, 422, 503))
