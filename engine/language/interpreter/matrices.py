"""What the notation `D^{-1/2}` does with a matrix."""

import numpy as np

from ...arrays.cells import cells_of, numbers_of
from ...groups import Span
from ...problems import ProgramError
from ..runtime.data import Datum
from ..runtime.matrices import applied, grouped, rows_of
from ..runtime.tensor import Kind, Library, datum_of
from .context import Context


def diagonal_power(context: Context, matrix: Datum, exponent: Datum, span: Span) -> Datum:
    """The `D^{-1/2}` of a matrix of degrees."""
    cells = context.arithmetic.cells(matrix, span)
    if np.any(numbers_of(cells) * (1 - np.eye(len(cells)))):
        hint = "Give it zeros off the diagonal. For a power of each cell, write pow(A, p)."
        raise ProgramError("unsupported", "Only a diagonal matrix can take this power.", span, hint)
    message = "The matrix is taken to be diagonal, so its other cells get no gradient from here."
    context.recorder.warn("diagonal", message, span)
    mark, result = context.recorder.mark(), cells_of(np.zeros(cells.shape))
    for at, row in enumerate(rows_of(context, matrix, span)):
        result[at, at] = complex(applied(context, span, "pow", row[at], exponent))
    return grouped(context, mark, "power", datum_of(result, Kind.FLOAT, Library.MATHEMATICS), span)
