import pytest
from backsweep.engine.analysis.jacobian_cost import Cost, differences_cost, forward_cost, reverse_cost
from backsweep.engine.analysis.tracing import trace
from backsweep.engine.analysis.wrt import chosen_inputs, flattened
from backsweep.engine.language import run


@pytest.mark.parametrize(
    "source",
    [
        "tanh(x*y + x) * exp(y)",
        "W = ones((3, 2))\nx = [1, -1]\nsoftmax(relu(W @ x))",
        "x = 2\ny = 1\ndead = x*y\n[x*detach(x*y), y, 3]",
    ],
)
def test_operations_are_the_steps_that_the_passes_take(source):
    program = run(source)
    graph, inputs = program.graph, flattened(chosen_inputs(program))

    def steps(starts, mode):
        passes = (trace(program, [(start, 1.0)], mode=mode) for start in starts)
        return sum(step.kind != "seed" for each in passes for step in each.steps)

    assert forward_cost(graph, inputs) == Cost(len(inputs), steps(inputs, "forward"))
    assert reverse_cost(graph, inputs) == Cost(len(graph.outputs), steps(graph.outputs, "reverse"))


def test_three_hundred_inputs_take_300_passes_against_1(cases):
    program = run(cases["three-hundred-inputs"]["source"])
    graph, x = program.graph, flattened(chosen_inputs(program, ["x"]))
    assert (forward_cost(graph, x), reverse_cost(graph, x)) == (Cost(300, 360_000), Cost(1, 90_900))
    assert differences_cost(graph, x).passes == 600
    # Each cell of A reaches four edges.
    sampled = forward_cost(graph, flattened(chosen_inputs(program)))
    assert sampled == (90_300, pytest.approx(360_000 + 4 * 90_000, rel=0.03), False)


def test_one_input_with_many_outputs_is_the_opposite():
    program = run("t = 0.5\ntanh(t) * arange(300)")
    graph, t = program.graph, flattened(chosen_inputs(program))
    assert (forward_cost(graph, t), reverse_cost(graph, t)) == (Cost(1, 301), Cost(300, 600))
