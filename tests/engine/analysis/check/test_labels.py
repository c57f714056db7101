"""A formula may rely on what labels are, and on nothing else about the point."""

import pytest
from backsweep.engine.analysis.check.claims import check_claim
from backsweep.engine.language import run

MODEL = "U = [[0.2, -0.5, 0.7], [0.9, 0.1, -0.3]]\nv = [0.4, -0.8]\nz = U.T @ v\np = softmax(z)\n"
LOSSES = [
    "-sum(q*log(p))",
    "-q @ log(p + 1e-12)",
    "-sum(log_softmax(z) * q)",
    "sum(q * (logsumexp(z) - z))",
    "cross_entropy(z, q)",
]
BATCH = "W = [[0.2, -0.5], [0.9, 0.1]]\nX = [[1, 2], [3, -1], [0.5, 0.2]]\n"
ROWS, COLUMNS = BATCH + "T = [[1, 0], [0, 1], [0, 1]]\n", BATCH + "T = [[1, 0, 0], [0, 1, 1]]\n"
LOGISTIC = "w = 0.3\nx = 2\nk = 1\na = sigmoid(w*x)\nL = -(k*log(a) + (1 - k)*log(1 - a))"
HINGE = "w = 0.1\nx = 2\nk = -1\ns = w*x\nL = relu(1 - k*s)^2"


def judged(source, name, claim):
    return check_claim(run(source), name, claim)


@pytest.mark.parametrize("labels", ["[0, 1, 0]", "[0.2, 0.7, 0.1]"])
@pytest.mark.parametrize("loss", LOSSES)
def test_prediction_less_target_is_right_for_any_spelling_of_the_loss(loss, labels):
    found = judged(f"q = {labels}\n{MODEL}J = {loss}", "v", "U @ (p - q)")
    assert (found.verdict, found.other_points) == ("pass", 3)


@pytest.mark.parametrize(
    ("source", "name", "claim"),
    [
        (f"q = [0, 1, 0]\n{MODEL}J = -log(q @ p)", "z", "p - q"),
        (f"q = [0, 1, 0]\n{MODEL}J = -sum(q*log(p))", "v", "U @ p - U[:, 1]"),
        (f"q = [0.2, 0.7, 0.1]\n{MODEL}J = sum(q*log(q/p))", "z", "p - q"),
        (f"q = [0, 0, 1]\nc = 0.1\n{MODEL}r = (1 - c)*q + c/3\nJ = -sum(r*log(p))", "z", "p - r"),
        (ROWS + "P = softmax(X @ W)\nL = -sum(T*log(P))/3", "W", "X.T @ (P - T)/3"),
        (COLUMNS + "P = softmax(W @ X.T, axis=0)\nL = -sum(T*log(P))", "W", "(P - T) @ X"),
        (LOGISTIC, "a", "where(k == 1, -1/a, 1/(1 - a))"),
        (LOGISTIC, "a", "-1/a"),
        (HINGE, "s", "2*(s - k)"),
    ],
)
def test_a_formula_may_rely_on_what_labels_are(source, name, claim):
    assert judged(source, name, claim).verdict == "pass"


@pytest.mark.parametrize(
    ("source", "name", "claim"),
    [
        ("y = 1\nx = 3\nf = y*x^2", "x", "2x"),
        ("y = 1\nx = 3\nf = y*log(x)", "x", "1/x"),
        ("y = 0\nw = 3\nx = 2\nL = (w*x - y)^2", "w", "2*w*x*x"),
        ("y = [[1, 0], [0, 1]]\nx = [0.3, 0.8]\nh = tanh(x)\nL = sum((y @ h)^2)", "h", "2*(y @ h)"),
        ("y = [[1, 0], [0, 1]]\nx = [0.3, 0.8]\np = softmax(x)\nL = sum((p @ y)^2)", "p", "2*p"),
        ("y = [1, 0]\nw = [0.3, 0.7]\nL = sum(y*w)^2", "w", "2*w*y"),
        ("c = 1\nw = 0.5\nx = 2\nh = w*x\nL = sigmoid(c*h)", "h", "L*(1 - L)"),
        (LOGISTIC, "a", "-k/a"),
        (HINGE, "s", "2*(1 - k*s)"),
        (f"q = [0.5, 0.5, 0]\n{MODEL}J = -sum(q*log(p))", "z", "p - 2*q*q"),
        (f"q = [0, 1, 0]\nc = 1\n{MODEL}J = -c*sum(q*log(p))", "z", "p - q"),
    ],
)
def test_luck_is_still_caught(source, name, claim):
    assert "only by luck" in judged(source, name, claim).message
