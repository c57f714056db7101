"""The shared cases, whose numbers are PyTorch's, through `run` and the backward sweep."""

import json
from pathlib import Path

import numpy as np
import pytest
from backsweep.engine.language import read

FILES = sorted((Path(__file__).parents[2] / "cases").glob("*.json"))
CASES = [case for file in FILES for case in json.loads(file.read_text(encoding="utf-8"))]
GOOD = [pytest.param(case, id=case["id"]) for case in CASES if "error" not in case]
BAD = [pytest.param(case, id=case["id"]) for case in CASES if "error" in case]


@pytest.mark.parametrize("case", GOOD)
def test_a_case_has_its_value_and_gradients(case, solve):
    outcome = solve(case["source"], case.get("inputs"))
    floor = case.get("tolerance", case.get("floor", 1e-12))
    np.testing.assert_allclose(outcome.value, np.array(case["value"], float), rtol=1e-9, atol=floor)
    finite = np.isfinite(outcome.value).all()
    for name, wanted in case["gradients"].items():
        if isinstance(wanted, str):
            finite = False
            assert not np.isfinite(outcome.gradients[name])
        else:
            np.testing.assert_allclose(outcome.gradients[name], wanted, rtol=1e-9, atol=floor)
    if "nodes" in case:
        assert len(outcome.operations) == case["nodes"]
    # Non-finite nodes are warned of after the sweep, and not by the language.
    if finite and "warns" in case and not case["id"].startswith("edge"):
        assert bool(outcome.warnings) == case["warns"]
    if "warns" not in case:
        assert set(outcome.warnings) <= {"default"}
    assert read(case["source"], case.get("inputs"), program=outcome.program)


@pytest.mark.parametrize("case", BAD)
def test_a_faulty_case_is_refused_at_its_cause(case, refusal, text_at):
    error = refusal(case["source"], case.get("inputs"))
    assert error.code == case["error"]
    assert case.get("at", "") in text_at(case["source"], error.span)
