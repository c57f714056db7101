"""The sweep that a check judges. An array output counts as one number: its sum under some weights."""

import numpy as np
from numpy.typing import ArrayLike

from ...graph import Graph
from ...groups import Floats
from ...limits import Limits
from ...problems import ProgramError
from ...program import Program
from ...sweeps import Seeds, backward, slopes_of
from ...trace import Trace
from ..bulk import BulkTrace, is_worth_it
from ..faults import Bug
from ..tracing import trace
from .rounding import Rounding

_FEWEST_IN_BULK = 50_000


def output_weights(program: Program, given: ArrayLike | None = None) -> Floats:
    """Per output, its weight in the sum that is checked.

    Equal weights would hide too much: a softmax sums to 1, so that sum's gradient is always 0.
    """
    if given is not None:
        return np.broadcast_to(np.asarray(given, float), program.output.shape).ravel()
    if program.output.ndim == 0:
        return np.ones(1)
    return np.random.default_rng(0).uniform(0.5, 1.5, program.output.size).round(2)


def seeds_of(graph: Graph, weights: Floats) -> list[tuple[int, float]]:
    return [pair for pair in zip(graph.outputs, weights.tolist(), strict=True) if pair[1] != 0]


def right_sweep(graph: Graph, seeds: Seeds) -> tuple[dict[int, float], Rounding]:
    """The adjoints of a correct sweep in float64, and what rounding can do to them."""
    if graph.edges.count < _FEWEST_IN_BULK or not is_worth_it(graph):
        slopes = slopes_of(graph)
        stepped = Trace(graph, slopes, list(backward(graph, slopes, seeds)))
        return stepped.totals, Rounding.of(stepped)
    totals = BulkTrace(graph, seeds).totals
    values = np.array([graph.nodes[id_].value for id_ in totals])
    return totals, Rounding.of_totals(values, np.array(list(totals.values())))


def swept(
    program: Program, weights: Floats, bug: Bug | None, single: bool, limits: Limits | None
) -> tuple[dict[int, float], Rounding]:
    """The adjoints to be checked, and what rounding can do to a correct sweep."""
    seeds = seeds_of(program.graph, weights)
    if not (bug or single):
        return right_sweep(program.graph, seeds)
    if limits and program.graph.edges.count > limits.stepped_edges:
        message = f"This sweep goes edge by edge, for which the limit is {limits.stepped_edges:,} edges."
        raise ProgramError("limit", message, hint="Check in float64, and without a bug.")
    checked = right = trace(program, seeds, single=single)
    if bug:
        most = None if limits is None or bug != "order" else limits.pushes
        checked = trace(program, seeds, bug=bug, single=single, most_steps=most)
    return checked.totals, Rounding.of(right, single=single)
