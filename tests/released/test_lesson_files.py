"""Lesson files of `format = 1`. The copies here use every field of that format between them."""

from pathlib import Path

import httpx
import pytest


def test_released_lesson_files_give_the_same_scenes_and_words(start_server, released, lost):
    with start_server("--lessons", str(Path(__file__).with_name("lessons"))) as (address, _):
        for id_, then in released("lessons").items():
            assert lost(then, httpx.get(f"{address}/api/v1/lessons/{id_}", timeout=60).json()) == [], id_


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("lessons").iterdir()), ids=lambda path: path.stem
)
def test_a_released_lesson_file_opens_in_the_page_and_is_saved_as_it_was(post, path):
    file = path.read_text(encoding="utf-8")
    saved = post("lessons/review", draft=post("lessons/review", file=file)["draft"])
    assert (saved["file"], saved["mistakes"]) == (file, [])
