import math
import random

import numpy as np
import pytest
from backsweep.engine import OPERATIONS, Graph, Value, array
from backsweep.engine.analysis.replay import Replay
from backsweep.engine.graph import number
from backsweep.engine.sweeps import backward, slopes_of, totals
from backsweep.engine.value import node


def layered(seed, point, width):
    """Random layers of the table's operations, some dead, `width` nodes to each."""
    rng = random.Random(seed)
    made = [Value(each) for each in point]
    for op in rng.choices(list(OPERATIONS.values()), k=5):
        arity = 4 if op.reduces else rng.randint(*op.arity)
        pools = [rng.choice([made[: len(point)], made[-width:], [*made[-width:], 0.5]]) for _ in range(arity)]
        made += [node(op, *map(rng.choice, pools)) for _ in range(width)]
    output = node(OPERATIONS["sum"], *made[-width:], *rng.choices(made, k=4))
    return Graph.numbered(number([*made, output]), [output])


def hangs_on_the_last_bit(graph, replayed):
    """NumPy's exp may differ from Python's in the last bit, and on a jump that decides, as in e % e."""
    for id_, each in enumerate(graph.nodes):
        plain = graph.operand_values(id_)
        if each.value == 0 < abs(replayed[id_]) < 1e-12:  # Likewise at a pole, as in 1/(e − e).
            return True
        on_a_jump = each.op.margins and any(abs(margin) < 1e-12 for margin in each.op.margins(*plain))
        if on_a_jump and any(
            0 < abs(a - b) < 1e-12 for a, b in zip(plain, replayed[list(each.operands)], strict=True)
        ):
            return True
    return False


def swept(graph, ids):
    adjoints = totals(graph, backward(graph, slopes_of(graph), [(id_, 1.0) for id_ in graph.outputs]))
    return [adjoints.get(id_, 0.0) for id_ in ids]


def values_of(graph):
    return [each.value for each in graph.nodes]


def close(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("width", [1, 3, 9])
@pytest.mark.parametrize("moving", [[0, 1, 2, 3], [2, 0]])
def test_replay_equals_the_plain_sweep_on_random_graphs(width, moving):
    for seed in range(250):
        rng = np.random.default_rng(seed)
        # Whole numbers land on kinks, ties and poles.
        start, there = rng.integers(-1, 3, (2, 4)) * 1.0 if seed % 3 == 0 else rng.uniform(-2, 2, (2, 4))
        point = start.copy()
        point[moving] = there[moving]
        replay, fresh = Replay(layered(seed, start, width), moving), layered(seed, point, width)
        with np.errstate(all="ignore"):
            assert replay.move_to(point[moving])
            if hangs_on_the_last_bit(fresh, replay.values):
                continue
            assert replay.values.tolist() == close(values_of(fresh)), seed
            assert replay.gradient().tolist() == close(swept(fresh, moving)), seed
        both = replay.evaluate(np.stack([start[moving], point[moving]], axis=1))
        assert both.values[:, 1].tolist() == close(values_of(fresh)), seed


@pytest.mark.parametrize(
    "model",
    [
        lambda a, b: (a @ b).tanh().mean(),
        lambda a, b: (a @ a.T).sum() + (b.T @ b).mean(axis=0).exp().sum(),
        lambda a, b: (a @ b[:, 0]).sin() @ (a[0] @ b).relu()[:3],
        lambda a, b: ((a @ b) * (a[::-1] @ b[::-1])).sum(),
        lambda a, b: (a.reshape(3, 1, 6) @ b).tanh().sum() + (a @ b.reshape(2, 6, 2)).sin().sum(),
    ],
)
def test_matrix_products_replay_like_their_dot_nodes(model):
    def graph_at(point):
        inputs = array(point)
        output = model(inputs[:18].reshape(3, 6), inputs[18:].reshape(6, 4))
        return Graph.numbered(number([*inputs, output]), [output])

    points = np.random.default_rng(0).uniform(-1, 1, (42, 2))
    replay, fresh = Replay(graph_at(points[:, 0]), range(42)), graph_at(points[:, 1])
    replay.move_to(points[:, 1])
    assert replay.output == close(fresh.nodes[-1].value)
    assert replay.gradient().tolist() == close(swept(fresh, range(42)))
    assert replay.evaluate(points).values[:, 1].tolist() == close(values_of(fresh))


def test_a_product_with_a_lone_zero_still_makes_nan_of_infinity():
    inputs = array([1.0] * 9)
    output = (inputs[:1].reshape(1, 1) @ inputs[1:].reshape(1, 8)).sum()
    replay = Replay(Graph.numbered(number([*inputs, output]), [output]), range(9))
    with np.errstate(all="ignore"):
        replay.move_to(np.array([0.0, *[math.inf] * 8]))
    assert math.isnan(replay.output)


def test_a_guard_that_changes_marks_the_point():
    x = Value(1)
    replay = Replay(Graph.of(x * x, x > 0), [0], guards=[3])
    assert replay.evaluate([[2, -2, 0.5]]).valid.tolist() == [True, False, True]
    assert [replay.move_to(np.array([each])) for each in (2.0, -2.0)] == [True, False]


def test_a_held_node_keeps_its_recorded_value():
    x = Value(3)
    graph = Graph.of(x * x.detach())
    assert Replay(graph, [0]).evaluate([[4]], graph.outputs).values.item() == 16
    assert Replay(graph, [0], held=[1]).evaluate([[4]], graph.outputs).values.item() == 12


@pytest.mark.parametrize("width", [1, 8])
def test_single_precision_rounds_after_every_operation(width):
    x = array([1.0] * width)
    graph = Graph.of(((x + 1e-9) - x).sum(), x.exp().sum())
    found = Replay(graph, range(width), single=True).evaluate(np.full((width, 2), [1, 89]), graph.outputs)
    assert found.values.tolist() == [[0, 0], [width * float(np.float32(math.e)), math.inf]]


def test_a_deep_chain_is_replayed_at_more_points_than_fit_at_once():
    total = x = Value(1)
    for _ in range(20_000):
        total = total + x
    graph = Graph.of(total)
    replay = Replay(graph, [0])
    replay.move_to(np.array([2.0]))
    assert (replay.output, replay.gradient().item()) == (40_002, 20_001)
    assert replay.evaluate([range(70)], graph.outputs).values[0].tolist() == [20_001 * n for n in range(70)]
