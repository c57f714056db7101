"""`/export`: a sweep as a file."""

from typing import Any

import orjson
from pydantic import ConfigDict, Field
from starlette.responses import Response

from ..exports.dot import dot
from ..exports.formats import FILE_TYPES, Format
from ..exports.picture import picture
from ..exports.player import player
from ..exports.pytorch import pytorch
from ..exports.spreadsheet import spreadsheet
from ..exports.svg import svg
from ..exports.tikz import MOST_CELLS, tikz
from ..exports.wording import Notation
from ..exports.worksheet import worksheet
from ..replies import Reply
from .graph import graph_answer
from .pooled import GivenLimits, pooled_router
from .sweeping import SweepRequest, Swept

router = pooled_router()

_FILE: dict[str, Any] = {
    "description": "The file, with its name in `Content-Disposition`.",
    "content": {each.media_type: {} for each in FILE_TYPES.values()},
}


class ExportRequest(SweepRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"source": "x*y", "inputs": {"x": 2, "y": 3}, "format": "pytorch"}]}
    )

    format: Format = Field(
        description=" ".join(f"`{name}`: {each.summary}." for name, each in FILE_TYPES.items())
    )
    notation: Notation = "bar"
    """How adjoints are written: v̄, ∂f/∂v or `v.grad`."""
    step: int = Field(default=0, ge=0, le=1_000_000_000)
    """For `html`: how many of the view's steps have been taken when it opens."""
    key: bool = True
    """For `worksheet`: whether the answer key follows."""


@router.post(
    "/export", summary="Export a sweep", response_model=None, response_class=Response, responses={200: _FILE}
)
def export(request: ExportRequest, limits: GivenLimits) -> Reply:
    """The drawn formats show the view that `open`, `folded` and `follow` give, after its last step."""
    file = FILE_TYPES[request.format]
    disposition = "Content-Disposition", f'attachment; filename="{file.name}"'
    return Reply(exported(request, Swept(request, limits)).encode(), 200, file.media_type, (disposition,))


def exported(request: ExportRequest, swept: Swept) -> str:
    notation = request.notation
    match request.format:
        case "svg":
            return svg(picture(swept, swept.view(), notation), f"The graph of {swept.program.output_label}")
        case "tikz":
            return tikz(picture(swept, swept.view(), notation, most_cells=MOST_CELLS))
        case "dot":
            return dot(swept, swept.view(), notation)
        case "csv":
            return spreadsheet(swept)
        case "json":
            return orjson.dumps(graph_answer(swept, ["nodes", "steps"])).decode()
        case "html":
            return player(swept, notation, request.step)
        case "worksheet":
            return worksheet(swept, notation, key=request.key)
        case "pytorch":
            return pytorch(swept)
