import math

import numpy as np
import pytest


def curves(post, source, **fields):
    view = post("graph", source=source, include=["view"], **fields)["view"]
    return [(view["curves"][box["curve"]["curve"]], box["curve"]) for box in view["boxes"] if "curve" in box]


def assert_draws(curve, function):
    xs = np.linspace(curve["low"], curve["high"], len(curve["values"]))
    drawn = [(x, y) for x, y in zip(xs, curve["values"], strict=True) if y is not None]
    span = max(y for _, y in drawn) - min(y for _, y in drawn)
    assert [y for _, y in drawn] == pytest.approx([function(x) for x, _ in drawn], abs=1e-3 * span)


@pytest.mark.parametrize(
    ("formula", "function", "x"),
    [
        ("tanh(x)", math.tanh, 0.5),
        ("tanh(x)", math.tanh, 40),
        ("relu(x)", lambda x: max(x, 0), 0),
        ("x^3", lambda x: x**3, -7),
        ("2^x", lambda x: 2**x, 1),
        ("1/x", lambda x: 1 / x, 0.01),
        ("log(x)", math.log, 0.001),
        ("sqrt(x)", math.sqrt, 1e6),
        ("sin(x)", math.sin, 1000),
        ("sin(50*x)", lambda x: math.sin(50 * x), 1),
        ("1/(1 + exp(-x))", lambda x: 1 / (1 + math.exp(-x)), 1),
    ],
)
def test_a_curve_is_the_function_and_passes_through_its_point(post, formula, function, x):
    [(curve, place)] = curves(post, f"y = {formula}", inputs={"x": x}, drawing="names")
    assert_draws(curve, function)
    assert place["points"] == [[x, pytest.approx(function(x)), None]]
    xs, ys = np.linspace(curve["low"], curve["high"], len(curve["values"])), np.array(curve["values"], float)
    assert abs(np.interp(x, xs, ys) - function(x)) <= 0.05 * (np.nanmax(ys) - np.nanmin(ys))


@pytest.mark.parametrize("source", ["x*y", "x*x", "2*x + 1", "x/y", "detach(x)", "log(-1 - abs(x)*0)"])
def test_what_is_no_curved_function_of_one_number_has_no_curve(post, source):
    assert not curves(post, f"f = {source}", drawing="names" if "log" in source else "boxes")


def test_a_line_of_several_variables_shows_the_function_that_it_ends_in(post):
    [(curve, place)] = curves(post, "h = tanh(w*x + b)", inputs={"w": 2, "x": 1, "b": -1}, drawing="names")
    assert_draws(curve, math.tanh)
    assert place["points"] == [pytest.approx([1, math.tanh(1), math.cosh(1) ** -2])]


def test_an_array_has_a_point_for_each_cell(post):
    [(curve, place)] = curves(post, "v = tensor([-1.0, 0.5, 3.0])\nsum(exp(v))")
    assert_draws(curve, math.exp)
    assert place["points"] == [pytest.approx([x, math.exp(x), math.exp(x)]) for x in (-1, 0.5, 3)]
