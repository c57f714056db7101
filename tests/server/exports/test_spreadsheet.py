import csv
import io

import pytest
from backsweep.server.exports.spreadsheet import inert


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_each_step_is_a_row_at_full_precision(exported):
    found = rows(exported("csv", "x/y"))
    assert [row["kind"] for row in found] == ["evaluate"] * 3 + ["seed", "push", "push"]
    assert (found[2]["name"], found[2]["value"]) == ("f", repr(2 / -3))
    assert (found[4]["operand_name"], found[4]["local"]) == ("x", repr(1 / -3))
    assert found[0]["adjoint"] == found[4]["after"]


def test_forward_mode_has_tangents(exported):
    found = rows(exported("csv", "x*y", mode="forward"))
    assert [row["tangent"] for row in found if row["kind"] == "evaluate"] == ["1.0", "", "-3.0"]


def test_a_faulty_sweep_is_marked_beside_the_correct_adjoints(exported):
    found = rows(exported("csv", "x + x", bug="overwrite"))
    assert (found[0]["bug"], found[0]["adjoint"], found[0]["correct_adjoint"]) == ("overwrite", "1.0", "2.0")
    assert [row["step"] for row in found if row["first_wrong"]] == ["5"]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(1)", "' @SUM(1)"),
        ("a;-b", "a;'-b"),
        ("\t+1", "\ufffd+1"),
        ("p.a-b", "p.a-b"),
    ],
)
def test_text_never_starts_a_formula(text, written):
    assert inert(text) == written


def test_names_are_made_inert_in_every_column(exported, hostile):
    text = exported("csv", hostile)
    assert ";'=cmd" in text
    assert ";=cmd" not in text
