"""The cells of an array while a program runs. Each is a number, and may be a node too.

A node can be written into an array of plain numbers, and every view of that array has to see it. So there is
one encoding for both: a pair of the number and the node's id on the tape, where id 0 means "no node".
The pair is stored as a complex number, which NumPy rearranges at full speed, and which it makes of a plain
number unasked. Nothing ever computes with the pair.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..groups import Floats, Ids
from .shapes import Cells

CELL = np.dtype(complex)


class NodeRef:
    """One cell that is a node."""

    __slots__ = ("id", "number")

    def __init__(self, id_: int, number: float) -> None:
        self.id, self.number = id_, number

    def __complex__(self) -> complex:
        return complex(self.number, self.id)

    def __bool__(self) -> bool:
        return self.number != 0


def cells_of(numbers: ArrayLike, ids: ArrayLike = 0) -> Cells:
    cells = np.array(numbers, CELL, order="C")
    cells.imag = ids
    return cells


def cell_of(scalar: "NodeRef | float") -> Cells:
    return np.array(complex(scalar))


def numbers_of(cells: Cells) -> Floats:
    return np.array(cells.real, float, order="C")


def ids_of(cells: Cells) -> Ids:
    return cells.imag.astype(np.intp, order="C")


def nodes_in(cells: Cells) -> Ids:
    """The ids of those cells that are nodes."""
    ids = ids_of(cells).ravel()
    return ids[ids > 0]


def holds_nodes(cells: Cells) -> bool:
    return cells.dtype == CELL and bool(cells.size) and bool(cells.item(0).imag or cells.imag.any())


def scalar_of(cell: complex, plain: type = float) -> Any:
    """One cell as a `NodeRef`, or else as a number of Python's own."""
    if cell.imag:
        return NodeRef(int(cell.imag), cell.real)
    return plain(cell.real) if plain is float or cell.real.is_integer() else cell.real
