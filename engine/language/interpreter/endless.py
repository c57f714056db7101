"""What the text of a `while` loop shows about whether it can end."""

from typing import NamedTuple

from ..runtime.data import SCALARS
from ..syntax import tree
from ..syntax.scopes import bound_in
from .context import Context

_ARITHMETIC = frozenset(
    {
        tree.Literal,
        tree.Identifier,
        tree.Chain,
        tree.Comparison,
        tree.Logical,
        tree.Link,
        tree.Power,
        tree.Unary,
    }
)
_STRAIGHT = _ARITHMETIC | {tree.Assign, tree.Update, tree.Call, tree.Reference}


class Flaw(NamedTuple):
    hint: str
    is_certain: bool
    """If not, something in the body may yet end the whole run, as the update in a training loop does."""


def flaw_in(context: Context, loop: tree.While) -> Flaw | None:
    """There is one if the loop has no way out, and its condition cannot change."""
    tested, body = list(loop.condition.walk()), [part for each in loop.body for part in each.walk()]
    if any(map(_leaves, body)) or not _ARITHMETIC.issuperset(map(type, tested)):
        return None
    if any(isinstance(each, tree.Share) for each in context.script.parts):
        return None
    names = sorted({each.name for each in tested if isinstance(each, tree.Identifier)})
    assigned = set(bound_in(loop.body))
    for name in names:
        scope, subscript = context.holder(name), name.rpartition("_")[2]
        if {name, subscript} & assigned or not scope or type(scope.variables[name]) not in SCALARS:
            return None
    listed = ", ".join([*names[:-2], " or ".join(names[-2:])])
    why = f"nothing in it changes {listed}" if names else "its condition always holds"
    callees = (each.callee for each in body if isinstance(each, tree.Call))
    is_straight = _STRAIGHT.issuperset(map(type, body)) and all(
        type(each) is tree.Reference for each in callees
    )
    return Flaw(f"It has no break, and {why}.", is_straight)


def _leaves(part: tree.Tree) -> bool:
    is_break = isinstance(part, tree.Jump) and part.keyword == "break"
    return is_break or isinstance(part, (tree.Return, tree.Raise))
