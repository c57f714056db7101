"""What cannot be guessed is refused, with an error that points at the cause."""

import time

import numpy as np
import pytest
from backsweep.engine.language import read, run
from backsweep.engine.limits import Limits

FAULTS = [
    ("# nothing\nimport math", "syntax", ""),
    ("x +", "syntax", "+"),
    ("(x + y]", "syntax", "(x + y]"),
    ("x + y)", "syntax", ")"),
    ("|x + y", "syntax", "|"),
    ("1e2.5", "syntax", "1e2.5"),
    ("x + 2 3", "syntax", "2 3"),
    ("y = 2*x + 1,25", "syntax", "1,25"),
    ("2x = 4", "syntax", "2x"),
    ("sin + 1", "syntax", "sin"),
    ("3!! x", "syntax", "!"),
    ("f'(x)", "syntax", "f'"),
    ("(a + b)_i", "syntax", "_i"),
    ("x_{i/2}", "syntax", "x_"),
    ("3^2_1", "syntax", "_1"),
    ("_{", "syntax", "{"),
    ("if x > 0\n    y = 1", "syntax", "0"),
    ("if x = 0:\n    y = 1", "syntax", "="),
    ("for i in range(3):\ny = i", "syntax", "for"),
    ("for i in range(3):\n    a = x\n  b = x", "syntax", "b"),
    ("return x", "syntax", "return"),
    ("def f(x):\n    break", "syntax", "break"),
    (r"\frac{1}", "syntax", "}"),
    ("sigmod(x)", "unknown_function", "sigmod"),
    ("g(x) + 1", "unknown_function", "g"),
    ("Sigma(x)", "unknown_function", "Sigma"),
    (r"\foo{x}", "unknown_function", r"\foo"),
    ("np.tnah(x)", "unknown_function", "np.tnah"),
    ("x.tnah()", "unknown_function", "tnah"),
    ("eval('1')", "unknown_function", "eval"),
    ("y = g(2)\ng(t) = t\ny", "unknown_function", "g"),
    ("1 + exp()", "arguments", "exp()"),
    ("relu(x, slope=2)", "arguments", "relu(x, slope=2)"),
    ("f(a, b) = a*b\nf(1)", "arguments", "f(1)"),
    ("f(a) = a\nf(1, a=2)", "arguments", "f(1, a=2)"),
    ("clamp(x)", "arguments", "clamp(x)"),
    ("x + 'a'", "arguments", "'a'"),
    ("n = 2.5\nsum(zeros(n))", "arguments", "zeros(n)"),
    ("[1, 2] + [1, 2, 3]", "shape", "[1, 2] + [1, 2, 3]"),
    ("A = [[1, 2], [3]]\nsum(A)", "shape", "A"),
    ("v = [1, 2]\nv.sum(axis=1)", "shape", "v.sum(axis=1)"),
    ("v = [1, 2, 3]\nv.reshape(2, 2)", "shape", "v.reshape(2, 2)"),
    ("v = [1, 2]\n1 if v > 0 else 2", "shape", "v > 0"),
    ("a, b = 1, 2, 3", "shape", "a, b"),
    ("A = ones((2, 2))\nA[0, 2]", "index", "A[0, 2]"),
    ("v = [1, 2]\nv[0.5]", "index", "v[0.5]"),
    ("x = 2\nx[0:1]", "index", "x[0:1]"),
    ("p = {'a': 1}\np['b']", "index", "p['b']"),
    ("cross_entropy([a, b], 2)", "index", "cross_entropy([a, b], 2)"),
    ("class A:\n    pass", "syntax", "class A"),
    ("m = torch.nn.Conv3d(2, 1, 1)", "unsupported", "torch.nn.Conv3d"),
    ("v = [1, 2]\n(v*v).backward([2, 3, 4])", "shape", "(v*v).backward([2, 3, 4])"),
    ("import os\nos.system('ls')", "unsupported", "os.system"),
    (r"\sum_{i + j = 3} x_i", "unsupported", r"\sum"),
]


@pytest.mark.parametrize(("source", "code", "cause"), FAULTS)
def test_a_fault_is_refused_at_its_cause(source, code, cause, refusal, text_at):
    error = refusal(source)
    assert error.code == code
    assert text_at(source, error.span) == (cause or source)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("tnah(x)", "Did you mean tanh?"),
        ("sqr(x)", "Did you mean sqrt?"),
        ("def layer(t): return t\nlayre(x)", "Did you mean layer?"),
        ("x = 0,5", "decimal comma"),
        ("ones((2, 3)) @ ones((2, 3)) * x", "(2, 3) and (2, 3)"),
    ],
)
def test_an_error_says_the_likely_fix(source, words, refusal):
    assert words in str(refusal(source))


@pytest.mark.parametrize(
    ("source", "inputs", "options"),
    [
        ("x", {"z": 1}, {}),
        ("y = 2*x", {"y": 1}, {}),
        ("x", {"x": [[1, 2], [3]]}, {}),
        ("x", {"x": [1, [2]]}, {}),
        ("x", {"x": "1"}, {}),
        ("x", {"x": None}, {}),
        ("θ", {"θ": 1, "theta": 2}, {}),
        ("x", {}, {"output": "z"}),
    ],
)
def test_a_request_that_does_not_fit_the_program_is_refused(source, inputs, options, refusal):
    assert refusal(source, inputs, **options).code == "request"


NESTINGS = {
    "brackets": lambda n: "(" * n + "x" + ")" * n,
    "sums": lambda n: "(1 + " * n + "x" + ")" * n,
    "calls": lambda n: "sin(" * n + "x" + ")" * n,
    "bare calls": lambda n: "sin " * n + "x",
    "signs": lambda n: "-" * n + "x",
    "signed brackets": lambda n: "-(" * n + "x" + ")" * n,
    "powers": lambda n: "x^" * n + "x",
    "methods": lambda n: "x" + ".tanh()" * n,
    "fractions": lambda n: r"\frac{1}{" * n + "x" + "}" * n,
    "conditionals": lambda n: "1 if x > 9 else " * n + "x",
    "recursion": lambda n: f"def f(k):\n    return x if k == 1 else x*f(k - 1)\nf({n})*x",
    "blocks": lambda n: "".join(" " * k + "if x > 0:\n" for k in range(n)) + " " * n + "y = x*x",
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_works_up_to_the_limit_and_no_further(kind, refusal):
    program = run(NESTINGS[kind](200))
    assert read(NESTINGS[kind](200), program=program)
    assert refusal(NESTINGS[kind](201)).code == "limit"


@pytest.mark.parametrize("sign", ["+", "*", "/", " and ", "<="])
def test_a_flat_chain_of_any_length_is_not_nesting(sign, solve):
    source = sign.join(["x"] * 5_000)
    assert solve(source, {"x": 1}).value == (5_000 if sign == "+" else 1)
    assert len(read(source)) == 1


@pytest.mark.parametrize(
    "source",
    [
        "x" + " " * 100_000,
        "x" * 101,
        "zeros(6_000_001)",
        "zeros((0, 10^9))",
        "eye(10^6)",
        "np.random.randn(10^5, 10^5)",
        "arange(10^12)",
        "linspace(0, 1, 10^12)",
        "list(range(10^12))",
        "sum(range(10^12))",
        "sum(ones((3000, 1)) * ones(3000))",
        "A = ones((2000, 2000))\nA @ A",
        "sum(ones((3000, 1)) @ ones((1, 3000)))",
        "sum(ones((1, 3000))[zeros(3000)])",
        "sum(stack([ones(30000) for i in range(300)]))",
        "a = [x, x]\nfor i in range(60):\n    a = [a, a]\nsum(a)",
        "a = [x, x]\na.append(a)\na[0] = a\na[1] = a\nsum(a)",
        "a = [x, x]\nwhile True:\n    a.extend(a)",
        "s = 'ab'\nwhile True:\n    s = s + s",
        "def f(t): return f(t)\nf(x)",
    ],
    ids=lambda source: source[:40],
)
def test_too_much_is_refused_before_it_is_made(source, refusal):
    started = time.process_time()
    assert refusal(source).code == "limit"
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(work=5_000), "5,000 steps"),
        (Limits(seconds=0.01), "0.01 seconds"),
        (Limits(nodes=100), "100 nodes"),
    ],
)
def test_a_limit_is_a_setting_and_its_error_names_it(limits, words, refusal):
    assert words in refusal("while True:\n    x = x*x", limits=limits).message


def test_an_oversized_input_is_refused(refusal):
    assert refusal("sum(x)", {"x": np.zeros(11)}, limits=Limits(cells=10)).code == "limit"


def test_without_limits_nothing_is_refused(solve):
    assert solve("(" * 300 + "n" * 200 + ")" * 300, {"n" * 200: 2}, limits=None).value == 2


@pytest.mark.parametrize(
    "source", ["9**9**9 + x", "10^400 + x", "1" + "0" * 5_000 + " + x", "factorial(10^9) + x"]
)
def test_huge_whole_numbers_overflow_like_any_others(source, solve):
    outcome = solve(source, {"x": 1})
    assert (outcome.value, outcome.warnings) == (np.inf, ["non_finite"])
