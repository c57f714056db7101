"""Which kind of number each operation gives, and any value as a `Tensor`."""

from collections.abc import Iterable, Mapping

import numpy as np

from ...groups import Span
from ...operations import COMPARISONS
from ...problems import ProgramError
from ...value import Value
from .budget import Budget
from .data import LISTS, SCALARS, Datum, Ranked, misuse
from .tensor import Kind, Library, Tensor

TESTS = frozenset(op.name for op in COMPARISONS)
POSITIONS = frozenset({"argmax", "argmin"})
ROUNDINGS = frozenset({"floor", "ceil", "round", "trunc"})
_KEEP_MASKS = frozenset("max min first_max first_min where detach identity mul matmul abs sign".split())  # noqa: SIM905
_KEEP_WHOLE = frozenset("add sub neg pow mod floordiv sum square clamp relu cumprod".split())  # noqa: SIM905

_OF_PLAIN = {bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT}


def result_kind(name: str, operands: Iterable[Kind], library: Library) -> Kind:
    if name in TESTS:
        return Kind.BOOL
    if name in POSITIONS or (name in ROUNDINGS and not library):
        return Kind.INT
    if name in _KEEP_WHOLE:
        return max(*operands, Kind.INT)
    if name in _KEEP_MASKS or name in ROUNDINGS:
        return max(list(operands)[name == "where" :])
    return Kind.FLOAT


def kind_of(number: Datum, known: Mapping[Value, Kind]) -> Kind:
    """`known` has the nodes that stand for Python's own integers and truth values."""
    if type(number) is not Value:
        return _OF_PLAIN[type(number)]
    return Kind.BOOL if number.op.name in TESTS else known.get(number, Kind.FLOAT)


def as_tensor(value: Datum, span: Span, budget: Budget, known: Mapping[Value, Kind]) -> Tensor:
    """A number, an array or nested lists. One level at a time, so that repeats are counted."""
    if type(value) in SCALARS:
        return Tensor(np.array(value, object), kind_of(value, known))
    value = value.values if type(value) is Ranked else value  # Only its values could be meant.
    if type(value) is Tensor and not value.root.unknown:
        budget.spend(value.cells.size, span)
        return value
    level: list[Datum] = [value]
    shape: list[int] = []
    tensors: list[Tensor] = []
    are_cells = [False]
    """Per item of the level, whether it came out of a tensor, which has said what kind it is."""
    while not set(map(type, level)) <= SCALARS:
        for at, each in enumerate(level):
            if type(each) is Tensor and not each.root.unknown:
                budget.allocate([len(level), *each.shape], span)
                tensors.append(each)
                level[at], are_cells[at] = each.cells.tolist(), True
            elif type(each) not in SCALARS and type(each) not in LISTS:
                raise misuse(each, "a number or an array", span)
        lengths = sorted({() if type(each) in SCALARS else (len(each),) for each in level})
        if len(lengths) > 1:
            message = f"Rows of shape {lengths[0]} and {lengths[1]} do not make an array."
            raise ProgramError("shape", message, span, "Give every row the same length.")
        if lengths[0]:
            shape += lengths[0]
            budget.allocate(shape, span)
            level = [cell for row in level for cell in row]
            are_cells = [each for each in are_cells for _ in range(shape[-1])]
    kinds = {kind_of(each, known) for each, is_cell in zip(level, are_cells, strict=True) if not is_cell}
    return Tensor(
        np.fromiter(level, object, len(level)).reshape(shape),
        max(kinds.union(each.kind for each in tensors), default=Kind.FLOAT),
        max((each.library for each in tensors), default=Library.MATHEMATICS),
    )
