import math

import numpy as np
import pytest
from backsweep.engine.limits import Limits
from backsweep.engine.problems import ProgramError
from backsweep.server.answers.table import QUESTIONS


def nudged(source, x, **fields):
    fields = {"source": source, "spare_inputs": {"x": x}, "wrt": "x", "low": -2, "high": 2} | fields
    return QUESTIONS["nudge"].ask(fields, Limits())


def test_the_prediction_stands_beside_the_real_change():
    answer = nudged("x^2", 1.5)
    assert [answer[key] for key in ("value", "gradient", "predicted", "real")] == pytest.approx(
        [2.25, 3, 0.3, 0.31]
    )


@pytest.mark.parametrize(
    ("source", "function"),
    [
        ("if x > 1:\n    y = 3*x\nelse:\n    y = x^2\ny", lambda x: 3 * x if x > 1 else x * x),
        ("log(x)", lambda x: math.log(x) if x > 0 else None),
        (
            "y = x\nwhile y < 1:\n    y = 2*y\ny",
            lambda x: x * 2 ** max(0, math.ceil(-math.log2(x))) if x > 0 else None,
        ),
    ],
)
def test_each_point_takes_its_own_path_and_one_with_no_value_is_a_gap(source, function):
    answer = nudged(source, 0.95)
    values = answer["curve"]["values"]
    assert values == pytest.approx([function(x) for x in np.linspace(-2, 2, len(values))])
    assert answer["real"] == pytest.approx(function(1.05) - function(0.95))


def test_a_faulty_gradient_predicts_wrongly():
    answer = nudged("x*x", 1.5, bug="overwrite")
    assert (answer["predicted"], answer["real"]) == pytest.approx((0.15, 0.31))


@pytest.mark.parametrize(
    ("source", "fields", "cause"),
    [("[x, 2*x]", {}, "output is an array"), ("x", {"wrt": "q"}, "no input"), ("x", {"high": -2}, "above")],
)
def test_what_has_no_curve_is_refused(source, fields, cause):
    with pytest.raises(ProgramError, match=cause):
        nudged(source, 1, **fields)
