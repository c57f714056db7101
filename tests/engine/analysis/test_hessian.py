import json
from pathlib import Path

import numpy as np
import pytest
from backsweep.engine.analysis.hessian import Gradient, require_room_for_hessian
from backsweep.engine.analysis.wrt import chosen_inputs, flattened
from backsweep.engine.language import run
from backsweep.engine.limits import Limits
from backsweep.engine.problems import ProgramError

FROM_PYTORCH = json.loads(Path(__file__).with_name("hessians_from_pytorch.json").read_text())


def gradient(source, inputs=None, wrt=None, limits=None):
    program = run(source, inputs)
    return Gradient.of(program.graph, flattened(chosen_inputs(program, wrt or inputs)), limits)


@pytest.mark.parametrize("case", FROM_PYTORCH, ids=lambda case: case["source"])
def test_hessians_and_their_products_match_pytorch(case):
    found, expected = gradient(case["source"], case["inputs"]), np.array(case["hessian"])
    vector = np.linspace(-1, 2, len(expected))
    assert found.hessian() == pytest.approx(expected, rel=1e-10, abs=1e-14)
    assert found.hessian_vector(vector) == pytest.approx(expected @ vector, rel=1e-10)


def test_the_first_three_derivatives_of_tanh_at_2():
    first = gradient("x = 2\ntanh(x)")
    second = gradient("x = 2\ngrad(tanh(x), x)")
    third = run("x = 2\ngrad(grad(grad(tanh(x), x), x), x)")
    assert first.values.item() == pytest.approx(0.0706508, abs=5e-8)
    assert [first.hessian().item(), second.values.item()] == pytest.approx([-0.136219] * 2, abs=5e-7)
    assert [second.hessian().item(), third.values(third.output)] == pytest.approx([0.252654] * 2, abs=5e-7)


@pytest.mark.parametrize("source", ["x = 1\ny = 2\n3*x", "x = 1\ny = 2\nx", "x = 1\ny = 2\n5"])
def test_what_is_linear_unused_or_constant_has_zeros(source):
    assert gradient(source).hessian().tolist() == [[0, 0], [0, 0]]


def test_inputs_that_are_not_chosen_are_constants():
    assert gradient("x = -2\ny = 3\nx^y", wrt=["x"]).hessian().tolist() == [[-12]]


def test_an_array_output_and_too_large_a_gradient_are_refused():
    with pytest.raises(ProgramError, match="one number"):
        gradient("x = [1, 2]\nx^2")
    with pytest.raises(ProgramError, match="1,000 nodes"):
        gradient("x = ones(300)\nx @ x", limits=Limits(nodes=1000))


def test_too_many_passes_are_refused_before_the_gradient_is_built():
    program = run("x = ones(300)\nx @ x")
    with pytest.raises(ProgramError, match="300 passes"):
        require_room_for_hessian(program.graph, flattened(chosen_inputs(program)), Limits(work=1000))
