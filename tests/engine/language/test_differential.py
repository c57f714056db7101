"""Random pasted programs agree with the real libraries, or are refused. Nearly all must agree."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
TOOLS = runpy.run_path(str(HERE / "differential.py"))


def test_numpy_programs_have_numpys_values_and_the_slopes_of_those():
    outcomes, compared = [], 0
    for seed in range(150):
        source = TOOLS["program"](seed, "np")
        (value, slopes), ours = TOOLS["in_numpy"](source), TOOLS["in_backsweep"](source)
        outcomes.append(ours is not None)
        if ours:
            assert ours[0] == pytest.approx(value, rel=1e-9, abs=1e-9), source
            for name, (direction, slope) in slopes.items():
                found = (ours[1][name] * direction).sum()
                assert found == pytest.approx(slope, rel=1e-4, abs=1e-4), source
                compared += 1
    assert np.mean(outcomes) > 0.95
    assert compared > 250


def test_pytorch_programs_have_the_numbers_that_pytorch_gave():
    outcomes = []
    for case in json.loads((HERE / "differential_from_pytorch.json").read_text()):
        ours = TOOLS["in_backsweep"](case["source"])
        outcomes.append(ours is not None)
        if ours:
            assert ours[0] == pytest.approx(case["value"], rel=1e-7, abs=1e-7), case["source"]
            for name, wanted in case["gradients"].items():
                np.testing.assert_allclose(ours[1][name], wanted, 1e-7, 1e-7, equal_nan=False)
    assert np.mean(outcomes) > 0.85  # One line in twenty writes behind the graph's back.
