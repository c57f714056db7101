"""Warnings for what runs, but is seldom what was meant."""

from ...problems import Fix
from ..runtime.data import Datum, outline
from ..syntax import tree
from ..syntax.script import called_name
from .context import Context


def doubt_broadcast(
    context: Context, link: tree.Link, operands: tuple[Datum, Datum], left: tree.Tree
) -> None:
    """A vector against a column, unless the column was made on the spot for just that."""
    shapes = [outline(each) or () for each in operands]
    for column, vector, written in ((0, 1, left), (1, 0, link.operand)):
        size = max(shapes[vector]) if len(shapes[vector]) == 1 else 0
        if size > 1 and shapes[column] == (size, 1) and not _is_reshaped(written):
            message = (
                f"Shapes {shapes[0]} and {shapes[1]} broadcast to ({size}, {size}), so every cell "
                "of one meets every cell of the other. To pair them, reshape one."
            )
            context.recorder.warn("broadcast", message, link.span)


def _is_reshaped(part: tree.Tree) -> bool:
    if isinstance(part, tree.Index):
        return any(isinstance(each, tree.Literal) and each.value is None for each in part.index.walk())
    return isinstance(part, tree.Call) and called_name(part) in (
        "reshape",
        "view",
        "unsqueeze",
        "expand_dims",
    )


def doubt_spelling(context: Context, name: str) -> None:
    """A name without a value, beside an assigned one that differs only in case or underscores."""
    script = context.script
    span, plain = script.appearances.get(name), _plain(name)
    for other, assignment in (
        script.first_assignments.items() if span and name not in context.inputs.given else ()
    ):
        if other != name and _plain(other) == plain and span and assignment.span[1] <= span[0]:
            message = f"{name} is not {other}, so it is a new input. Did you mean {other}?"
            context.recorder.warn("lookalike", message, span, fix=Fix(span, other, f"Write {other} instead"))


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
