import pytest
from backsweep.engine.analysis.diagnosis import diagnose
from backsweep.engine.analysis.tracing import trace
from backsweep.engine.language import run


def findings(source, x, single=False):
    program = run(source, {"x": x}, single=single)
    notices = diagnose(program.graph, trace(program, single=single).steps, single=single)
    return [(source[slice(*notice.span)], notice.code, notice.message) for notice in notices]


@pytest.mark.parametrize(
    ("source", "x", "where", "words"),
    [
        ("2*log(x) + 1", -2, "log(x)", "needs a positive number"),
        ("tanh(exp(x)*x)", 710, "exp(x)", "past 709.78"),
        ("3 + 1/x", 0, "1/x", "Dividing by 0"),
        ("1 + x*x", 1e200, "x*x", "overflows"),
        ("1 + x^400", 10, "x^400", "overflows"),
        ("1 + x^0.5", -1, "x^0.5", "no fractional power"),
    ],
)
def test_a_value_is_blamed_where_it_is_born_and_not_downstream(source, x, where, words):
    values = [each for each in findings(source, x) if each[1] == "non_finite_value"]
    assert [each[0] for each in values] == [where]
    assert words in values[0][2]


def test_zero_times_infinity_behind_an_unused_branch_is_explained():
    [(where, code, message)] = findings("where(x > 0, sqrt(x), 0)", 0)
    assert (where, code) == ("sqrt(x)", "non_finite_derivative")
    assert "0 × ∞" in message


def test_single_precision_overflows_sooner():
    assert findings("exp(x)", 88.7, single=True) == findings("exp(x)", 88.8) == []
    assert "past 88.72" in findings("exp(x)", 88.8, single=True)[0][2]


def test_a_kink_or_a_closed_gate_is_no_warning():
    assert findings("relu(x) + abs(x) + max(x, 0) + floor(x)", 0) == []


def test_a_warning_speaks_of_the_value_or_of_the_slope_and_not_of_both():
    [(_, _, value)], [(_, _, slope)] = findings("sqrt(x)", -1), findings("sqrt(x)", 0)
    assert value == "sqrt(−1) is NaN. A negative number has no square root."
    assert slope == "The slope of sqrt(0) is ∞. It is infinitely steep at 0."
