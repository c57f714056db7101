"""Every example in the docs runs, and prints what the docs say that it prints."""

import doctest
import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from backsweep.engine.limits import Limits
from backsweep.server.lessons.gallery import Gallery

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

MODEL = "W = [[1, 0], [0, 1]]\nx = [1, 2]\nsum(tanh(W @ x))\n"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def examples(*languages):
    found = [(page.name, text) for page in PAGES for text in blocks(page, *languages)]
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[name for name, _ in found])


@examples("python")
def test_a_python_example_runs(text, address, tmp_path):
    script = text.replace("http://localhost:8000", address)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name
)
def test_a_python_transcript_is_true(page):
    test = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("module", ["value", "arrays.array", "arrays.functions", "reading.running"])
def test_a_docstrings_example_is_true(module):
    result = doctest.testmod(importlib.import_module(f"backsweep.engine.{module}"))
    assert (result.failed, result.attempted > 0) == (0, True)


@examples("console", "")
def test_a_command_succeeds_or_prints_what_is_shown(text, address, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(command):
        # Whatever follows a pipe is another program's business, and may not be installed.
        ours = command.partition(" | ")[0].replace("localhost:8000", address)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run(
            ["bash", "-c", ours],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
            check=False,
            **options,
        )

    if text.startswith("$ "):
        command, _, shown = text[2:].partition("\n")
        assert run(command).stdout.strip() == shown.strip()
    else:
        assert [run(command).returncode for command in text.splitlines()] == [0] * text.count("\n")


@examples("json")
def test_a_training_request_gives_the_losses_shown(text, post):
    assert post("train", **json.loads(text))["losses"] == [9, 2.25]


@examples("toml")
def test_a_lesson_loads(text, tmp_path):
    (tmp_path / "example.toml").write_text(text, encoding="utf-8")
    assert Gallery(tmp_path, Limits()).captions["example"][1]["text"].endswith("3 instead of 6.")


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
