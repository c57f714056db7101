"""The inverse and the determinant, by elimination in the table's own operations."""

from functools import partial
from typing import Protocol

import numpy as np

from ...arrays.cells import CELL, cell_of, numbers_of
from ...groups import Span
from ...operations import OPERATIONS
from .arithmetic import Arithmetic
from .data import PLAIN, Datum, number_of
from .guards import Guards
from .tensor import Kind, Library, datum_of

Rows = list[list[Datum]]
_WORST_CONDITION = 1e13


class Run(Protocol):
    arithmetic: Arithmetic
    guards: Guards


def is_square(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and shape[0] == shape[1] > 0


def rows_of(run: Run, matrix: Datum, span: Span) -> Rows:
    return [row.items() for row in run.arithmetic.tensor(matrix, span)]


def inverse(run: Run, matrix: Datum, span: Span, library: Library = Library.MATHEMATICS) -> Datum:
    cells = run.arithmetic.cells(matrix, span)
    size, mark = len(cells), run.arithmetic.recorder.mark()
    run.arithmetic.budget.spend(size**3, span)
    numbers = numbers_of(cells)
    if np.isfinite(numbers).all() and not np.linalg.cond(numbers) < _WORST_CONDITION:
        message = "This matrix is singular, or nearly so, and has no inverse that can be trusted."
        run.arithmetic.recorder.warn("singular", message, span)
    rows: Rows = [
        [*row, *(int(at == place) for place in range(size))]
        for at, row in enumerate(rows_of(run, matrix, span))
    ]
    for column in range(size):
        _bring_up_pivot(run, rows, column, span)
        _eliminate(run, rows, column, [at for at in range(size) if at != column], span)
    result = np.array([list(map(complex, row[size:])) for row in rows], CELL)
    return grouped(run, mark, "inverse", datum_of(result, Kind.FLOAT, library), span)


def determinant(run: Run, matrix: Datum, span: Span, library: Library = Library.MATHEMATICS) -> Datum:
    apply, mark = partial(applied, run, span), run.arithmetic.recorder.mark()
    rows = rows_of(run, matrix, span)
    size, result = len(rows), 1
    run.arithmetic.budget.spend(size**3, span)
    for column in range(size - 2):
        if _bring_up_pivot(run, rows, column, span):
            result = apply("neg", result)
        result = apply("mul", result, rows[column][column])
        _eliminate(run, rows, column, list(range(column + 1, size)), span)
    # The last block needs no division, so a singular matrix of two rows keeps its gradient.
    last = rows[-1][-1]
    if size > 1:
        (a, b), (c, d) = (row[-2:] for row in rows[-2:])
        last = apply("sub", apply("mul", a, d), apply("mul", b, c))
    whole = cell_of(apply("mul", result, last))
    return grouped(run, mark, "det", datum_of(whole, Kind.FLOAT, library), span)


def _bring_up_pivot(run: Run, rows: Rows, column: int, span: Span) -> bool:
    """Whether rows were swapped. Any pivot gives the same result, so only a poor one is passed over."""
    best = max(range(column, len(rows)), key=lambda at: abs(number_of(rows[at][column])))
    if abs(number_of(rows[column][column])) >= abs(number_of(rows[best][column])) / 100:
        best = column
    rows[column], rows[best] = rows[best], rows[column]
    if column < len(rows) - 1:
        run.guards.truth(rows[column][column], span)  # At inputs that make it 0, choose again.
    return best != column


def _eliminate(run: Run, rows: Rows, column: int, others: list[int], span: Span) -> None:
    """The columns up to this one are never read again, so they are left as they are."""
    apply, own = partial(applied, run, span), rows[column]
    for place in range(column + 1, len(own)):
        if _is_not(own[place], 0):
            own[place] = apply("div", own[place], own[column])
            for row in (rows[at] for at in others):
                row[place] = apply("sub", row[place], apply("mul", row[column], own[place]))


def applied(run: Run, span: Span, name: str, *operands: Datum) -> Datum:
    if name == "mul" and not _is_not(operands[0], 1):
        return operands[1]
    return run.arithmetic.apply(OPERATIONS[name], operands, span, [span] * len(operands))


def _is_not(cell: Datum, constant: int) -> bool:
    return type(cell) not in PLAIN or cell != constant


def grouped(run: Run, mark: Datum, label: str, result: Datum, span: Span) -> Datum:
    run.arithmetic.recorder.awaits_name(run.arithmetic.recorder.group(mark, "call", label, span), result)
    return result
