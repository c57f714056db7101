"""Telling an endless loop from a long one, well before it has used up the budget."""

import math
from collections.abc import Callable
from functools import cached_property

from ...groups import Span
from ...problems import ProgramError
from ..runtime.budget import SHRINK
from ..runtime.data import SCALARS, number_of
from ..syntax import tree
from .context import Context
from .endless import Flaw


class Progress:
    """Past `Limits.loop_work`, a loop goes on only if its `gap` is closing fast enough for every limit.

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
        self._first_gap, self._first_costs = gap(), self._costs()
        start, work = self._effort(), context.budget.limits.loop_work
        self._suspect, self._allowed = start + work // 4, start + work

    @cached_property
    def _flaw(self) -> Flaw | None:
        return self._find_flaw()

    def _costs(self) -> tuple[int, int, int]:
        """The steps, single nodes and cells so far."""
        budget, recorder = self._context.budget, self._context.recorder
        return budget.limits.work - budget.left, recorder.scalars, recorder.stored

    def _effort(self) -> int:
        """In steps. A single node takes as long as two more, and an array operation as twenty."""
        recorder = self._context.recorder
        return 2 * recorder.scalars + 20 * recorder.batches - self._context.budget.left

    def check(self, passes: int) -> None:
        if (effort := self._effort()) <= self._suspect:
            return
        if (self._flaw and self._flaw.is_certain) or effort > self._allowed:
            if not (limit := self._limit_in_the_way()):
                return
            made = f"{passes:,} pass{'es' * (passes > 1)}"
            message = f"After {made}, this loop shows no sign of ending within the limit of {limit}."
            raise ProgramError("limit", message, self._span, self._flaw.hint if self._flaw else SHRINK)

    def _limit_in_the_way(self) -> str | None:
        """The one that the loop would pass, if it went on as it has."""
        limits, gap = self._context.budget.limits, self._gap()
        to_come = gap / (self._first_gap - gap or math.nan)
        most = {"steps": limits.work, "nodes made one at a time": limits.nodes, "cells": limits.cells}
        for (what, limit), first, now in zip(most.items(), self._first_costs, self._costs(), strict=True):
            if not 0 <= to_come * (now - first) <= limit - now:
                return f"{limit:,} {what}"
        return None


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
