"""`raise` and `try`. Only what Python surely raises can be caught, and any other error stays a refusal."""

import builtins

from ...problems import ProgramError
from ..runtime.data import Opaque
from ..syntax import tree
from .context import Context, Exit

_EXCEPTIONS = {
    name: each
    for name, each in vars(builtins).items()
    if isinstance(each, type) and issubclass(each, Exception)
}


def run_raise(context: Context, statement: tree.Raise) -> None:
    message, exception = "The program reached this raise.", _EXCEPTIONS.get(statement.exception)
    raise ProgramError("arguments", message, statement.span, "Try other inputs.", exception=exception)


def run_try(context: Context, statement: tree.Try) -> Exit | None:
    tried, *arms = (each for each in statement.arms if isinstance(each, tree.TryArm))
    if statement.catches_assert:
        message = "An assert is not checked here, so a try cannot catch it."
        raise ProgramError("unsupported", message, tried.header, "Test the condition with an if.")
    blocks = {each.keyword: each.body for each in arms}
    try:
        leaving = _attempt(context, tried, [each for each in arms if each.keyword == "except"], blocks)
    except ProgramError as error:
        if error.exception and (leaving := context.execute(blocks.get("finally", []))):
            return leaving
        raise
    return context.execute(blocks.get("finally", [])) or leaving


def _attempt(
    context: Context, tried: tree.TryArm, handlers: list[tree.TryArm], blocks: dict[str, list[tree.Statement]]
) -> Exit | None:
    try:
        with context.arithmetic.raising(bool(handlers)):
            leaving = context.execute(tried.body)
    except ProgramError as error:
        names = {each.__name__ for each in error.exception.mro()} if error.exception else set[str]()
        handler = next((each for each in handlers if names & set(each.catches or names)), None)
        if handler is None:
            raise
        if handler.name:
            context.scope.variables[handler.name] = Opaque(
                "An error can only be printed.", None, handler.header
            )
        return context.execute(handler.body)
    return leaving or context.execute(blocks.get("else", []))
