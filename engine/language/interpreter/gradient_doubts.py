"""Warnings for a text whose `.grad` would end up holding something other than what the sweep finds."""

from ...arrays.cells import numbers_of
from ...groups import Span
from ..builtins.housekeeping import CHANGES_GRADIENT
from ..runtime.data import Datum, held_number, is_gradient, is_numeric
from ..runtime.tensor import Library, Tensor
from ..syntax import tree
from .context import Context

_HARMLESS = frozenset({"zero_", "detach_", "requires_grad_"})


def doubt_repeat(context: Context, span: Span) -> None:
    message = (
        "backward is called more than once, and only this last call counts. In Python their gradients "
        "add up unless they are zeroed. To see that total, call backward once, on the sum of the outputs."
    )
    context.recorder.warn("backward", message, span)


def doubt_own_backward(context: Context, owner: Datum, span: Span) -> None:
    """A home-made node's `backward` calls itself too, so only the top level's calls count."""
    if context.scope is context.top and held_number(owner) is not owner:
        if context.has_own_backward:
            doubt_repeat(context, span)
        context.has_own_backward = True


def doubt_stored_gradient(
    context: Context, target: tree.Attribute | tree.Index, owner: Datum, value: Datum
) -> None:
    """`w.grad = value`, `w.grad.data = value` or `w.grad[0] = value`, unless that zeroes it."""
    if type(owner) is Tensor:
        changes = owner.library is Library.TORCH and _is_grad(target) and not _is_zero(context, value, target)
    else:
        is_whole = isinstance(target, tree.Attribute) or _takes_all(target.index)
        changes = is_gradient(owner) and _is_grad(target.owner)
        changes = changes and not (is_whole and _is_zero(context, value, target))
    if changes:
        context.recorder.warn("backward", CHANGES_GRADIENT, target.span)


def doubt_gradient_method(context: Context, call: tree.Call, method: tree.Attribute, owner: Datum) -> None:
    """`w.grad.clamp_(-1, 1)`."""
    match call.arguments:
        case [tree.Literal(value=0)] if method.name in ("fill_", "mul_"):
            return
        case _ if is_gradient(owner) and _is_grad(method.owner) and method.name not in _HARMLESS:
            context.recorder.warn("backward", CHANGES_GRADIENT, call.span)
        case _:
            return


def _is_grad(part: tree.Expression) -> bool:
    if isinstance(part, tree.Attribute) and part.name == "data":
        part = part.owner
    return isinstance(part, tree.Attribute) and part.name == "grad"


def _takes_all(index: tree.Expression) -> bool:
    return all(
        isinstance(each, tree.Slice) or (isinstance(each, tree.Literal) and each.value is ...)
        for each in index.walk()
    )


def _is_zero(context: Context, value: Datum, target: tree.Expression) -> bool:
    return value is None or (
        is_numeric(value) and not numbers_of(context.arithmetic.cells(value, target.span)).any()
    )
