"""Telling an endless loop from a long one, well before it has used up the budget."""

import math
from collections.abc import Callable

from ...groups import Span
from ...problems import ProgramError
from ..runtime.data import SCALARS, number_of
from ..syntax import tree
from ..syntax.scopes import bound_in
from .context import Context

_SELF_CONTAINED = (
    tree.Literal,
    tree.Identifier,
    tree.Chain,
    tree.Link,
    tree.Power,
    tree.Unary,
    tree.Bracketed,
)


class Progress:
    """Past `Limits.loop_work`, a loop goes on only if its `gap` is closing fast enough for the budget.

    One for which `flaw` finds a reason why it cannot end is refused after a quarter of that.
    """

    def __init__(
        self, context: Context, span: Span, gap: Callable[[], float], flaw: Callable[[], str] | None = None
    ) -> None:
        self._context, self._span, self._gap, self._flaw = context, span, gap, flaw
        self._first_gap, self._first_left = gap(), context.budget.left
        start, work = self._effort(), context.budget.limits.loop_work
        self._suspect, self._allowed = start + work // 4, start + work

    def _effort(self) -> int:
        """In steps. A node takes as long as two more, and a step as long as 25 edges."""
        recorder = self._context.recorder
        return 2 * len(recorder.made) + recorder.edges // 25 - self._context.budget.left

    def check(self, passes: int) -> None:
        if (effort := self._effort()) <= self._suspect:
            return
        if self._flaw and (why := self._flaw()):
            raise self._refusal(passes, why)
        self._flaw = None
        if effort > self._allowed:
            left, gap = self._context.budget.left, self._gap()
            if not 0 <= gap * (self._first_left - left) / (self._first_gap - gap or math.nan) <= left:
                hint = "Check that every loop ends, or use fewer passes or smaller arrays."
                raise self._refusal(passes, hint)

    def _refusal(self, passes: int, hint: str) -> ProgramError:
        work = self._context.budget.limits.work
        message = f"After {passes:,} passes, this loop shows no sign of ending within {work:,} steps."
        return ProgramError("limit", message, self._span, hint)


def flaw_in(context: Context, loop: tree.While) -> str:
    """Why it can never end, if the text shows that: it has no way out, and its condition cannot change."""
    tested, body = list(loop.condition.walk()), [part for each in loop.body for part in each.walk()]
    if any(map(_may_leave, body)) or any(isinstance(each, tree.Share) for each in context.script.parts):
        return ""
    if not all(isinstance(each, _SELF_CONTAINED) and type(each) is not tree.Entry for each in tested):
        return ""
    names = sorted({each.name for each in tested if isinstance(each, tree.Identifier)})
    assigned = set(bound_in(loop.body))
    for name in names:
        scope = context.holder(name)
        if name in assigned or not scope or type(scope.variables[name]) not in SCALARS:
            return ""
    if names:
        return f"It has no break, and nothing in it changes {' or '.join(names)}."
    return "It has no break, and its condition always holds."


def _may_leave(part: tree.Tree) -> bool:
    is_break = isinstance(part, tree.Jump) and part.keyword == "break"
    return is_break or isinstance(part, (tree.Return, tree.Raise))


def gap_in(context: Context, condition: tree.Expression) -> float:
    """How far apart the two sides of a condition such as `i < n` are."""
    match condition:
        case tree.Comparison(first=left, links=[link]):
            sides = (
                each for each in (left, link.operand) if isinstance(each, (tree.Identifier, tree.Literal))
            )
            numbers = [number_of(each) for each in map(context.evaluate, sides) if type(each) in SCALARS]
            return abs(numbers[0] - numbers[1]) if len(numbers) == 2 else math.nan
        case _:
            return math.nan
