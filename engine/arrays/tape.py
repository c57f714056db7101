"""The tape: the nodes and groups of a computation, in the order that they are made.

Its ids are provisional. A graph has its inputs first, and more of those may still come.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..batches import Batch, Product
from ..graph import Graph
from ..groups import Floats, Group, GroupKind, Ids, Span
from ..kernels import rounded
from ..operations import CONSTANT, OPERATIONS
from ..row import Operation
from ..runs import Recipe, Runs, Scalars
from .cells import CELL, NodeRef, cell_of, cells_of, ids_of, numbers_of
from .shapes import Cells, Shape, matmul_shape

_DOT = OPERATIONS["dot"]


class Mark(NamedTuple):
    """Where a group would start."""

    nodes: int
    groups: int


class Tape:
    """The library keeps one for each operation. The interpreter keeps one for the run, and sets it limits."""

    def __init__(self, *, single: bool = False) -> None:
        self.single = single
        """Whether every value is rounded to single precision as it is made."""
        self.runs = Runs(first=1)
        self.values: Floats = np.zeros(64)
        """Per node, with room to spare at the end."""
        self.names: dict[int, str] = {}
        self.groups: list[Group] = []
        """The outermost ones, in order. Their `start` and `stop` count as `made` does."""
        self.made = 0
        """How many nodes there are that were not set aside."""
        self.aside: list[range] = []
        """The inputs, and whatever else has no place among the computed nodes of the graph."""
        self.span: Span | None = None
        """The text that is at work, if there is a text."""

    def allow(self, shape: Shape) -> None:
        """Told of each array before it is made."""

    def reserve(self, cells: int, edges: int = 0) -> None:
        """Told of an array operation before it is stored."""

    def scalar(self, op: Operation, operands: tuple[int, ...], value: float, span: Span | None) -> NodeRef:
        """Add one node, whose value has been worked out."""
        id_ = self.runs.add_scalar(Recipe(op, operands, span or self.span))
        if id_ == len(self.values):
            self._make_room()
        self.values[id_] = value = float(rounded(value)) if self.single else value
        self.made += 1
        return NodeRef(id_, value)

    def leaves(self, op: Operation, numbers: Floats, span: Span | None, name: str | None = None) -> Cells:
        """Add an input or a constant for each number."""
        if not numbers.ndim:
            return cell_of(self.scalar(op, (), numbers.item(), span))
        if not numbers.size:
            return cells_of(numbers)
        self.reserve(numbers.size)
        batch = self._added(Batch(self.runs.stop, op, numbers.shape, (), span or self.span, name))
        batch.own(self.values)[...] = rounded(numbers) if self.single else numbers
        return self._cells(batch)

    def batch(self, op: Operation, sides: Sequence[Cells], shape: Shape) -> Cells:
        """Add a node for each place in `shape`. The sides are as `Batch` has them, and hold only nodes."""
        return self._computed(Batch(self.runs.stop, op, shape, _as_ids(sides, shape), self.span))

    def product(self, a: Cells, b: Cells, *, columns_first: bool = False) -> Cells:
        """Add the `dot` nodes of `a @ b`, for matrices or stacks of them."""
        sides, shape = [a[..., :, None, :], b.mT[..., None, :, :]], matmul_shape(a.shape, b.shape)
        ids = _as_ids(sides[::-1] if columns_first else sides, shape)
        return self._computed(
            Product(self.runs.stop, _DOT, shape, ids, self.span, rows_at=int(columns_first))
        )

    def _computed(self, batch: Batch) -> Cells:
        self.reserve(batch.stored, batch.edges)
        self._added(batch).compute(self.values, single=self.single)
        return self._cells(batch)

    def _added(self, batch: Batch) -> Batch:
        self.runs.add_batch(batch)
        self.made += batch.stop - batch.start
        if batch.stop >= len(self.values):
            self._make_room()
        return batch

    def _make_room(self) -> None:
        values, self.values = self.values, np.zeros(4 * self.runs.stop)
        self.values[: len(values)] = values

    def _cells(self, batch: Batch) -> Cells:
        return cells_of(batch.own(self.values), batch.ids)

    def nodes(self, cells: Cells, span: Span | None = None) -> Cells:
        """The array with a constant node for each plain number in it."""
        if (cells.size == 1 and cells.item().imag) or not (is_plain := cells.imag == 0).any():
            return cells.astype(CELL, copy=False)
        if not is_plain.all():
            filled = cells.copy()
            filled[is_plain] = self.leaves(CONSTANT, cells.real[is_plain], span)
            return filled
        mark, constants = self.mark(), self.leaves(CONSTANT, numbers_of(cells), span)
        if cells.ndim:
            self.group(mark, "constant", "constant", span, constants)
        return constants

    def mark(self) -> Mark:
        return Mark(self.made, len(self.groups))

    def made_since(self, mark: Mark) -> bool:
        return self.made > mark.nodes

    def group(
        self, mark: Mark, kind: GroupKind, label: str, span: Span | None = None, cells: Cells | None = None
    ) -> Group | None:
        """Gather what was made since the mark, if anything was."""
        if not self.made_since(mark):
            return None
        group = Group(
            kind, label, mark.nodes, self.made, span or self.span, children=self.groups[mark.groups :]
        )
        group.cells = None if cells is None else ids_of(cells)
        self.groups[mark.groups :] = [group]
        return group

    def set_aside(self, first: int, mark: Mark) -> None:
        """Leave out what was made since the mark, at which the next id was `first`. It keeps its numbers."""
        while self.aside and self.aside[-1].start >= first:
            self.aside.pop()
        self.aside.append(range(first, self.runs.stop))
        self.made, self.groups[mark.groups :] = mark.nodes, []

    def numbered(self, inputs: Iterable[range]) -> tuple[Graph, Ids]:
        """The graph, still without outputs, and each node's id in it: −1 for one that is left out.

        The inputs, which were set aside, come first, in the order given. The graph takes over the tape's
        runs and groups, so the tape is of no more use.
        """
        stretches, start = list(inputs), 1
        offset = sum(map(len, stretches))
        for gap in [*self.aside, range(self.runs.stop, self.runs.stop)]:
            stretches += [range(start, gap.start)] if start < gap.start else []
            start = gap.stop
        ids, values, count = np.empty(self.runs.stop, np.intp), np.empty(offset + self.made), 0
        ids.fill(-1)
        for each in stretches:
            if len(each) == 1:  # As most inputs are, and NumPy's slices take ten times as long.
                ids[each.start], values[count] = count, self.values[each.start]
            else:
                ids[each.start : each.stop] = np.arange(count, count + len(each))
                values[count : count + len(each)] = self.values[each.start : each.stop]
            count += len(each)
        runs, id_of = Runs(), ids.data.__getitem__
        for each in stretches:
            for run in self.runs.between(each.start, each.stop):
                if isinstance(run, Scalars):
                    for op, operands, span in run.recipes[
                        max(0, each.start - run.start) : each.stop - run.start
                    ]:
                        runs.add_scalar(Recipe(op, tuple(map(id_of, operands)), span))
                else:
                    run.start, run.stop = runs.stop, runs.stop + run.stop - run.start
                    runs.add_batch(run)
                    run.sides = tuple(renumbered(side, ids) for side in run.sides)
        names = {id_of(id_): name for id_, name in self.names.items() if id_of(id_) >= 0}
        renumber(self.groups, ids, offset)
        return Graph(runs, values, [], names, self.groups), ids


def _as_ids(sides: Sequence[Cells], shape: Shape) -> tuple[Ids, ...]:
    return tuple(ids_of(side).reshape((1,) * (len(shape) + 1 - side.ndim) + side.shape) for side in sides)


def renumber(groups: Iterable[Group], ids: Ids, offset: int) -> None:
    """Fit a tape's groups to a graph whose nodes have these ids, the first computed one `offset`."""
    for group in groups:
        group.start, group.stop = group.start + offset, group.stop + offset
        for each in (group.cells, *group.operands):
            if each is not None:
                renumbered(each, ids)
        renumber(group.children, ids, offset)


def renumbered(cells: Ids, ids: Ids) -> Ids:
    """The same array, in which each id of the tape has been replaced by that in the graph."""
    if cells.ndim:
        return ids.take(cells, out=cells, mode="clip")
    cells[()] = ids[cells.item()]
    return cells
