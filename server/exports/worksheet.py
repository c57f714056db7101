"""A page to print and fill in, and its answer key."""

import math
from typing import NamedTuple

from ...engine.problems import ProgramError
from ..drawing.figures import figure
from ..drawing.schema import Box, View, is_literal
from ..sweeping.swept import Swept
from .assets import TEMPLATES
from .picture import picture
from .svg import svg
from .totals import GIVEN_DIGITS, Cells, TableLine, entries, final_adjoints
from .wording import Notation, adjoint_word, printable

MOST_NODES = 80
_MOST_CELLS = 400
_LONGEST_ROW = 10
_TALLEST = 1_400
"""A taller graph would shrink to a sliver, so its table stands alone."""


class _Grids(NamedTuple):
    """An array's cells, row by row, with room to write in each."""

    line: TableLine
    is_given: bool
    values: list[list[str]]
    adjoints: list[list[str]]


def worksheet(swept: Swept, notation: Notation, *, key: bool) -> str:
    if swept.request.bug:
        hint = "Export it without the bug."
        raise ProgramError("unsupported", "A faulty sweep would give a wrong answer key.", hint=hint)
    swept, view = _laid_out(swept)
    seeds = [
        (printable(view["boxes"][step["box"]]["name"]["text"]), figure(after, GIVEN_DIGITS))
        for step in view["steps"]
        if step["kind"] == "seed"
        for after in step.get("after", ())
    ]

    lines = list(
        zip(
            entries(swept, view, GIVEN_DIGITS),
            [box for box in view["boxes"] if not is_literal(box)],
            strict=True,
        )
    )
    adjoints = {box["id"]: numbers for box, numbers in zip(view["boxes"], final_adjoints(view), strict=True)}

    def drawn(title: str, *, blank: bool = False) -> str:
        return svg(picture(swept, view, notation, blank=blank), title) if view["height"] <= _TALLEST else ""

    return TEMPLATES.get_template("worksheet.html").render(
        source="\n".join(printable(line.expandtabs(4)) for line in swept.request.source.strip().splitlines()),
        output=swept.program.output_label,
        reverse=view["mode"] == "reverse",
        word=adjoint_word(swept, notation),
        seeds=seeds,
        sentence=swept.program.reading.pass_ and printable(swept.program.sentence),
        adds_up=bool(swept.program.so_far),
        digits=swept.request.digits,
        entries=[line for line, box in lines if not box["shape"]],
        arrays=[
            _grids(line, box, adjoints[box["id"]], swept.request.digits)
            for line, box in lines
            if box["shape"]
        ],
        key=key,
        blank=drawn("The graph, with its inputs filled in", blank=True),
        filled=drawn("The graph, filled in") if key else "",
    )


def _laid_out(swept: Swept) -> tuple[Swept, View]:
    """The drawing that was asked for. In boxes, a small graph gives every node a box of its own."""
    request = swept.request
    changes: dict[str, object] = {"follow": [], "memory": None, "flow": "right"}
    if request.drawing == "boxes" and len(swept.program.graph.nodes) <= MOST_NODES:
        changes |= {"open": ["*"], "folded": []}
    swept = Swept(request.model_copy(update=changes), swept.limits, swept.program)
    view = swept.view()
    shapes = [box["shape"] for box in view["boxes"] if not is_literal(box)]
    if len(shapes) > MOST_NODES:
        message = f"A worksheet has room for {MOST_NODES} boxes, and this drawing has {len(shapes):,}."
        raise ProgramError("limit", message, hint="Fold some groups, or draw it by name.")
    if (cells := sum(map(math.prod, shapes))) > _MOST_CELLS:
        message = f"A worksheet has room for {_MOST_CELLS} values, and this drawing has {cells:,}."
        raise ProgramError("limit", message, hint="Use smaller arrays, or draw it by name.")
    return swept, view


def _grids(line: TableLine, box: Box, adjoints: Cells, digits: int) -> _Grids:
    is_given = box["kind"] in ("input", "constant")
    # A vector lies down, to save paper.
    columns = (box["shape"][-1] if len(box["shape"]) > 1 else min(len(box["cells"]), _LONGEST_ROW)) or 1

    def rows(numbers: Cells, digits: int) -> list[list[str]]:
        texts = ["–" if each is None else figure(each, digits) for each in numbers]
        return [texts[at : at + columns] for at in range(0, len(texts), columns)]

    # What is worked from has two digits to spare, so that rounding it does not change the answers.
    return _Grids(
        line,
        is_given,
        rows(box["values"], digits + 2 * is_given),
        rows(adjoints, digits) if line.adjoint else [],
    )
