"""How much of a disagreement rounding can account for, by first-order error analysis."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...groups import Floats
from ...operations import ARITHMETIC, EXPONENTIALS, OPERATIONS
from ...sweeps import receiver
from ...trace import Trace

_CANNOT_CANCEL = {*ARITHMETIC, *EXPONENTIALS, OPERATIONS["dot"]}
"""Their slopes are accurate however small. Others, like tanh's 1 − y², can lose all below ε."""

_SAFETY = 2


class Rounding(NamedTuple):
    output: float
    """A bound on the error in the output. A finite difference divides it by the step."""
    adjoints: dict[int, float]
    """Per node, a bound on the error in its adjoint."""
    elsewhere: float = 0.0
    """The bound for the nodes that `adjoints` lacks."""

    @classmethod
    def of(cls, trace: Trace, *, single: bool = False) -> "Rounding":
        """Rounding moves a value by ε of itself, and its adjoint says what that does to the output."""
        precision = np.finfo(np.float32 if single else np.float64)
        epsilon, smallest = _SAFETY * float(precision.eps), float(precision.smallest_normal)
        graph, output = trace.graph, 0.0
        adjoints: defaultdict[int, float] = defaultdict(float)
        for step in trace.steps:
            if step.blocked:
                continue
            into = receiver(graph, step)
            if math.isfinite(effect := abs(step.passed) * (abs(graph.nodes[into].value) + smallest)):
                output += epsilon * effect
            if step.kind == "push":
                slope = abs(step.local)
                scale = slope + smallest if graph.nodes[step.node].op in _CANNOT_CANCEL else max(slope, 1.0)
                adjoints[into] += adjoints[step.node] * slope + epsilon * abs(step.upstream) * scale
        return cls(output, dict(adjoints))

    @classmethod
    def of_totals(cls, values: Floats, adjoints: Floats) -> "Rounding":
        """A coarser estimate, for a sweep that is too large to go through step by step."""
        epsilon = _SAFETY * float(np.finfo(np.float64).eps)
        with np.errstate(all="ignore"):
            effects = abs(values * adjoints)
        largest = abs(adjoints[np.isfinite(adjoints)]).max(initial=0.0)
        return cls(epsilon * float(effects[np.isfinite(effects)].sum()), {}, epsilon * float(largest))

    def in_adjoint(self, id_: int) -> float:
        return self.adjoints.get(id_, self.elsewhere)

    def explains(self, cell: int, gap: float, step: float) -> bool:
        """Whether rounding alone could put a finite difference this far from a cell's adjoint."""
        return gap <= self.output / step + self.in_adjoint(cell)
