"""Inputs, outputs, settings and control flow, and the record that a run leaves."""

import math

import numpy as np
import pytest
from backsweep.engine.language import decode, run


@pytest.mark.parametrize(
    ("source", "name", "value"),
    [
        ("x = 2\na = x*x\nb = a + 1", "b", 5),
        ("x = 2\na = x*x\na + 1", None, 5),
        ("x = 2\na = x*x\na.backward()\nb = a + 1", "a", 4),
        ("x = 2\na = x*x\na.backward()\nx.grad", "a", 4),
        ("x = 2\nif x > 1:\n    y = x*x\nelse:\n    y = -x", "y", 4),
        ("x = 2\ns = x\nfor i in range(3):\n    s *= x", "s", 16),
        ("x = 2\ni = 0\ns = x\nwhile i < 3:\n    s *= x\n    i += 1", "s", 16),
        ("x = 2\nk = 3\nf(x) = k x^2", "f", 12),
        ("def f(x=2, k=3):\n    return k*x", "f", 6),
        ("x = 2\ng = lambda x: x^3", "g", 8),
        ("def main():\n    x = Value(2)\n    y = x*x\n    y.backward()", "y", 4),
        ("x = 2\ny = x*x\nprint(y + 1)\ntitle = 'done'", "y", 4),
        ("x = [[2]]\nx*x", None, 4),
        ("2 + 3", None, 5),
    ],
)
def test_the_output_is_chosen_by_the_text(source, name, value, solve):
    outcome = solve(source)
    assert (outcome.program.output_name, outcome.value, outcome.warnings) == (name, value, [])


def test_the_request_may_choose_another_output(solve):
    source = "x = 3\nθ = x*x\nb = θ + 1\nb.backward()"
    assert solve(source, output="θ").value == 9
    assert solve(source, output="x").gradients == {"x": 1}


def test_an_unnamed_output_gets_a_letter_that_the_text_does_not_use(solve):
    assert solve("f(t) = t*t\ng = 2\nf(g)", output="h").program.output_letter == "h"


@pytest.mark.parametrize(
    ("source", "gradients"),
    [
        ("x = pi/4\ny = 2*x\ny", {"x": 2}),
        ("x = 2\nx = x*x\nx = 3*x", {"x": 12}),
        ("x = 2\nunused = 5\nx*x", {"x": 4, "unused": 0}),
        ("x = 2\ny = x\nx*y", {"x": 4}),
        ("a = b = 2\na*b*b", {"a": 4, "b": 8}),
        ("a, b = 2, 3\nc, d = a*b, 4\nc*d", {"a": 12, "b": 8, "d": 6}),
        ("x: float = 2\nx*x", {"x": 4}),
        ("f = x*y\nx = 2\ny = 3\nf", {"x": 3, "y": 2}),
        ("x = 2\nif x > 0:\n    k = 3\nk*x", {"x": 3}),
        ("x = 2\nfor k in [1, 2]:\n    x = k*x", {"x": 2}),
        ("v = [1, 2]\nn = len(v)\nsum(v)/n", {"v": [0.5, 0.5]}),
        ("n = 2\nW = ones((n, 1))/n\nsum(W)", {"W": [[1], [1]]}),
        ("s = 3\nW = s*ones(2)\nsum(W)", {"s": 2}),
        ("p = {'a': 2, 'b': [1, 2]}\np['a']*sum(p.b)", {"p.a": 3, "p.b": [2, 2]}),
        ("p = {}\np['W1'] = ones(2)\nsum(p['W' + str(1)])", {"p.W1": [1, 1]}),
        ("Ws = [ones(2), ones(1)]\nsum(Ws[0])*sum(Ws[1])", {"Ws[0]": [1, 1], "Ws[1]": [2]}),
        ("x = 3\nx*x.data + x*x.item() + x*float(x)", {"x": 9}),
    ],
)
def test_inputs_are_the_names_first_bound_to_plain_data(source, gradients, solve):
    outcome = solve(source)
    assert (outcome.gradients, outcome.warnings) == (gradients, [])


def test_the_right_hand_side_of_an_input_leaves_no_nodes(solve, text_at):
    source = "x = sqrt(2) + 1\nx*x"
    outcome = solve(source)
    assert outcome.operations == ["input", "mul"]
    assert text_at(source, outcome.program.inputs["x"].written) == "sqrt(2) + 1"


def test_the_request_overrides_inputs_of_any_shape_and_settings(solve):
    assert solve("x = 2\nx = x*x\nsum(x)", {"x": [1, 2]}).gradients == {"x": [2, 4]}
    assert solve("p = {'θ': 2}\np['θ']^2", {"p.theta": np.float64(3)}).value == 9
    outcome = solve("n = 2\nx = ones(n)\nsum(x)", {"n": 4.0})
    assert (outcome.value, outcome.program.settings) == (4, {"n": 4})
    assert math.isnan(solve("x + 1", {"x": math.nan}).value)


def test_an_override_leaves_the_other_random_numbers_as_they_were(solve):
    source = "rng = default_rng(1)\na = rng.normal(size=2)\nb = rng.normal()\nb + 0*sum(a)"
    assert solve(source, {"a": [0, 0, 0]}).value == solve(source).value


def test_inputs_without_values_get_different_defaults_and_warnings(solve):
    outcome = solve("a if a > 0 else b + c")
    values = [node.value for node in outcome.program.graph.nodes[:3]]
    assert len(set(values)) == 3
    assert outcome.warnings == ["default"] * 3


@pytest.mark.parametrize(
    ("source", "warning"),
    [
        ("x = 2\ny = 3\nx = 2*y\nx*x", "overwritten"),
        ("x = 2\ny = x*x\nz = 3", "output"),
        ("x = 2\ny = 3\nprint(x*y)", "output"),
        ("x = 2.5\nsum((0,5)*x)", "comma"),
        ("x = 2\nsum([0]*3) + x", "list_arithmetic"),
        ("v = [1, 2]\nsum(2*v)", "list_arithmetic"),
        ("v = [1, 2]\nsum(v + [3, 4])", "list_arithmetic"),
        ("w = ones(2)\nv = ones(2)\nsum(w v)", "elementwise"),
        ("v = [1, 2]\nsum(v(1))", "bracket"),
        ("A = eye(2)\nsum(mean(A, 0))", "axis"),
        ("p = ones((2, 1))\nmse(p, [1, 2])", "broadcast"),
        ("x = log(-1)\nx", "non_finite"),
    ],
)
def test_what_may_surprise_gets_a_warning(source, warning, solve):
    assert solve(source).warnings == [warning]


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("n = 3\nsum(x^k for k in range(n + 1))/n", {"n": 3}),
        ("n = 4\nhalf = n // 2\nsum(ones(half))*x", {"n": 4}),
        ("i = 1\n[x, 2x][i]", {"i": 1}),
        ("y = [1, 0]\ncross_entropy([[x, 0], [0, x]], y)", {"y": [1, 0]}),
        ("shape = (2, 1)\nsum(ones(shape)*x)", {"shape": [2, 1]}),
        ("k = 0\nnp.sum([[x, 1]], k)[0]", {"k": 0}),
        ("def power(n): return 1 if n == 0 else x*sum(ones(n))\nm = 2\npower(m)", {"m": 2}),
        ("sum(x for i in range(n))", {"n": 3}),
        ("on = True\nx if on else 0", {"on": 1}),
    ],
)
def test_sizes_bounds_indices_and_classes_are_settings(source, settings, solve):
    program = solve(source, {"x": 0.5}).program
    assert (program.settings, list(program.inputs), program.guards) == (settings, ["x"], [])


@pytest.mark.parametrize(
    ("source", "guards"),
    [
        ("x if x > 0 else -x", ["gt"]),
        ("1 if x else 2", ["ne"]),
        ("(x > 0 and x < 1)*x", ["gt"]),
        ("while x < 5:\n    x = 2*x", ["lt", "lt", "lt"]),
        ("[x, 2x][int(x)]", ["trunc"]),
        ("[x, 2x][argmax([x, 1])]", ["argmax"]),
        ("sum(x for i in range(2*x))", ["mul"]),
        ("v = array([x, -x])\nsum(v[v > 0])", ["gt", "gt"]),
        ("where(x > 0, x, max(x, 0))", []),
    ],
)
def test_a_node_that_steers_the_run_is_a_guard(source, guards, solve):
    outcome = solve(source, {"x": 1.5})
    assert [outcome.operations[id_] for id_ in outcome.program.guards] == guards


def test_branches_count_how_often_each_arm_ran(solve, text_at):
    source = "for i in range(3):\n    if i == 0: x = x*x\n    elif i > 5: x = -x\n    else: x = 2*x"
    branches = solve(source, {"x": 2}).program.branches
    assert [(text_at(source, span)[:4], taken) for span, taken in branches] == [
        ("if i", 1),
        ("elif", 0),
        ("else", 2),
    ]


def test_nodes_carry_their_spans_and_first_names(solve, text_at):
    source = "a = (𝑥 + 1)*2\nb = a\na = sin b\na"
    program = solve(source, {"x": 2}).program
    assert [(node.name, text_at(source, node.span)) for node in program.graph.nodes] == [
        ("x", "𝑥"),
        (None, "1"),
        (None, "𝑥 + 1"),
        (None, "2"),
        ("a", "(𝑥 + 1)*2"),
        ("a", "sin b"),
    ]
    assert {name: int(ids) for name, ids in program.variables.items()} == {"x": 0, "a": 5, "b": 4}
    assert program.rebindings == [(4, 5)]


def outline(groups):
    return [(each.kind, each.label, each.name, *outline(each.children)) for each in groups]


def test_array_operations_are_groups_with_their_cells_and_operands(solve):
    program = solve("W = eye(2)\nh = relu(W @ [1, 2] + 3)\nloss = mse(h, W[0])").program
    groups = program.graph.groups
    assert outline(groups) == [
        ("input", "input", "W"),
        ("constant", "constant", None),
        ("matmul", "matmul", None),
        ("elementwise", "add", None),
        ("elementwise", "relu", "h"),
        ("function", "mse", "loss"),
    ]
    assert [(each.start, each.stop) for each in groups] == [
        (0, 4),
        (4, 6),
        (6, 8),
        (8, 11),
        (11, 13),
        (13, 16),
    ]
    assert [each.tolist() for each in groups[2].operands] == [[[0, 1], [2, 3]], [4, 5]]
    assert (groups[3].cells.tolist(), groups[3].operands[1]) == ([9, 10], 8)
    assert program.graph.nodes[1].name == "W[0, 1]"


def test_calls_and_loop_passes_are_groups_and_empty_ones_are_dropped(solve):
    source = "f(t) = t*t\nfor k in range(3):\n    if k: x = f(x)\nwhile x < 20:\n    x = max(x, 30)\ny = x"
    assert outline(solve(source, {"x": 2}).program.graph.groups) == [
        (
            "loop",
            "for k",
            None,
            ("pass", "k = 1", None, ("call", "f", "x")),
            ("pass", "k = 2", None, ("call", "f", "x")),
        ),
        ("loop", "while", None, ("pass", "pass 1", None)),
    ]
    assert solve("f(x) = x*x").program.graph.groups == []


@pytest.mark.parametrize(
    ("source", "value", "slope"),
    [
        ("grad(x^3, x)", 12, 12),
        ("f(t) = t^4\ngrad(grad(f))(x)", 48, 48),
        ("f(t) = x*t^2\nslope = grad(f)\nslope(3)^2", 144, 144),
        ("def twice(g, t): return g(g(t))^2\ntwice(lambda u: 3u, x)", 324, 324),
        ("def scaler(k): return lambda t: k*t\ntriple = scaler(3)\n1/triple(x)^-1", 6, 3),
        ("act = relu\nact(x)", 2, 1),
        ("sum = sum([x, x])\nsum*x", 8, 8),
        ("def relu(t): return 5t\nrelu(x) + F.relu(x)", 12, 6),
    ],
)
def test_functions_are_values(source, value, slope, solve):
    outcome = solve(source, {"x": 2})
    assert (outcome.value, outcome.gradients["x"], outcome.warnings) == (value, slope, [])


def test_single_precision_rounds_every_number_as_it_is_made(solve):
    source = "1 if x + 1e-9 > x else 2"
    assert (solve(source, {"x": 1}).value, solve(source, {"x": 1}, single=True).value) == (1, 2)
    nodes = solve("v = [0.1, 0.2]\nsum(softmax(0.3*v))*1e39", single=True).program.graph.nodes
    assert all(node.value == float(np.float32(node.value)) for node in nodes)
    assert nodes[-1].value == math.inf


CLEAN = "θ = 2\nfor i in range(2):\n    θ = θ*θ # twice\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("    ", "\t").encode(),
        (CLEAN + "\n  \n\t\n").encode(),
        f"```python\n{CLEAN}```\n".encode(),
        "".join(f"  {line}\n" for line in CLEAN.splitlines()).encode(),
        ">>> θ = 2\n>>> θ\n2\n>>> for i in range(2):\n...     θ = θ*θ\n...\n>>> print(θ)\n16\n".encode(),
        f"%matplotlib inline\n!pip install x\n'''A docstring.'''\n{CLEAN}".encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(data):
    assert [node[:4] for node in run(decode(data)).graph.nodes] == [
        node[:4] for node in run(CLEAN).graph.nodes
    ]


def test_names_of_probabilities_get_defaults_below_one(solve):
    assert solve("-(y*log(p) + (1 - y)*log(1 - p))").value == pytest.approx(0.780324, abs=1e-6)
