"""A lesson as the page gets it: steps found, numbers filled in, and claims checked."""

import re
from typing import Any

from pydantic import with_config
from typing_extensions import TypedDict

from ...engine.limits import Limits
from ...engine.problems import ProgramError, line_and_column
from ..wire import DOCUMENTED
from .facts import FactError, Facts, holds, written
from .format import Press
from .loading import LoadedLesson

_QUOTED_FACT = re.compile(r"\{\{(\w+ [^{}|]+?)(?:\|(\d\d?))?\}\}")


@with_config(DOCUMENTED)
class Caption(TypedDict):
    text: str
    """Plain text, with `$mathematics$` and code between backticks."""
    answer: str | None
    press: Press | None
    """The button of the Train panel that it asks for."""
    scene: dict[str, Any]
    """What to show with it, in the fields of a link."""


def captions_of(lesson: LoadedLesson, limits: Limits) -> list[Caption]:
    return [_caption(lesson, index, limits) for index in range(len(lesson.content.captions))]


def _caption(lesson: LoadedLesson, index: int, limits: Limits) -> Caption:
    entry = lesson.content.captions[index]
    scene = lesson.content.scene_of(entry)
    facts = Facts(scene, entry.request, limits)

    def filled(text: str) -> str:
        return _QUOTED_FACT.sub(
            lambda found: written(facts.get(found[1]), int(found[2] or 4) or 1), text.strip()
        )

    if entry.press and scene.get("panel") != "train":
        raise lesson.error('There is no button to press without panel = "train".', index, "press")
    key = "step"
    try:
        step = facts.locate(entry.step)
        key = "text"
        text = filled(entry.text)
        key = "answer"
        answer = entry.answer and filled(entry.answer)
        key = "claims"
        for fact, claim in entry.claims.items():
            if not holds(value := facts.get(fact), claim):
                raise FactError(
                    f"The claim that '{fact}' is {claim} does not hold: it is {written(value, 8)}."
                )
    except FactError as error:
        raise lesson.error(str(error), index, key) from None
    except ProgramError as error:
        if error.span is None:
            raise lesson.error(str(error), index, "" if key == "step" else key) from None
        raise lesson.source_error(
            str(error), index, line_and_column(scene["source"], error.span[0])[0]
        ) from None
    scene |= {"step": "end" if entry.step == "end" else step}
    return {"text": text, "answer": answer, "press": entry.press, "scene": scene}
