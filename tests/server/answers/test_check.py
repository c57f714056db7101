import pytest
from backsweep.engine.limits import Limits
from backsweep.server.answers.table import QUESTIONS


def test_a_check_answers_with_a_verdict_and_a_row_per_input(post):
    answer = post("check", source="x*y + sum(w^2)", inputs={"x": 2, "y": 3, "w": [1, 2]}, wrt=["w", "x"])
    assert (answer["verdict"], answer["sampled"], answer["step"]) == ("pass", False, 1e-5)
    w, x = answer["rows"]
    assert [(entry["label"], entry["analytic"]) for entry in w["entries"]] == [("w[0]", 2), ("w[1]", 4)]
    assert x["entries"][0]["numerical"] == pytest.approx(3)
    assert answer["worst"] == max(w["worst"], x["worst"]) < 1e-7
    assert w["norm_error"] < 1e-7


def test_the_bug_the_precision_and_the_step_reach_the_check(post):
    program = {"source": "x = 0.7\ntanh(x)*x"}
    assert post("check", **program, bug="overwrite")["verdict"] == "fail"
    assert post("check", **program, dtype="float32")["rows"][0]["reason"] == "rounding"
    assert post("check", **program, step=0.1)["rows"][0]["reason"] == "curvature"


def test_freeing_detached_values_fails_and_says_why(post):
    answer = post("check", source="x = 3\nx*detach(x)", free_detached=True)
    assert (answer["verdict"], answer["detached"]) == ("fail", True)
    assert "finds 3 and central differences 6" in answer["message"]
    assert "detached" in answer["message"]


def test_a_sample_and_an_array_outputs_weights_are_reported(post):
    answer = post("check", source="x = ones(5)\nx[:2] * sum(x)", samples=3)
    assert (answer["sampled"], len(answer["rows"][0]["entries"]), len(answer["seed"])) == (True, 3, 2)
    [row] = post("check", source="x = 3\n[x, x^2]", seed=[0, 1])["rows"]
    assert row["entries"][0]["analytic"] == 6


def test_what_has_no_number_is_null(post):
    branch = post("check", source="x = 0\nx if x > 0 else -x")
    assert (branch["worst"], branch["rows"][0]["entries"][0]["numerical"]) == (None, None)
    nothing = post("check", source="2 + 3", include=["curves"])
    assert (nothing["verdict"], nothing["rows"]) == ("inconclusive", [])
    assert set(nothing["curves"]["float64"]["central"]) == {None}


def test_the_curves_do_not_depend_on_the_requests_precision(post):
    body = {"source": "x = 0.7\nsin(x)", "include": ["curves"]}
    curves = post("check", **body)["curves"]
    assert curves == post("check", **body, dtype="float32")["curves"]
    assert len(curves["steps"]) == len(curves["float32"]["one_sided"]) == 29


def test_claims_may_be_numbers_or_formulas(post):
    claims = {"x": "y*exp(x)", "y": 2.72, "w": [2, 5]}
    answer = post("check", source="x = 1\ny = 2\nw = [1, 2]\ny*exp(x) + w @ w", claims=claims)
    verdicts = {name: finding["verdict"] for name, finding in answer["claims"].items()}
    assert verdicts == {"x": "pass", "y": "pass", "w": "fail"}
    assert answer["claims"]["w"]["right"] == [2, 4]


def test_an_unreadable_claim_fails_alone(post):
    claims = {"x": "y*(z", "y": "x*z", "z": None}
    x, y, z = post("check", source="x, y, z = 2, 3, 4\nx*y*z", claims=claims)["claims"].values()
    assert (x["verdict"], x["claimed"], x["right"]) == ("fail", None, 12)
    assert (x["unreadable"]["code"], x["unreadable"]["span"]) == ("syntax", [2, 3])
    assert (y["verdict"], "unreadable" in y, "unreadable" in z) == ("pass", False, True)


@pytest.mark.parametrize(
    "body",
    [
        {"inputs": {"x": "NaN"}},
        {"inputs": {"x": "Infinity"}, "claims": {"x": "x"}},
        {"inputs": {"x": 1.7e308}, "step": 1e300, "claims": {"x": "2x"}},
        {"inputs": {"x": 1e60}, "dtype": "float32", "bug": "in_place"},
        {"step": 1e-300, "seed": "NaN"},
        {"seed": 0, "claims": {"x": "1e999"}},
        {"wrt": [], "claims": {"x": "Infinity"}},
    ],
)
def test_extreme_numbers_get_an_answer_and_no_failure(client, body):
    answer = client.post("/api/v1/check", json={"source": "floor(x) + x*x", "include": ["curves"], **body})
    assert answer.status_code in (200, 422)
    assert answer.json().get("verdict") != "fail"


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ({"wrt": ["z"]}, "request", "z is no input"),
        ({"wrt": ["x", "x"]}, "request", "twice"),
        ({"wrt": ["n"]}, "request", "no derivative"),
        ({"step": 0}, "request", "step"),
        ({"seed": [1, 2]}, "shape", "seed"),
        ({"claims": {"z": 1}}, "request", "z is no input"),
        ({"bug": "order"}, "limit", "work budget"),
    ],
)
def test_a_bad_request_is_told_its_cause(post, body, code, words):
    problem = post("check", 422, source="n = 40\nx = 1\nh = x\nfor i in range(n):\n    h = h + h\nh", **body)
    assert (problem["code"], words in problem["detail"]) == (code, True), problem


def test_an_input_without_a_value_is_warned_of(post):
    assert [each["code"] for each in post("check", source="x*y", inputs={"x": 2})["warnings"]] == ["default"]


def test_a_claim_may_use_the_names_in_the_drawing(post):
    claims = {"w": "2(v2 - y) v₂ (1 - v_2) x", "v2": "2(v2 - y)"}
    found = post("check", source="(sigmoid(w*x) - y)^2", wrt=[], claims=claims)["claims"]
    assert [each["verdict"] for each in found.values()] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("source", "last"), [("x = 0.7\ntanh(x)*x", "agree"), ("x = 1\n1e7 + x/1000", "float64")]
)
def test_following_the_advice_in_float32_comes_to_an_end(post, source, last):
    answer = post("check", source=source, dtype="float32")
    if "better_step" in answer:
        answer = post("check", source=source, dtype="float32", step=answer["better_step"])
    assert "better_step" not in answer
    assert last in answer["message"]


def test_a_network_that_is_drawn_is_checked_at_a_sample_of_each_input(post):
    source = """import torch, torch.nn as nn
net = nn.Sequential(nn.Linear(784, 128), nn.Tanh(), nn.Linear(128, 64), nn.Tanh(), nn.Linear(64, 10))
x = torch.randn(8, 784)
loss = nn.functional.cross_entropy(net(x), torch.arange(8))"""
    answer = post("check", source=source)
    assert " of the inputs' 115,658 numbers" in answer["message"]
    assert len(answer["rows"]) == 7
    for entry in (entry for row in answer["rows"] for entry in row["entries"]):
        assert entry["verdict"] != "fail"
        assert entry["analytic"] == pytest.approx(entry["numerical"], rel=1e-5, abs=1e-9)


def test_more_inputs_than_the_budget_allows_are_sampled_too():
    source = " + ".join(f"{at}*a{at}" for at in range(1, 41))
    answer = QUESTIONS["check"].ask({"source": source}, Limits(work=1_200))
    assert (answer["verdict"], answer["sampled"], len(answer["rows"])) == ("pass", True, 24)
