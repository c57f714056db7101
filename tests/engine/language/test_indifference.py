"""In code, comments, the print of a variable and a consistent renaming never change the graph."""

import ast
import json
import random
from pathlib import Path

import pytest
from backsweep.engine.language import run

FILES = sorted((Path(__file__).parents[2] / "cases").glob("*.json"))
COMMENTS = ["# print(w)", "# loss.backward()", r"# \frac{dL}{dw} = 2x", "# import torch", "# lr = 0.1; x^T"]
NAMES = [
    "lr",
    "eta",
    "loss",
    "epoch",
    "bias",
    "theta",
    "kumquat",
    "w1",
    "target",
    "err",
    "X",
    "hidden",
    "eps",
]


def is_whole_python(case):
    if "error" in case or case.get("inputs") or "import " not in case["source"]:
        return False
    try:
        ast.parse(case["source"])
    except SyntaxError:
        return False
    return "[64" not in case["source"] and "784" not in case["source"]


CODE = [
    pytest.param(case["source"], id=case["id"])
    for file in FILES
    for case in json.loads(file.read_text(encoding="utf-8"))
    if is_whole_python(case) and not case.get("may_refuse")
]


def graph_of(source):
    graph = run(source).graph
    runs = [(each.start, each.stop, getattr(each, "op", None)) for each in graph.runs]
    return runs, graph.runs.edges, graph.values.tobytes(), graph.outputs


def with_comments(source, rng):
    return "\n".join(
        f"{line}  {rng.choice(COMMENTS)}" for line in ast.unparse(ast.parse(source)).splitlines()
    )


def with_prints(source, rng):
    tree = ast.parse(source)
    for block in [each for each in ast.walk(tree) if type(getattr(each, "body", None)) is list]:
        for at, statement in reversed(list(enumerate(block.body, 1))):
            names = [each.id for each in getattr(statement, "targets", ()) if isinstance(each, ast.Name)]
            if names and not isinstance(block, ast.ClassDef) and rng.random() < 0.7:
                block.body.insert(at, ast.parse(f"print({names[0]})").body[0])
    return ast.unparse(tree)


def renamed(source, rng):
    parts = list(ast.walk(tree := ast.parse(source)))
    names = [each for each in parts if isinstance(each, ast.Name)]
    fixed = {getattr(each, key, None) for each in parts for key in ("arg", "attr", "name", "asname")}
    fixed |= {name for each in parts if isinstance(each, ast.Global) for name in each.names}
    own = sorted({each.id for each in names if isinstance(each.ctx, ast.Store)} - fixed - {"_"})
    spare = sorted(set(NAMES) - fixed - {each.id for each in names})
    pool = [*own, *spare]
    new = dict(zip(own, rng.sample(pool, len(own)), strict=True))
    for each in names:
        each.id = new.get(each.id, each.id)
    return ast.unparse(tree)


@pytest.mark.parametrize("source", CODE)
def test_the_graph_stays(source):
    rng, graph = random.Random(source), graph_of(source)
    for change in (with_comments, with_prints, renamed):
        assert graph_of(changed := change(source, rng)) == graph, changed
