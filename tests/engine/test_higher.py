import numpy as np
import pytest
from backsweep.engine import Value, array, grad


def test_the_first_three_derivatives_of_tanh_at_two():
    x = Value(2)
    first = grad(x.tanh(), x)
    second = grad(first, x)
    assert [first.data, second.data, grad(second, x).data] == pytest.approx(
        [0.0706508, -0.136219, 0.252654], abs=5e-7
    )


def test_a_function_has_a_derivative_function():
    assert grad(grad(lambda x: x**3))(2.0).data == 12


def test_a_function_is_differentiated_in_its_argument_alone():
    x = Value(3)
    slope = grad(lambda y: x * y)(x)
    assert (slope.data, grad(slope, x).data) == (3, 1)


def test_the_gradient_of_a_gradient_is_a_hessian_vector_product():
    x, matrix = array([1.0, 2.0]), np.array([[2.0, 1.0], [0.0, 3.0]])
    (grad(x @ matrix @ x, x) @ [1.0, -1.0]).backward()
    assert x.grad.tolist() == ((matrix + matrix.T) @ [1, -1]).tolist()


def test_a_closed_gate_blocks_an_infinite_upstream_here_too():
    x = Value(-1)
    assert grad(x.relu().sqrt(), x).data == 0
