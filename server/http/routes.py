"""A route for each row of the table of answers. FastAPI describes them, and `pooled.py` answers them."""

import inspect
from functools import update_wrapper
from typing import Any

from fastapi import APIRouter, Response

from ..answers.operations import operations
from ..answers.table import QUESTIONS
from ..exports.formats import FILE_TYPES
from .errors import problem_responses

API = "/api/v1"
ASKED: dict[tuple[str, str], str] = {}
"""The name of each question, by the method and the path that ask it."""

_FILE = {
    "description": "The file, with its name in `Content-Disposition`.",
    "content": {each.media_type: {} for each in FILE_TYPES.values()},
}


def _add(path: str, method: str, summary: str, **schema: Any) -> None:
    # FastAPI reads the endpoint for the schema alone, in which only the first parameter belongs.
    answer = QUESTIONS[path].answer
    endpoint: Any = update_wrapper(lambda: None, answer)
    signature = inspect.signature(answer)
    endpoint.__signature__ = signature.replace(parameters=[signature.parameters["request"]])
    responses = problem_responses(413, 414, 422, 503)
    if path == "export":
        schema |= {"response_model": None, "response_class": Response}
        responses[200] = _FILE
    router.add_api_route(
        f"{API}/{path}", endpoint, methods=[method], summary=summary, responses=responses, **schema
    )
    ASKED[method, f"{API}/{path}"] = path


router = APIRouter()
for _path, _question in QUESTIONS.items():
    _add(_path, "POST", _question.summary)
_add("graph", "GET", "Differentiate a program, from a query string", operation_id="graph_by_query")
router.add_api_route(f"{API}/operations", operations, summary="List the operations and functions")
