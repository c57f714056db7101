"""Running a row of the array table: on nodes it makes nodes and a group, and on plain numbers it computes."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import repeat, starmap
from typing import Any

import numpy as np

from ..groups import Span
from ..operations import OPERATIONS
from ..row import Operation
from ..value import Value
from .recording import Recording, holds_nodes, made_of, node_array
from .row import ArrayOperation
from .shapes import Cells, Shape, broadcast_shape, matmul_shape
from .table import cellwise, row_named

_numbers = np.frompyfunc(operator.attrgetter("data"), 1, 1)
"""Of an array of nodes. The result shares their floats."""


class Builder:
    """The `m` of every expansion. Within one, an array holds either nodes or floats."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._factors: tuple[Cells, Cells] | None = None

    def __getattr__(self, name: str) -> Callable[..., Cells]:
        def call(*arguments: Any, **keywords: Any) -> Cells:
            row = row_named(name, len(arguments))
            operands, options = row.bind(arguments, keywords)
            return self.apply(row, [None if each is None else np.asarray(each) for each in operands], options)

        return call

    def each(self, name: str, *operands: Any) -> Cells:
        """A scalar operation cell by cell, where a row of the array table has the same name."""
        return self.apply(cellwise(OPERATIONS[name], len(operands)), list(map(np.asarray, operands)), {})

    def apply(
        self,
        row: ArrayOperation,
        operands: Sequence[Cells | None],
        options: Mapping[str, Any],
        spans: Sequence[Span | None] = (),
    ) -> Cells:
        """An operand that was left out is `None`. `spans` say where each was written."""
        recording = self.recording
        recording.allow(row.shape(*(None if each is None else each.shape for each in operands), **options))
        moving = [each for each in options.values() if isinstance(each, Value)]
        if not moving and not any(each is not None and holds_nodes(each) for each in operands):
            numbers = [None if each is None else each.astype(float, copy=False) for each in operands]
            with np.errstate(all="ignore"):
                return np.asarray(row.expand(self, *numbers, **options))
        # An array of plain numbers gets a box of its own, and a single number stands inside the group.
        places = spans or [None] * len(operands)
        pairs = zip(operands, places, strict=True)
        given = [recording.nodes(each, at) if each is not None and each.ndim else each for each, at in pairs]
        mark = recording.mark()
        given = [
            None if each is None else recording.nodes(each, at)
            for each, at in zip(given, places, strict=True)
        ]
        result = np.asarray(row.expand(self, *given, **options))
        is_flat = row.kind != "function" and len(recording.drafts) == mark.drafts
        factors, self._factors = self._factors, None
        if not any(each is not None and each.ndim for each in operands) or not holds_nodes(result):
            return result
        if draft := recording.group(mark, row.kind if is_flat else "function", row.name, cells=result):
            draft.operands = [None if each is None else each.copy() for each in given]
            # The row's rules and spelling take options for plain data, so they do not hold if one is not.
            draft.options = None if moving else options
            draft.factors = factors if is_flat else None
            draft.children = draft.children if row.in_steps else []
        return result

    def across(self, op: Operation, *arrays: Cells) -> Cells:
        """One node for each run of operands along the last axis. The other axes broadcast."""
        shape = broadcast_shape(*(each.shape[:-1] for each in arrays))
        count, arity = math.prod(shape), sum(each.shape[-1] for each in arrays)
        if not count or not arity:
            return np.zeros(shape)
        if plain := all(each.dtype != object for each in arrays):
            if count > arity:
                columns = [column for each in arrays for column in np.moveaxis(each, -1, 0)]
                return np.broadcast_to(op.array_kernel(*columns), shape).astype(float)
        else:
            self.recording.reserve(count, count * arity)
            arrays = tuple(each if each.dtype == object else self.recording.nodes(each) for each in arrays)
        if plain:
            return np.reshape(list(starmap(op.evaluate, _runs(arrays, shape))), shape)
        numbers = _runs(list(map(_numbers, arrays)), shape)
        nodes = list(map(made_of, repeat(op), _runs(arrays, shape), numbers))
        self.recording.keep(nodes)
        return node_array(nodes, shape)

    def products(self, a: Cells, b: Cells) -> Cells:
        """`a @ b` of matrices or stacks of them: one `dot` node for each row and column."""
        if a.dtype != object or not a.shape[-1]:
            return a @ b if a.shape[-1] else np.zeros(matmul_shape(a.shape, b.shape))
        self._factors = a.copy(), b.copy()
        return self.across(OPERATIONS["dot"], a[..., :, None, :], b.mT[..., None, :, :])

    def filler(self, number: float, like: Cells) -> Cells:
        """One number to pad with, of the kind that `like` holds."""
        return self.recording.nodes(np.array(number)) if like.dtype == object else np.array(number)

    def reserve(self, edges: int) -> None:
        """Ask before gathering so many cells."""
        self.recording.reserve(0, edges)

    def named(self, name: str, cells: Cells) -> Cells:
        """Give the step that has just made these cells a name."""
        drafts = self.recording.drafts
        if cells.dtype == object and drafts and drafts[-1].last is cells.flat[-1]:
            drafts[-1].name = name
        return cells


def _runs(arrays: Sequence[Cells], shape: Shape) -> Iterator[tuple[Any, ...]]:
    """For each place in `shape`, the arrays' rows end to end. A row that is used often is read once."""

    def spread(array: Cells) -> Iterator[tuple[Any, ...]]:
        rows = list(map(tuple, array.reshape(-1, array.shape[-1]).tolist()))
        places = np.arange(len(rows)).reshape(array.shape[:-1])
        return map(rows.__getitem__, np.broadcast_to(places, shape).ravel().tolist())

    runs, *others = (spread(each) for each in arrays if each.size)
    for rows in others:
        runs = map(operator.add, runs, rows)
    return runs


def plain(row: ArrayOperation, *operands: Cells | None, **options: Any) -> Cells:
    """The row's value on arrays of numbers."""
    return Builder(Recording()).apply(row, operands, options)
