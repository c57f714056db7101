import math
import random

import pytest
from backsweep.engine import OPERATIONS, Graph, Value
from backsweep.engine.sweeps import backward, forward, slopes_of, totals
from backsweep.engine.value import node


def random_graph(seed):
    rng = random.Random(seed)
    made = [Value(rng.uniform(-2, 2)) for _ in range(3)]
    for op in rng.choices(list(OPERATIONS.values()), k=8):
        made.append(node(op, *rng.choices([*made, *made[-2:], 0.5], k=4 if op.reduces else op.arity[0])))
    return made[:3], node(OPERATIONS["sum"], *made)


def test_there_is_one_push_per_edge_in_reverse_order():
    x, y = Value(0.5), Value(-1.2)
    graph = Graph.of((x * y + x).tanh() * y.exp())
    steps = list(backward(graph, slopes_of(graph), [(6, 1.0)]))
    assert [each.op.name for each in graph.nodes] == ["input", "input", "mul", "add", "tanh", "exp", "mul"]
    assert [(step.node, step.operand) for step in steps[1:]] == [
        (6, 0),
        (6, 1),
        (5, 0),
        (4, 0),
        (3, 0),
        (3, 1),
        (2, 0),
        (2, 1),
    ]
    assert [totals(graph, steps)[id_] for id_ in (0, 1)] == pytest.approx(
        [-0.05964044724252632, 0.11908169501238272]
    )


def test_nothing_is_pushed_into_a_constant():
    graph = Graph.of(Value(3) * 2)
    assert totals(graph, backward(graph, slopes_of(graph), [(2, 1.0)])) == {2: 1, 0: 2}


def test_inputs_come_first_even_when_made_late():
    graph = Graph.of(Value(1).exp() + Value(2))
    assert [each.op.name for each in graph.nodes] == ["input", "input", "exp", "add"]


def test_a_node_that_the_direction_does_not_reach_has_no_tangent():
    graph = Graph.of(Value(1).exp() + Value(2).sin())
    assert set(totals(graph, forward(graph, slopes_of(graph), [(0, 1.0)]))) == {0, 2, 4}


def test_the_library_and_both_sweeps_agree_on_random_graphs():
    finite = 0
    for seed in range(400):
        inputs, output = random_graph(seed)
        graph = Graph.of(output)
        slopes = slopes_of(graph)
        adjoints = totals(graph, backward(graph, slopes, [(graph.outputs[0], 1.0)]))
        output.backward()
        assert [each.grad for each in inputs] == pytest.approx(
            [adjoints[id_] for id_ in range(3)], nan_ok=True
        )
        numbers = [each.value for each in graph.nodes] + [local for row in slopes.locals for local in row]
        if all(map(math.isfinite, numbers)):
            finite += 1
            tangents = [
                totals(graph, forward(graph, slopes, [(id_, 1.0)]))[graph.outputs[0]] for id_ in range(3)
            ]
            assert tangents == pytest.approx([each.grad for each in inputs], rel=1e-9, abs=1e-9)
    assert finite > 100


def test_forward_mode_carries_nothing_past_detach():
    x = Value(0)
    graph = Graph.of(x + x.detach().sqrt())
    assert totals(graph, forward(graph, slopes_of(graph), [(0, 1.0)])) == {0: 1, 1: 0, 3: 1}
