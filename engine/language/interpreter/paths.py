"""The name of a leaf that no assignment at the top level has named: the path that reaches it."""

from collections.abc import Iterator

from ...groups import Span
from ..runtime.budget import Budget
from ..runtime.data import SCALARS, Closure, Datum, Instance, Method
from ..runtime.inputs import entry_name
from ..runtime.tensor import Tensor
from .context import Context

_DEEPEST = 12


def path_to(context: Context, leaf: Tensor, span: Span) -> str | None:
    """Such as `layers[0].weight`, from the outermost name. It is empty within an object under construction.

    A leaf that nothing reaches, as in `nn.Linear(2, 1)(x)`, has no gradient that the program could read.
    """
    seen: set[int] = set()
    is_under_construction = False
    for function, scope in [("", context.top), *context.calls]:
        is_under_construction |= function == "__init__"
        for name, value in scope.variables.items():
            own = f"{function}.{name}" if function and name in context.script.appearances else name
            for path, each in _tensors(context.budget, own, value, seen, span):
                if each is leaf:
                    return "" if is_under_construction else path[: context.budget.limits.name]
    return None


def _tensors(
    budget: Budget, name: str, value: Datum, seen: set[int], span: Span, depth: int = 0
) -> Iterator[tuple[str, Tensor]]:
    budget.spend(1, span)
    if id(value) not in seen and depth <= _DEEPEST:
        seen.add(id(value))
        if type(value) is Tensor:
            yield name, value
        for path, part in _parts(name, value):
            yield from _tensors(budget, path, part, seen, span, depth + 1)


def _parts(name: str, value: Datum) -> Iterator[tuple[str, Datum]]:
    if type(value) is Instance:
        yield from ((f"{name}.{key}", each) for key, each in value.attributes.items())
    elif type(value) is Method:
        yield name, value.owner
    elif type(value) is Closure:
        own = value.scope.variables if value.scope.parent else {}
        yield from ((f"{name}.{key}", each) for key, each in own.items())
    elif type(value) is dict:
        yield from ((entry_name(name, key), each) for key, each in value.items())
    elif type(value) in (list, tuple) and value and type(value[0]) not in SCALARS:
        yield from ((f"{name}[{at}]", each) for at, each in enumerate(value))
