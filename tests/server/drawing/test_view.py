"""What must hold of any view, however it is folded: right numbers, and a drawing that can be read."""

import itertools
import random
import re

import numpy as np
import pytest
from backsweep.engine.limits import Limits
from backsweep.server.sweeping.requests import SweepRequest
from backsweep.server.sweeping.swept import Swept

PROGRAMS = {
    "shared": "tanh(x*y + x) * exp(y)",
    "calls": "def g(a):\n  return a*a + 2*a\ns = x\nfor i in range(6):\n  h = g(s)/9\n  s = s + h*y\ns + h",
    "arrays": "A = [[1, 2], [4, 5], [3, 6]]\nv = [1, -0.7]\nh = relu(A@v + x)\nsum(h*h) + A[0, 1]*max(v)",
    "layers": "W = [[1,-1],[.5,2]]; h = [1,2]\nfor i in range(3): h = tanh(W.T @ h)\nmse(softmax(h), [0,1])",
    "branches": "y = x if x > 9 else where(x > 0, 2*x, detach(x))\ndead = 1/x\ny*y",
    "wide": "M = np.random.default_rng(0).normal(size=(30, 3))\ncross_entropy(M*2, arange(30) % 3)",
    "array output": "v = [1, 2]\n[v[0], v[0]*v[1], v[0]]",
}


def swept(source, limits=Limits(), **fields):  # noqa: B008
    return Swept(SweepRequest(source=source, **fields), limits)


def foldings(source, **fields):
    """The program as it opens, fully opened, and after a seeded walk of openings and followings."""
    yield swept(source, open=["*"], **fields)
    rng, opened, follow = random.Random(source), [], []
    for _ in range(6):
        current = swept(source, open=opened, follow=follow, **fields)
        yield current
        if closed := [box for box in current.view()["boxes"] if box.get("folded")]:
            box = rng.choice(closed)
            if box["follows"] and rng.random() < 0.5:
                follow = [*follow, rng.choice(box["cells"])]
            else:
                opened = [*opened, box["id"]]


def replay(view):
    """Each shown node's final adjoint, checking on the way that every step adds up."""
    sums = {}
    for step in view["steps"]:
        for cell, before, passed, after in zip(
            *(step.get(key, []) for key in ("cells", "before", "passed", "after")), strict=True
        ):
            node = view["boxes"][step["into"]]["cells"][cell]
            assert before == sums.get(node, 0)
            sums[node] = after
            yield before, passed, after, node


@pytest.mark.parametrize(
    "fields",
    [{}, {"mode": "forward"}, {"bug": "order"}, {"bug": "no_zeroing"}, {"memory": "checkpoint"}],
    ids=str,
)
@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_the_steps_shown_add_up_to_the_sweeps_own_numbers(source, fields):
    for each in foldings(source, **fields):
        view, final = each.view(), {}
        for before, passed, after, node in replay(view):
            assert before + passed == pytest.approx(after, rel=1e-12, abs=1e-12)
            final[node] = after
        shown = {node for box in view["boxes"] for node in box["cells"]}
        assert final == {node: total for node, total in each.trace.totals.items() if node in shown}


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_a_box_pushes_only_once_its_adjoint_is_final(source):
    for each in foldings(source):
        view, pushed = each.view(), set()
        assert all(edge["source"] < edge["target"] for edge in view["edges"])
        for step in view["steps"]:
            assert step.get("into") not in pushed
            pushed |= {step["box"]} if step["kind"] == "push" else set()


def curve(points, flow):
    t = np.linspace(0, 1, 12)[:, None]
    for start, end in itertools.pairwise(np.array(points)):
        along = np.array([1, 0] if flow == "right" else [0, 1]) * (end - start) / 2
        yield (
            (1 - t) ** 3 * start
            + 3 * (1 - t) ** 2 * t * (start + along)
            + 3 * (1 - t) * t**2 * (end - along)
            + t**3 * end
        )


def corners(rectangles):
    low = np.array([(each["x"], each["y"]) for each in rectangles])
    return low, low + [(each["width"], each["height"]) for each in rectangles]


@pytest.mark.parametrize("flow", ["right", "down"])
@pytest.mark.parametrize("name", [*PROGRAMS, "mazur-2-2-2", "micrograd-readme", "mit-babylonian"])
def test_no_box_covers_another_and_no_edge_runs_through_one(cases, name, flow):
    for each in foldings(PROGRAMS.get(name) or cases[name]["source"], flow=flow):
        view = each.view()
        low, high = corners([*view["boxes"], *(edge["stub"] for edge in view["edges"] if "stub" in edge)])
        assert ((low[:, None] < high) & (low < high[:, None])).all(axis=2).sum() == len(low)
        assert (low >= 0).all()
        assert (high <= (view["width"], view["height"])).all()
        points = np.concatenate([piece for edge in view["edges"] for piece in curve(edge["points"], flow)])
        assert not ((points[:, None] > low + 1) & (points[:, None] < high - 1)).all(axis=2).any()


def test_changing_a_number_moves_no_box(cases):
    def places(**inputs):
        view = swept(cases["mazur-2-2-2"]["source"], inputs=inputs).view()
        return [(box["id"], box["x"], box["y"], box["width"]) for box in view["boxes"]]

    assert places() == places(w1=-123456.789, i2=1e-30)


def test_a_network_opens_as_a_handful_of_boxes_with_the_matrix_rules(cases):
    view = swept(cases["relu-regression"]["source"]).view()
    rules = {view["boxes"][edge["source"]]["name"]["text"]: edge["rule"] for edge in view["edges"]}
    assert len(view["boxes"]) == 14
    assert rules["W1"].index(r"X^{\top}") < rules["W1"].index(r"\adj{v{}_{1}}")
    assert rules["X"].index(r"\adj{v{}_{1}}") < rules["X"].index(r"W{}_{1}^{\top}")
    assert r"\sum_{\text{batch}}" in rules["b1"]


def test_a_fused_loss_shows_prediction_minus_target(cases):
    last = swept(cases["tanh-classifier"]["source"]).view()["edges"][-1]
    assert (
        r"\frac{\operatorname{softmax}_{\text{axis }1}(\mathit{scores}) - \text{target}}{5}" in last["rule"]
    )
    assert "prediction − target" in last["note"]


def test_softmax_states_its_own_rule_and_a_variance_is_one_box():
    view = swept("z = [1, 2, 4]\np = softmax(z)\nvar(p)").view()
    assert [box["label"] for box in view["boxes"]] == ["", "softmax", "var"]
    assert view["edges"][0]["sides"][1] == r"\local{p} \odot (\adj{p} - \langle \adj{p}, \local{p}\rangle)"


def test_following_a_cell_shows_the_scalars_that_made_it(cases):
    view = swept(cases["relu-regression"]["source"], follow=[129]).view()
    [box] = [index for index, box in enumerate(view["boxes"]) if box["id"] == "129"]
    operands = [
        view["boxes"][edge["source"]]["name"]["text"] for edge in view["edges"] if edge["target"] == box
    ]
    assert operands == [f"X[0, {k}]" for k in range(4)] + [f"W1[{k}, 0]" for k in range(4)]


@pytest.mark.parametrize("name", ["long-sum", "deep-chain", "relu-regression"])
def test_a_large_graph_folds_to_the_limits_and_is_not_refused(cases, name):
    view = swept(cases[name]["source"], Limits(boxes=120, drawn_edges=200), open=["*"]).view()
    assert len(view["boxes"]) <= 120
    assert len(view["edges"]) <= 200
    assert view["crowded"]


def test_far_uses_of_one_weight_start_at_stubs(cases):
    view = swept(cases["unrolled-loop"]["source"], open=["*"]).view()
    assert len(view["boxes"]) == 202
    assert sum("stub" in edge for edge in view["edges"]) >= 95


def test_a_name_assigned_again_gets_a_version_and_unnamed_nodes_avoid_the_programs_names():
    names = [box["name"]["text"] for box in swept("v1 = 2\nh = v1*v1\nh = h*h + h").view()["boxes"]]
    assert names == ["v1", "h(1)", "u1", "h(2)"]


def test_paths_add_up_to_the_gradient(cases):
    view = swept(cases["colah-backprop"]["source"]).view()
    assert [sorted(path["product"] for path in box["paths"]) for box in view["boxes"][:2]] == [[2], [2, 3]]


def test_kinks_ties_and_stopped_gradients_are_noted_on_their_edges():
    view = swept("relu(x) + max(x, 0) + detach(x) + relu(x - 1)", inputs={"x": 0}).view()
    notes = " ".join(edge.get("note", "") for edge in view["edges"])
    assert all(words in notes for words in ("kink at 0", "a tie", "stops the gradient", "gate is closed"))


def test_an_array_opens_into_two_rows_and_the_rest_and_the_rest_into_round_ranges():
    source = "v = zeros(300)\nsum(v*v)"

    def pieces(*opened):
        boxes = swept(source, open=list(opened)).view()["boxes"]
        return {box["name"]["text"]: box["id"] for box in boxes if box["name"]["text"].startswith("v[")}

    first = pieces("v#1")
    assert list(first) == ["v[0]", "v[1]", "v[2:300]"]
    assert list(pieces("v#1", first["v[2:300]"]))[2:] == ["v[2:100]", "v[100:200]", "v[200:300]"]


def test_rows_of_a_product_keep_the_products_rule():
    view = swept("A = ones((5, 3))\nB = ones((3, 2))\nC = A @ B\nsum(C)", open=["matmul#1"]).view()
    [rest] = [index for index, box in enumerate(view["boxes"]) if box["name"]["text"] == "C[2:5]"]
    rules = [edge["rule"] for edge in view["edges"] if edge["target"] == rest]
    bare = [re.sub(r"\\(underbrace|vphantom\{_1\}|local|,)|[{}]", "", rule) for rule in rules]
    assert bare == [
        r"\adjA[2:5]_3\times3 \adds \adjC[2:5]_3\times2B^\top_2\times3",
        r"\adjB_3\times2 \adds A[2:5]^\top_3\times3\adjC[2:5]_3\times2",
    ]


@pytest.mark.parametrize(
    ("left", "right", "rules"),
    [
        ((4, 2, 3), (4, 3, 2), ["product", "product"]),
        ((1, 2, 3), (4, 3, 2), ["summed", "product"]),
        ((4, 2, 3), (3, 2), ["product", "summed"]),
        ((3,), (4, 3, 2), ["general", "general"]),
        ((4, 2, 3), (3,), ["general", "general"]),
    ],
)
def test_a_stacked_products_rule_sums_over_the_batch_or_stays_general(left, right, rules):
    edges = swept(f"A = ones({left})\nB = ones({right})\nsum(A @ B)").view()["edges"][:2]
    kinds = [
        "general" if "partial" in each["rule"] else "summed" if "batch" in each["rule"] else "product"
        for each in edges
    ]
    assert kinds == rules


def test_reversing_three_axes_is_not_written_as_a_transpose():
    edges = swept("A = ones((2, 3, 4))\nB = ones((4, 2, 2))\nsum(A.T @ B)").view()["edges"]
    assert r"A[\dots]^{\top}" in edges[1]["rule"]


@pytest.mark.parametrize(
    ("operation", "key"), [("A + ones((1, 3))*x", "add#1"), ("A @ (ones(3)*x)", "matmul#1")]
)
def test_opened_rows_keep_a_rule_of_their_own(operation, key):
    view = swept(f"A = ones((6, 3))\nC = {operation}\nsum(C)", open=[key]).view()
    rules = [
        edge["rule"] for edge in view["edges"] if view["boxes"][edge["target"]]["name"]["text"] == "C[2:6]"
    ]
    assert len(rules) == 2
    assert not any("partial" in rule for rule in rules)
