"""What we tell a user: errors that stop a program, and warnings that do not."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from .groups import Span

ErrorCode = Literal[
    "syntax", "unknown_function", "arguments", "shape", "index", "unsupported", "limit", "request"
]


class Fix(NamedTuple):
    """A correction, as an edit: `text` takes the place of `span`."""

    span: Span
    text: str
    label: str


class ProgramError(Exception):
    """A program or a request that cannot run: what is wrong, where, and the likely fix."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        span: Span | None = None,
        hint: str | None = None,
        fix: Fix | None = None,
        *,
        field: str | None = None,
        exception: type[Exception] | None = None,
    ) -> None:
        super().__init__(code, message, span, hint, fix)
        self.code: ErrorCode = code
        self.message = message
        self.span = span
        self.hint = hint
        self.fix = fix
        self.field = field
        """The part of the request that is at fault, where that is not the program's text."""
        self.exception = exception
        """What Python is known to raise here, which the program's own `except` may catch."""

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message


@contextmanager
def about(field: str) -> Generator[None]:
    """Lay any error in the block at this field of the request."""
    try:
        yield
    except ProgramError as error:
        error.field = field
        raise


class Notice(NamedTuple):
    """A warning: a guess that was made, or a number that went wrong."""

    code: str
    message: str
    node: int | None = None
    span: Span | None = None
    fix: Fix | None = None


def line_and_column(source: str, offset: int) -> tuple[int, int]:
    """Where a UTF-16 offset falls, both counted from 1 and the column in characters."""
    before = source.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "replace")
    lines = before.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return len(lines), len(lines[-1]) + 1
