"""Running a program all the way to its gradients."""

from dataclasses import dataclass

import numpy as np
import pytest
from backsweep.engine import sweeps
from backsweep.engine.language import run
from backsweep.engine.problems import ProgramError
from backsweep.engine.program import Program


@dataclass
class Outcome:
    program: Program
    value: object
    gradients: dict
    warnings: list
    operations: list


def _solve(source, inputs=None, **options):
    program = run(source, inputs, **options)
    graph = program.graph
    seeds = np.ones(len(graph.outputs)) if program.seed is None else program.seed.ravel()
    planted = [*program.so_far, *zip(graph.outputs, seeds.tolist(), strict=True)]
    steps = sweeps.backward(graph, sweeps.slopes_of(graph), planted)
    adjoints = sweeps.totals(graph, steps)
    gradients = {
        name: np.reshape(
            [adjoints.get(id_, 0.0) for id_ in each.ids.ravel().tolist()], each.ids.shape
        ).tolist()
        for name, each in program.inputs.items()
    }
    return Outcome(
        program,
        program.values(program.output).tolist(),
        gradients,
        [warning.code for warning in program.warnings],
        [node.op.name for node in graph.nodes],
    )


def _refusal(source, inputs=None, **options):
    with pytest.raises(ProgramError) as raised:
        run(source, inputs, **options)
    return raised.value


def _text_at(source, span):
    return source.encode("utf-16-le")[2 * span[0] : 2 * span[1]].decode("utf-16-le")


@pytest.fixture(scope="session")
def solve():
    return _solve


@pytest.fixture(scope="session")
def refusal():
    return _refusal


@pytest.fixture(scope="session")
def text_at():
    """The text under a span, which counts UTF-16 units."""
    return _text_at
