"""Each formula in a view, read back from its TeX, gives the numbers that the view shows beside it."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from backsweep.engine.limits import Limits
from backsweep.server.answers.table import QUESTIONS

read = runpy.run_path(str(Path(__file__).parents[2] / "engine/arrays/reader.py"))["read"]

# The matrices are square where they can be, since a wrong axis or a missing transpose then still fits.
SHAPES = dict.fromkeys("ABKQ", (3, 3)) | dict.fromkeys("bpz", (3,)) | {"c": (3, 1), "r": (1, 3), "s": ()}
SHAPES |= {"T": (2, 3, 3), "I": (2, 1, 5, 5), "F": (2, 1, 2, 2), "G": (1, 2, 2, 2), "g": (2,)}
GIVEN = {name: np.random.default_rng(ord(name)).uniform(-1, 1, shape) for name, shape in SHAPES.items()}
LINES = [
    "exp(z)/sum(exp(z))",
    "exp(A)/sum(exp(A), axis=1, keepdims=True)",
    "exp(A)/sum(exp(A), axis=1)",
    "A - max(A, axis=0) * max(B, axis=1, keepdims=True)",
    "sum(A, axis=1) * mean(B, axis=0)",
    "sum(A + b)",
    "sum(A @ B)",
    "mean(tanh(A @ B + b) * c)",
    "sum(sum(A * c, axis=1) * b) * s",
    "sum(T, axis=1) @ A",
    "sum(T * c + r, axis=(0, 2))",
    "mean(T, axis=2, keepdims=True) * T",
    "(A @ B) * K",
    "K * (A @ B) - Q",
    "tanh(A @ z) * (B @ p)",
    "softmax(Q @ K.T / 2) @ A",
    "softmax(A, axis=0) * B",
    "sum(log_softmax(A * s))",
    "A.T @ B.T + K",
    "A @ A.T",
    "tanh(A.T) * B + A",
    "sum(A.T, axis=1) * b",
    "T @ A + c",
    "z @ A @ z",
    "z[:, None] * p + A",
    "sum(T.reshape(2, 9), axis=1) * g",
    "T.reshape(6, 3) @ A * 2",
    "A[:, 0] * A[:, 1] + z",
    "tanh(A[1:] @ z)",
    "tanh(concatenate([z, p]) * 2)",
    "tanh(concatenate([A, B], axis=0) @ z)",
    "tanh(concatenate([A, B], axis=1) * s)",
    "sum(tensor([s, z[1], s*s]) * p)",
    "(A - mean(A, axis=1, keepdims=True)) / sqrt(var(A, axis=1, keepdims=True) + 1)",
    "z / norm(z) - std(A, axis=1)",
    "logsumexp(-A, axis=1) * -z",
    "(A % 0.4) * B * s",
    "-(s * z) / (1 + p^2) - -z",
    "mse(A @ B, K) + mean(abs(A))",
    "maximum(A, b) * where(B > 0, K, c)",
    "detach(A) @ B + A",
    "cumprod(A * 2, axis=1) * b",
    "cumprod(z * 2)",
    "sum(conv2d(I, F, g))",
    "conv2d(conv2d(I, F) * 2, G) * s",
    "avg_pool2d(conv2d(I, F), 2) * s",
    "s^2 * tanh(s * z[0]) / (1 - s)",
]


def view_of(line, **fields):
    request = {"source": f"y = {line}\nL = sum(sin(y))", "spare_inputs": GIVEN, "include": ["view"]}
    return QUESTIONS["graph"].ask(request | fields, Limits())["view"]


def by_name(view, numbers):
    shown = [
        (box, numbers[at])
        for at, box in enumerate(view["boxes"])
        if box["shape"] or box["kind"] != "constant"
    ]
    return {box["name"]["tex"]: np.reshape(each, box["shape"]) for box, each in shown}


def assert_same(found, wanted, tex):
    """NaN in `wanted` is a cell that the step does not speak of."""
    found = np.broadcast_to(found, wanted.shape) if found.size != wanted.size else found.reshape(wanted.shape)
    np.testing.assert_allclose(np.where(np.isnan(wanted), np.nan, found), wanted, 2e-3, 1e-6, err_msg=tex)


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize("drawing", ["boxes", "names"])
@pytest.mark.parametrize("line", LINES)
def test_what_is_printed_gives_what_is_shown(line, drawing, mode):
    direction = {name: np.cos(GIVEN[name]) for name in GIVEN if re.search(rf"(?<!\.)\b{name}\b", line)}
    view = view_of(line, drawing=drawing, mode=mode, direction=direction if mode == "forward" else None)
    boxes, final = view["boxes"], [np.zeros(len(box["cells"])) for box in view["boxes"]]
    for step in (step for step in view["steps"] if "after" in step):
        final[step["into"]][step["cells"]] = step["after"]
    values, adjoints = by_name(view, [box["values"] for box in boxes]), by_name(view, final)
    hidden = np.zeros((2, 2, 4, 4))
    windows = {64: (GIVEN["I"], {"kernel": GIVEN["F"]}), 18: (hidden, {"kernel": GIVEN["G"]})}
    windows[16] = hidden, {"axes": 2, "kernel_size": 2}
    for box in (box for box in boxes if "formula" in box):
        assert_same(read(box["formula"], values), values[box["name"]["tex"]], box["formula"])
    stated = 0
    for step in (step for step in view["steps"] if "edge" in step):
        edge = view["edges"][step["edge"]]
        if "formula" in edge:
            assert_same(read(edge["formula"], values), np.array(edge["local"]), edge["formula"])
        elif "sides" in edge and r"\partial" not in edge["rule"]:
            passed = [np.full(len(each), np.nan) for each in final]
            passed[step["into"]][step["cells"]] = step["passed"]
            receiver, added = edge["sides"]
            wanted = read(receiver, values, by_name(view, passed))
            assert_same(read(added, values, adjoints, windows=windows), wanted, edge["rule"])
        else:
            continue
        stated += 1
    assert stated or mode == "forward"


def rule_for(name, line, drawing):
    view = view_of(line, drawing=drawing)
    return next(edge for edge in view["edges"] if view["boxes"][edge["source"]]["name"]["text"] == name)


@pytest.mark.parametrize("drawing", ["boxes", "names"])
def test_the_rule_for_a_transposed_operand_is_for_the_matrix_that_is_drawn(drawing):
    edge = rule_for("K", "tanh(Q @ K.T)", drawing)
    assert edge["sides"][0].startswith(r"\underbrace{\adj{K}")
    assert r"\local{Q}" in edge["sides"][1]
    if drawing == "boxes":
        assert [each["tex"] for each in edge["product"]][1:] == ["Q", r"{\adj{K}}"]


@pytest.mark.parametrize(
    ("name", "line", "part"),
    [
        ("z", "exp(z)/sum(exp(z))", r"\left(\sum_{\text{all cells}}"),
        ("c", "tanh(A + c)", r"\sum_{\text{axis }1}"),
        ("F", "conv2d(conv2d(I, F), G)", r"\text{positions }q"),
    ],
)
def test_a_sum_says_what_it_is_over(name, line, part):
    assert part in rule_for(name, line, "names")["rule"]
