import math

import numpy as np
import pytest
from backsweep.engine.analysis.jacobian import jacobian, jacobian_vector, vector_jacobian
from backsweep.engine.analysis.wrt import chosen_inputs, flattened
from backsweep.engine.language import run
from backsweep.engine.limits import Limits
from backsweep.engine.problems import ProgramError

LAYER = "rng = np.random.default_rng(1)\nW = rng.normal(size=(4, 3))\nx = rng.normal(size=3)\nsoftmax(W @ x)"
BOTH_WAYS = pytest.mark.parametrize("by", ["columns", "rows"])


def parts(source, wrt=None):
    program = run(source)
    return program.graph, flattened(chosen_inputs(program, wrt))


@BOTH_WAYS
def test_a_layers_jacobian_matches_central_differences(by):
    program = run(LAYER)
    x = program.values(program.inputs["x"].ids)

    def output(at):
        moved = run(LAYER, {"x": at})
        return moved.values(moved.output)

    columns = [(output(x + step) - output(x - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert jacobian(*parts(LAYER, ["x"]), by) == pytest.approx(np.transpose(columns), abs=1e-8)


@BOTH_WAYS
def test_repeated_constant_and_bare_input_outputs_have_their_rows(by):
    found = jacobian(*parts("x = 2\ny = 3\np = x*y\n[p, p, 7, y]"), by)
    assert found.tolist() == [[3, 2], [3, 2], [0, 0], [0, 1]]


@BOTH_WAYS
def test_an_infinite_slope_stays_in_its_own_entry(by):
    found = jacobian(*parts("x = 0\ny = 3\n[sqrt(x), 2*y]"), by)
    assert found.tolist() == [[math.inf, 0], [0, 2]]


@BOTH_WAYS
def test_more_passes_than_one_sweep_carries_land_in_order(by):
    found = jacobian(*parts("x = arange(600)\nx*x"), by)
    assert np.array_equal(found, np.diag(2.0 * np.arange(600)))


def test_products_equal_the_matrix_times_the_vector():
    graph, inputs = parts(LAYER)
    matrix, v, u = jacobian(graph, inputs), np.linspace(-1, 2, 15), np.array([1.0, 0, -2, 3])
    assert jacobian_vector(graph, zip(inputs, v, strict=True)) == pytest.approx(matrix @ v)
    assert vector_jacobian(graph, zip(graph.outputs, u, strict=True), inputs) == pytest.approx(u @ matrix)


def test_limits_refuse_a_large_matrix_and_point_to_the_cheaper_mode():
    graph, inputs = parts("x = ones(2000)\nsum(x)")
    with pytest.raises(ProgramError, match="1 × 2,000"):
        jacobian(graph, inputs, limits=Limits(elements=1000))
    with pytest.raises(ProgramError, match="by rows instead"):
        jacobian(graph, inputs, "columns", Limits(work=5000))
    assert jacobian(graph, inputs, limits=Limits(work=5000)).sum() == 2000
