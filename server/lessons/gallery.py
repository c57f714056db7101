"""Every lesson that a server offers."""

from itertools import pairwise
from pathlib import Path

from ...engine.limits import Limits
from .composing import Caption, captions_of
from .loading import BUILT_IN, LessonError, LoadedLesson, lesson_files, load

_OWN_SHELF = "From your instructor"


class Gallery:
    def __init__(self, folder: Path | None, limits: Limits) -> None:
        """An instructor's lessons come first, replace ours of the same name, and are checked at once."""
        self.lessons: dict[str, LoadedLesson] = {}
        self.captions: dict[str, list[Caption]] = {}
        """Of the lessons that have been composed so far."""
        if folder is not None:
            self._add_own(folder, limits)
        for shelf, built_in in BUILT_IN.items():
            for lesson in (load(path, shelf) for path in lesson_files(built_in)):
                self.lessons.setdefault(lesson.id, lesson)

    def _add_own(self, folder: Path, limits: Limits) -> None:
        if not (paths := lesson_files(folder)):
            raise LessonError(
                f"{folder}: {'It holds no .toml file' if folder.is_dir() else 'There is no such folder'}."
            )
        mistakes: list[str] = []
        for path in paths:
            try:
                lesson = load(path, _OWN_SHELF)
                if twin := self.lessons.get(lesson.id):
                    raise lesson.error(f"{twin.path.name} is the lesson '{lesson.id}' already.", None, "")
                self.lessons[lesson.id], self.captions[lesson.id] = lesson, captions_of(lesson, limits)
            except LessonError as error:
                mistakes.append(str(error))
        if mistakes:
            raise LessonError("\n".join(mistakes))

    def after(self, lesson: LoadedLesson) -> str | None:
        """The next lesson on the same shelf."""
        shelf = [each.id for each in self.lessons.values() if each.shelf == lesson.shelf]
        return dict(pairwise(shelf)).get(lesson.id)
