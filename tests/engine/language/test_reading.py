"""The typeset reading shows how the text was parsed, and KaTeX accepts it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from backsweep.engine.language import read, run

ROOT = Path(__file__).parents[3]
KATEX = ROOT / "static" / "node_modules" / "katex"


@pytest.mark.parametrize(
    ("source", "tex"),
    [
        ("tanh(x*y + x) * exp(y)", r"f = \operatorname{tanh}(x\,y + x)\,e^{y}"),
        ("1/2x", r"f = \frac{1}{2}\,x"),
        ("-x^2 + (-x)^2", r"f = -x^{2} + (-x)^{2}"),
        ("sin x/2", r"f = \frac{\operatorname{sin}(x)}{2}"),
        ("xy^2 + x + y", r"f = x\,y^{2} + x + y"),
        ("xy^2", r"f = \mathit{xy}^{2}"),
        ("f*θ_1", r"g = f\,\theta_{1}"),
        ("x[y]^2", r"f = x\,y^{2}"),
        ("v = [1, 2]\nv[1]^2", r"f = v[1]^{2}"),
        ("w = 2\nw(x)^2", r"f = w\,x^{2}"),
        ("w = relu\nw(x)^2", r"f = (w(x))^{2}"),
        ("e = 2\nexp(e)", r"f = \operatorname{exp}(e)"),
        ("L(ŷ) = ŷ.abs()", r"L(\hat{y}) = \left|\hat{y}\right|"),
        ("(x*x).backward()", r"f = x\,x"),
        ("x *= a + b", r"x \gets x \cdot (a + b)"),
    ],
)
def test_the_last_line_reads_as_it_was_parsed(source, tex):
    assert read(source)[-1].tex == tex
    assert read(source, program=run(source))[-1].tex == tex


def test_there_is_a_line_for_each_statement_that_computes(text_at):
    source = (
        "import numpy as np\nn = 2\nrng = default_rng(0)\nW = rng.normal(size=n)/sqrt(n)\ns = 2\nh = s*W\n"
        "for t in range(n):\n    h = h*W\n    print(h)\nL = sum(h)\nL.backward()"
    )
    assert [(text_at(source, line.span)[:3], line.indent, line.is_data) for line in read(source)] == [
        ("n =", 0, True),
        ("rng", 0, True),
        ("W =", 0, True),
        ("s =", 0, True),
        ("h =", 0, False),
        ("for", 0, False),
        ("h =", 1, False),
        ("L =", 0, False),
    ]


def test_a_program_that_fails_when_it_runs_still_has_a_reading():
    assert read("v = [1, 2]\nv[5]")[-1].tex == "f = v[5]"


HOSTILE = r"""p = {'\href{a}{b} $ % ^ ~ _ # &': 1}""" + "\nж_ = f'{p}\u0301'\nfor _ in p: x = -x\nx"


def test_a_text_cannot_smuggle_in_a_command():
    assert r"\href" not in read(HOSTILE)[0].tex


@pytest.mark.skipif(not (KATEX.exists() and shutil.which("node")), reason="needs the front end's packages")
def test_katex_accepts_every_reading():
    files = [*(ROOT / "tests" / "cases").glob("*.json"), Path(__file__).with_name("pytorch_programs.json")]
    cases = [case for file in files for case in json.loads(file.read_text(encoding="utf-8"))]
    programs = [{"source": HOSTILE}, *(case for case in cases if "error" not in case)]
    lines = [line.tex for each in programs for line in read(each["source"], each.get("inputs"))]
    script = """
        const katex = require(process.argv[1]);
        const lines = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(lines.map((tex) => katex.renderToString(tex, { strict: false })).length);
    """
    done = subprocess.run(
        ["node", "-e", script, KATEX], input=json.dumps(lines), capture_output=True, text=True
    )
    assert done.stdout.strip() == str(len(lines)), done.stderr


@pytest.mark.parametrize(
    "source",
    ["[{'k': x}['k'] if x > 0 else 0, 1][0]", "sum(k*x for k in range(3))*((lambda k: k + x)(2))"],
)
def test_a_reading_with_a_dict_or_a_lambda_as_a_factor_parses_back(source, solve):
    assert solve(read(source)[0].tex).gradients == solve(source).gradients
