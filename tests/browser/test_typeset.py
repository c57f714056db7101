"""Formulas are filled in from remembered forms. KaTeX on its own is the oracle."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

STATIC = Path(__file__).parents[2] / "static"

COMPARE = """
import { typeset, typesetAsWritten } from "./src/widgets/typeset";

globalThis.mismatches = (formulas) => {
  const [reused, fresh] = [0, 1].map(() => document.body.appendChild(document.createElement("p")));
  reused.style.width = fresh.style.width = "max-content";
  return formulas.filter((tex, index) => {
    const output = index % 7 ? "html" : "htmlAndMathml";
    typeset(tex, reused, output);
    typesetAsWritten(tex, fresh, output);
    for (const source of document.querySelectorAll("annotation")) source.textContent = "";
    const apart = (side) => Math.abs(reused[side] - fresh[side]) > 3;
    return reused.textContent !== fresh.textContent || apart("offsetWidth") || apart("offsetHeight");
  });
};
"""


def formulas_of(view):
    yield from (line["tex"] for line in view["reading"] if len(line["tex"]) < 300)
    for part in view["boxes"][:12] + view["edges"][:12]:
        yield from (
            part[key].replace(r"\adj", r"\bar") for key in ("formula", "worked", "rule") if key in part
        )


def test_every_formula_reads_and_measures_as_if_typeset_afresh(screen, post, cases):
    programs = [case for case in cases.values() if "error" not in case and len(case["source"]) < 200]
    views = [
        post("graph", source=case["source"], inputs=case.get("inputs", {}), include=["view"])["view"]
        for case in programs
        if "range(" not in case["source"]
    ]
    formulas = list(dict.fromkeys(tex for view in views for tex in formulas_of(view)))
    formulas += [
        r"\text{layer 00001, 12345.678901}",
        r"1.5{\cdot}10^{-138}",
        r"\underbrace{2}_{\textsf{a}} 10^2",
    ]
    bundler = [STATIC / "node_modules" / ".bin" / "esbuild", "--bundle"]
    script = subprocess.run(
        bundler, input=COMPARE, cwd=STATIC, capture_output=True, text=True, check=True
    ).stdout
    page = screen.open().page
    page.evaluate(script)
    page.evaluate("Promise.all([...document.fonts].map((font) => font.load()))")
    assert len(formulas) > 500
    assert page.evaluate("(formulas) => mismatches(formulas)", formulas) == []


def test_a_step_looks_the_same_however_it_was_reached(screen):
    source = "h = x\nfor t in range(80):\n    h = sin(w*h + t)"
    world, equations = screen.page.locator(".world"), screen.page.locator(".equations")

    def drawn(box):
        return screen.box(box).text_content(), screen.box(box).get_attribute("transform")

    screen.open(source, open=["*"], step=500)
    box = world.locator(".box.receiving").get_attribute("data-node")
    words, numbers, size = equations.text_content(), drawn(box), equations.locator("div").first.bounding_box()
    for step in (30, 31, 32, 33, 700, 701, 702, 703, 200):
        screen.scrubber.fill(str(step))
    expect(screen.box(box)).to_have_text("")
    screen.scrubber.fill("500")
    assert not re.search(r"\d", "".join(equations.locator(".spare").all_text_contents()))
    expect(equations).to_have_text(words)
    assert drawn(box) == numbers
    assert equations.locator("div").first.bounding_box() == pytest.approx(size, abs=1)
