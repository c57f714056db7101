import random

import pytest
from backsweep.engine import Value
from backsweep.engine.nn import MLP, Layer, Neuron


def test_shapes_and_parameter_counts_are_micrograds():
    assert len(MLP(3, [4, 4, 1]).parameters()) == 41
    assert isinstance(MLP(3, [1, 1])([1, 2, 3]), Value)
    assert len(Layer(2, 3)([1, 2])) == 3


def test_a_neuron_is_relu_of_a_weighted_sum():
    neuron = Neuron(2)
    neuron.w[0].data, neuron.w[1].data, neuron.b.data = 2, -1, 0.5
    assert [neuron(x).data for x in ([3, 1], [0, 1])] == [5.5, 0]
    with pytest.raises(ValueError, match="takes 2 inputs, not 3"):
        neuron([1, 2, 3])


def test_a_perceptron_learns_xor():
    random.seed(1)
    model = MLP(2, [4, 1], activation="tanh")
    rows = {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0}
    for _ in range(400):
        model.zero_grad()
        sum((model(x) - y) ** 2 for x, y in rows.items()).backward()
        for parameter in model.parameters():
            parameter.data -= 0.08 * parameter.grad
    assert [model(x).data for x in rows] == pytest.approx(list(rows.values()), abs=0.05)
