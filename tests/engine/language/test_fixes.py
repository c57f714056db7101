"""A fix keeps what a text means, unless its label says “instead”. Then it gives the reading that it names."""

import json
from itertools import product
from math import cos, exp, log, sin, sqrt
from pathlib import Path

import numpy as np
import pytest
from backsweep.engine.language.builtins.library import resolve_path, unknown_function
from backsweep.engine.problems import ProgramError

FILES = sorted((Path(__file__).parents[2] / "cases").glob("*.json"))
CASES = [case for file in FILES for case in json.loads(file.read_text(encoding="utf-8"))]
FORMULAS = [case["source"] for case in CASES if "error" not in case and len(case["source"]) < 120]
ARRAYS = {"u": [0.5, 1.0], "v": [1.5, 0.3], "M": [[1.0, 2.0], [0.4, -1.0]]}
PARTS = ["u v", "u(v + 1)", "(u + 1) v", "u v M", "u v u", "a(x + 1)", "f(x)", "5%", "W h", r"\|p\|", "q^T r"]
PLACES = ["{}", "sin {}", "2/{}", "e^{}", "({})^2", "x {} + 1", "y = {}   (3)", "g(s) = s {}", "√{}"]


def fixed(source, fix):
    units = source.encode("utf-16-le")
    return (units[: 2 * fix.span[0]] + fix.text.encode("utf-16-le") + units[2 * fix.span[1] :]).decode(
        "utf-16-le"
    )


def texts():
    yield from ((source, {}) for source in FORMULAS)
    for part, place, frame in product(PARTS, PLACES, ("{}", "${}$")):
        yield frame.format(place.format(part)), {name: each for name, each in ARRAYS.items() if name in part}
    yield "$V(D) = D(s) + f(D(s))$", {}
    yield "import torch\nnet = torch.nn.Linear(2, 1)", {}


def test_a_fix_keeps_the_value_and_the_gradients(solve):
    labels, changed = set(), []
    for source, given in texts():
        try:
            before = solve(source, given)
        except ProgramError:
            continue
        values = {name: before.program.values(each.ids) for name, each in before.program.inputs.items()}
        for fix in (each.fix for each in before.program.warnings if each.fix):
            if not fix.label.endswith(" instead"):
                labels.add(fix.label.split()[0])
                try:
                    # The page holds on to the inputs' values, as `spare` does here.
                    after = solve(fixed(source, fix), given, spare=values)
                    np.testing.assert_allclose(after.value, before.value)
                    for name, gradient in before.gradients.items():
                        np.testing.assert_allclose(after.gradients[name], gradient)
                except (ProgramError, AssertionError, KeyError):
                    changed.append((source, fixed(source, fix)))
    assert not changed
    assert labels == {"Write", "Let", "Multiply", "Remove", "Add"}


w, x, p = 0.8, 1.5, 0.3


@pytest.mark.parametrize(
    ("source", "meant"),
    [
        ("1/(1+e^-wx)", 1 / (1 + exp(-w * x))),
        ("2^wx", 2 ** (w * x)),
        ("e^-wx^2 + 1", exp(-w * x**2) + 1),
        ("e^-wx² + 1", exp(-w * x**2) + 1),
        ("1/wx", 1 / (w * x)),
        ("1/-wx", -1 / (w * x)),
        ("√wx", sqrt(w * x)),
        ("sin wx", sin(w * x)),
        ("cos 2wx^2", cos(2 * w * x**2)),
        ("log_2 wx", log(w * x, 2)),
        ("sin(1) wx", sin(1) * w * x),
        ("wx^2 - 1", w * x**2 - 1),
        ("1/wlogp", 1 / (w * log(p))),
        ("2^logp", 2 ** log(p)),
        ("e^wTx", exp(w * x)),
        ("1/x2", 1 / x**2),
        ("w + x + e^-wx", w + x + exp(-w * x)),
        ("w + x + 2^wx", w + x + 2 ** (w * x)),
        ("e^-2x^2", exp(-2 * x**2)),
        ("e^2x^-1 + 1", exp(2 / x) + 1),
        ("(e^2sin(x))", exp(2 * sin(x))),
        ("w + x + e^-2wx", w + x + exp(-2 * w * x)),
        ("1/2x^2", 1 / (2 * x**2)),
        ("w/2(x + 1)", w / (2 * (x + 1))),
        ("(x + 1)2", (x + 1) ** 2),
        ("1/(1 + e−x)", 1 / (1 + exp(-x))),
        (r"2\frac{1}{2} x", 2.5 * x),
        ("50% x", 0.5 * x),
        ("(x + 1) (3)", x + 1),
        ("max(0,5, x - 2)", 0.5),
        ("y = w\n+ x", w + x),
        ("y = 2w\n- x", 2 * w - x),
        ("Rate = 2\nrate * x", 2 * x),
    ],
)
def test_a_fix_that_picks_the_other_reading_says_so_and_gives_it(source, meant, solve):
    fix = next(each.fix for each in solve(source).program.warnings if each.fix and each.code != "default")
    assert fix.label.endswith(" instead")
    assert solve(fixed(source, fix), spare={"w": w, "x": x, "p": p}).value == pytest.approx(meant)


@pytest.mark.parametrize(
    "source",
    [
        *("relu_(h)", "softmin(h)", "log3(h)", "erfinv(h)", "tanhshrink(h)", "eval(h)", "∛x", "x ± y", "a?b"),
        *("import torch\ntorch.relu_(h)", "import torch\nF.elu_(h)", "import numpy as np\nnp.float16(h)"),
    ],
)
def test_an_error_offers_no_fix_that_computes_something_else(source, refusal):
    assert refusal(source).fix is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("tnah", "tanh"), ("sigmod", "sigmoid"), ("sofmax", "softmax"), ("rellu", "relu"), ("sqtr", "sqrt")],
)
def test_a_slip_of_the_fingers_is_respelled(typed, meant, refusal):
    assert refusal(f"{typed}(x)").fix.text == meant


def test_no_function_of_a_library_is_respelled_as_another():
    torch = pytest.importorskip("torch")
    modules = (np, np.linalg, np.random, torch, torch.nn.functional, torch.special, torch.linalg)
    paths = [f"{each.__name__}.{name}" for each in modules for name in dir(each) if name.islower()]
    lacking = [path for path in paths if not resolve_path(path)]
    assert not [(path, fix.text) for path in lacking if (fix := unknown_function(path, (0, len(path))).fix)]
