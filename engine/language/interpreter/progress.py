"""Telling an endless loop from a long one, well before it has used up the budget."""

import math
from collections.abc import Callable
from functools import cached_property

from ...groups import Span
from ...problems import ProgramError
from ..runtime.data import SCALARS, number_of
from ..syntax import tree
from .context import Context
from .endless import Flaw

_HINT = "Check that every loop ends, or use fewer passes or smaller arrays."


class Progress:
    """Past `Limits.loop_work`, a loop goes on only if its `gap` is closing fast enough for the budget.

    One with a certain `flaw` is refused after a quarter of that.
    """

    def __init__(
        self,
        context: Context,
        span: Span,
        gap: Callable[[], float],
        flaw: Callable[[], Flaw | None] = lambda: None,
    ) -> None:
        self._context, self._span, self._gap, self._find_flaw = context, span, gap, flaw
        self._first_gap, self._first_left = gap(), context.budget.left
        start, work = self._effort(), context.budget.limits.loop_work
        self._suspect, self._allowed = start + work // 4, start + work

    @cached_property
    def _flaw(self) -> Flaw | None:
        return self._find_flaw()

    def _effort(self) -> int:
        """In steps. A node takes as long as two more, and a step as long as 25 edges."""
        recorder = self._context.recorder
        return 2 * len(recorder.made) + recorder.edges // 25 - self._context.budget.left

    def check(self, passes: int) -> None:
        if (effort := self._effort()) <= self._suspect:
            return
        if (self._flaw and self._flaw.is_certain) or (effort > self._allowed and not self._is_closing()):
            work, made = self._context.budget.limits.work, f"{passes:,} pass{'es' * (passes > 1)}"
            message = f"After {made}, this loop shows no sign of ending within {work:,} steps."
            raise ProgramError("limit", message, self._span, self._flaw.hint if self._flaw else _HINT)

    def _is_closing(self) -> bool:
        left, gap = self._context.budget.left, self._gap()
        return 0 <= gap * (self._first_left - left) / (self._first_gap - gap or math.nan) <= left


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
