"""Answers keep to the published schema, whatever is asked."""

import pytest
from backsweep.server.http.app import create_app
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

SCHEMA = create_app().openapi()
MODELS = SCHEMA["components"]["schemas"]
POSTS = {path: methods["post"] for path, methods in SCHEMA["paths"].items() if "post" in methods}
FROM_A_FILE = POSTS.pop("/api/v1/source")

SOURCES = [
    "x*w",
    "log(x)/w + sqrt(-x)",
    "x = [0, 1, 2]\ny = [1, 3, 5]\nmean((w*x - y)**2)",
    "for i in range(3):\n    if w > 0:\n        w = relu(w*x)\n[w, x]",
    "x +* w",
]
NEEDED = {"wrt": ["w"], "format": "csv", "ranges": [[-1, 1]]}
ODD = [
    None,
    True,
    0,
    -1,
    3,
    1e308,
    5e-324,
    2**70,
    "",
    "NaN",
    "x",
    "\0",
    [],
    ["x"],
    [[1], []],
    {},
    {"x": "Infinity"},
]


def model_of(operation):
    return MODELS[
        operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
    ]


def choices(field):
    """What the schema itself offers for a field: its words, and the ends of its range."""
    found = [*field.get("enum", []), *(int(field[end]) for end in ("minimum", "maximum") if end in field)]
    found += [[each] for each in field.get("items", {}).get("enum", [])]
    return found + [each for arm in field.get("anyOf", []) for each in choices(arm)]


def assert_documented(operation, response):
    content = operation["responses"][str(response.status_code)]["content"]
    if schema := content[response.headers["Content-Type"].partition(";")[0]].get("schema"):
        Draft202012Validator(schema | {"components": SCHEMA["components"]}).validate(response.json())


def test_every_model_is_a_valid_schema_without_tuples(client):
    for model in MODELS.values():
        Draft202012Validator.check_schema(model)
    assert "prefixItems" not in client.get("/openapi.json").text


@pytest.mark.parametrize("path", POSTS)
@settings(max_examples=40)
@given(data=st.data())
def test_any_request_gets_a_documented_answer(client, path, data):
    model = model_of(POSTS[path])
    fields = model["properties"]
    source = data.draw(st.sampled_from(SOURCES))
    lesson = f"title = 'T'\nsource = '''{source}'''\n[[captions]]\ntext = 'A'"
    body = {name: NEEDED.get(name) for name in model.get("required", [])}
    body |= {"source": source} if "source" in fields else {"file": lesson}
    for name in data.draw(st.lists(st.sampled_from(list(fields)), max_size=2)):
        body[name] = data.draw(st.sampled_from(choices(fields[name]) or ODD) | st.sampled_from(ODD))
    assert_documented(POSTS[path], client.post(path, json=body))


@pytest.mark.parametrize("path", POSTS)
def test_the_examples_succeed(client, path):
    model = model_of(POSTS[path])
    plain = {name: NEEDED.get(name) for name in model.get("required", [])} | {"source": SOURCES[2]}
    for body in model.get("examples", [plain]):
        response = client.post(path, json=body)
        assert response.status_code == 200, response.text
        assert_documented(POSTS[path], response)


@pytest.mark.parametrize("name", ["", "a.py", "a.md", "a.ipynb", "\0"])
def test_any_file_gets_a_documented_answer(client, name):
    for data in [b"", b"x", b"\xff", b"```\n", b"[" * 9999, b'{"cells": [3]}', b"x" * 100_001]:
        assert_documented(FROM_A_FILE, client.post("/api/v1/source", params={"name": name}, content=data))


def test_each_named_example_of_a_check_finds_a_mistake(client):
    for example in POSTS["/api/v1/check"]["requestBody"]["content"]["application/json"]["examples"].values():
        answer = client.post("/api/v1/check", json=example["value"]).json()
        assert "fail" in [each["verdict"] for each in (answer, *answer.get("claims", {}).values())]


def test_every_route_is_under_one_heading():
    assert all(len(each["tags"]) == 1 for path in SCHEMA["paths"].values() for each in path.values())


def test_the_lists_and_a_lesson_keep_to_the_schema(client):
    name = client.get("/api/v1/lessons").json()[0]["id"]
    for path in ("/api/v1/operations", "/api/v1/lessons", "/api/v1/lessons/{name}", "/healthz"):
        assert_documented(SCHEMA["paths"][path]["get"], client.get(path.format(name=name)))


def test_a_training_state_at_the_last_iteration_can_be_sent_back(post):
    state = {"iteration": 10**12, "gradient": [], "velocity": [], "square": []}
    for _ in range(2):
        state = post("train", source="w^2", wrt=["w"], steps=1, state=state)["state"]
    assert state["iteration"] == 10**12


def test_a_wrong_method_is_told_every_right_one(client):
    assert set(client.put("/api/v1/graph").headers["Allow"].split(", ")) == {"GET", "HEAD", "POST"}
