"""`print`. Its text goes nowhere, but what it computes may draw random numbers or change an array."""

from collections.abc import Generator
from contextlib import contextmanager

from ...problems import ProgramError
from ..runtime.derivatives import Derivatives
from ..syntax import tree
from .context import Context


def run_print(context: Context, statement: tree.Print) -> None:
    for part in statement.parts:
        with only_showing(context, is_needed=any(map(_draws, part.walk()))):
            context.evaluate(part)


def _draws(part: tree.Tree) -> bool:
    """Whether it is a random draw that we lack, without which all later draws would be other numbers."""
    return isinstance(part, tree.Reference) and part.module == "unknown" and "rand" in part.name


@contextmanager
def only_showing(context: Context, *, is_needed: bool = False) -> Generator[None]:
    """The block adds to the graph only what the output needs, and what we lack for it is no fault."""
    recorder, mark = context.recorder, context.recorder.mark()
    kept = context.is_showing, context.last, context.local, context.stored, context.reads, context.unread
    warnings, branches, sweeps = dict(recorder.warnings), dict(context.branches), len(context.passes.losses)
    derivatives, context.machine.derivatives = context.machine.derivatives, Derivatives()
    context.is_showing, context.unread = True, set()
    try:
        yield
    except ProgramError as error:
        if error.code == "limit" or is_needed or len(context.passes.losses) > sweeps:
            raise
    finally:
        context.is_showing, context.last, context.local, context.stored, context.reads, context.unread = kept
        context.machine.derivatives = derivatives
        if len(context.passes.losses) == sweeps:  # Else it has trained, as in `print(train())`.
            recorder.leave_out(mark)
            recorder.warnings, context.branches = warnings, branches


def only_prints(statement: tree.Statement) -> bool:
    match statement:
        case tree.If():
            return all(only_prints(each) for arm in statement.arms for each in arm.body)
        case tree.For() | tree.With():
            return all(map(only_prints, statement.body))
        case _:
            return isinstance(statement, tree.Print)
