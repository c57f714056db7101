import base64

import numpy as np
import pytest


def packed(cells, dtype="float64"):
    cells = np.asarray(cells, np.dtype(dtype).newbyteorder("<"))
    return {"shape": list(cells.shape), "dtype": dtype, "data": base64.b64encode(cells.tobytes()).decode()}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("field", ["inputs", "spare_inputs"])
def test_a_packed_array_is_its_numbers(post, field, dtype):
    W = np.array([[0.1, -2, 3], [4, 5, 6]], dtype).astype(float)
    given = {field: {"W": packed(W, dtype)}, "claims": {"W": packed(2 * W, dtype)}}
    answer = post("graph", source="sum(W*W)", include=[], **given)
    assert (answer["gradients"]["W"], answer["claims"]["W"]["verdict"]) == ((2 * W).tolist(), "pass")


def test_a_packed_array_may_hold_what_is_not_finite(post):
    answer = post("graph", source="sum(v)", inputs={"v": packed([np.nan, -np.inf, 1])})
    assert answer["inputs"]["v"] == ["NaN", "-Infinity", 1]


def test_training_goes_on_from_a_packed_state(post):
    recipe = {"source": "sum((w - 1)^2)", "optimizer": "adam", "steps": 2}
    first = post("train", **recipe, inputs={"w": [3, -1]})
    state = first["state"] | {name: packed(first["state"][name]) for name in ("velocity", "square")}
    second = post("train", **recipe, inputs=first["inputs"], state=state)
    assert second["value"] == post("train", **recipe | {"steps": 4}, inputs={"w": [3, -1]})["value"]
    assert "square" in post("train", 422, **recipe, state=state | {"square": packed([-1, 1])})["detail"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"shape": [3]}, "'data' has 16 bytes, but this shape and dtype take 24"),
        ({"shape": [10**9, 0], "data": ""}, "inputs.v.shape"),
        ({"dtype": "int8"}, "inputs.v.dtype"),
        ({"data": "é!"}, "inputs.v"),
    ],
)
def test_a_faulty_packed_array_is_refused_with_the_cause(post, fault, words):
    assert words in post("graph", 422, source="sum(v)", inputs={"v": packed([1, 2]) | fault})["detail"]
