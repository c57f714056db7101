"""Arrays of scalar nodes. An array operation only makes scalar nodes; the sweeps never see it.

The functions take plain numbers, NumPy arrays, nested lists, `Value`s and `Array`s. Where no
argument holds a node there is nothing to remember, and the result is plain too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .operations import OPERATIONS
from .operators import Operators
from .row import Operation
from .value import Value, constant, node

Operand = Any
Axis = int | tuple[int, ...] | None
Shape = tuple[int, ...]


class ShapeError(ValueError):
    """Shapes that do not fit together. The message names them."""


class Array(Operators):
    """A NumPy array of `Value`s. Every row of the operation table is a method.

    >>> x = array([1, 2, 3])
    >>> (x @ x).backward()
    >>> x.grad.tolist()
    [2.0, 4.0, 6.0]
    """

    def __init__(self, nodes: NDArray[Any]) -> None:
        self.nodes = nodes

    @property
    def shape(self) -> Shape:
        return self.nodes.shape

    @property
    def ndim(self) -> int:
        return self.nodes.ndim

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def data(self) -> NDArray[np.float64]:
        """A copy of the values. Assign to it, as in `W.data -= rate * W.grad`, to change them."""
        return np.reshape([each.data for each in self.nodes.flat], self.shape)

    @data.setter
    def data(self, numbers: ArrayLike) -> None:
        for each, number in self._paired(numbers):
            each.data = number

    @property
    def grad(self) -> NDArray[np.float64]:
        return np.reshape([each.grad for each in self.nodes.flat], self.shape)

    @grad.setter
    def grad(self, numbers: ArrayLike) -> None:
        for each, number in self._paired(numbers):
            each.grad = number

    def _paired(self, numbers: ArrayLike) -> Iterator[tuple[Value, float]]:
        spread = np.broadcast_to(np.asarray(numbers, float), self.shape)
        return zip(self.nodes.flat, spread.ravel().tolist(), strict=True)

    def backward(self, gradient: ArrayLike | None = None) -> None:
        """The backward sweep from every cell at once, each seeded with its entry of `gradient`."""
        if gradient is None and self.size != 1:
            raise ShapeError(f"An output of shape {self.shape} needs a seed: pass one, or sum it.")
        seeds = np.broadcast_to(1.0 if gradient is None else gradient, self.shape)
        node(OPERATIONS["dot"], *self.nodes.flat, *seeds.flat).backward()

    # These rearrange nodes and make none.
    @property
    def T(self) -> "Array":  # noqa: N802 - NumPy's name
        return Array(self.nodes.T)

    def reshape(self, *shape: Any) -> Operand:
        try:
            return wrap(self.nodes.reshape(*shape))
        except ValueError:
            wanted = shape[0] if len(shape) == 1 else shape
            raise ShapeError(f"Shape {self.shape} cannot be reshaped to {wanted}.") from None

    def __getitem__(self, index: Any) -> Operand:
        return wrap(self.nodes[index])

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Operand]:
        return map(wrap, self.nodes)

    @staticmethod
    def apply(op: Operation, *operands: Operand) -> Operand:
        return elementwise(op, *operands)

    def __matmul__(self, other: Operand) -> Operand:
        return matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Operand:
        return matmul(other, self)

    dot = __matmul__

    def __bool__(self) -> bool:
        return bool(self.data)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Operand, **options: Any) -> Operand:
        """`np.exp(A)`, `np.maximum(A, 0)` and `ndarray @ A` make nodes too."""
        if method != "__call__" or options:
            return NotImplemented
        if ufunc is np.matmul:
            return matmul(*args)
        op = _UFUNCS.get(ufunc.__name__)
        return elementwise(op, *args) if op else NotImplemented

    def __repr__(self) -> str:
        return f"Array(data={self.data.tolist()})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Operand]: ...


def array(numbers: Operand) -> Operand:
    """An array of new inputs. Cells that are nodes already stay as they are."""
    return wrap(_map(lambda cell: cell if isinstance(cell, Value) else Value(cell), cells(numbers)))


def zeros(shape: int | Shape) -> Operand:
    """New inputs, all 0."""
    return array(np.zeros(shape))


def ones(shape: int | Shape) -> Operand:
    """New inputs, all 1."""
    return array(np.ones(shape))


def arange(*bounds: float) -> Operand:
    """New inputs that count up, as NumPy's `arange` does."""
    return array(np.arange(*bounds))


def wrap(result: Any) -> Operand:
    """NumPy's result as ours: an `Array` or a `Value` if it holds nodes, and else plain."""
    if isinstance(result, Value):
        return result
    numbers: NDArray[Any] = np.asarray(result)
    if numbers.ndim == 0:
        return numbers.item()
    return Array(numbers) if numbers.dtype == object else numbers


def cells(operand: Operand) -> NDArray[Any]:
    """Any operand as a NumPy array: of nodes if it holds one, and else of floats."""
    if isinstance(operand, Array):
        return operand.nodes
    if isinstance(operand, Value):
        return np.array(operand, dtype=object)
    if isinstance(operand, np.ndarray):
        numbers: NDArray[Any] = operand
        return numbers if numbers.dtype == object else numbers.astype(float, copy=False)
    if not isinstance(operand, (list, tuple)):
        return np.asarray(operand, dtype=float)
    items: Sequence[Operand] = operand
    rows = [cells(item) for item in items]
    for row in rows:
        if row.shape != rows[0].shape:
            raise ShapeError(f"Rows of shape {rows[0].shape} and {row.shape} do not make an array.")
    if not rows:
        return np.zeros(0)
    return np.stack(rows if _plain(rows) else [_nodes(row) for row in rows])


def broadcast_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise ShapeError(f"Shapes {listed} do not broadcast: sizes must match, or be 1.") from None


def elementwise(op: Operation, *operands: Operand) -> Operand:
    """One node per cell of the broadcast operands."""
    arrays = [cells(operand) for operand in operands]
    broadcast_shape(*(each.shape for each in arrays))
    if _plain(arrays):
        if not any(each.ndim for each in arrays):
            return op.evaluate(*map(float, arrays))
        with np.errstate(all="ignore"):
            return wrap(np.array(op.array_kernel(*arrays), float))
    return across(op, np.stack(np.broadcast_arrays(*map(_nodes, arrays)), axis=-1))


def reduce(op: Operation, operand: Operand, axis: Axis = None, keepdims: bool = False) -> Operand:
    """One n-ary node per cell that is left when `axis` (by default, every axis) is taken away."""
    source = cells(operand)
    axes = reduced_axes(source.shape, axis)
    kept = [size for each, size in enumerate(source.shape) if each not in axes]
    taken = math.prod(source.shape[each] for each in axes)
    if not taken and op.name != "sum":
        raise ShapeError(f"There is no {op.name} of an empty array of shape {source.shape}.")
    rows = np.moveaxis(source, axes, range(-len(axes), 0)).reshape(*kept, taken)
    result = across(op, rows) if taken else wrap(np.zeros(kept))
    return wrap(np.expand_dims(cells(result), axes)) if keepdims else result


def reduced_axes(shape: Shape, axis: Axis) -> tuple[int, ...]:
    """The axes that a reduction takes away, counted from 0."""
    axes = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if not all(-len(shape) <= each < len(shape) for each in axes):
        raise ShapeError(f"An array of shape {shape} has no axis {axis}.")
    return tuple(sorted({each % len(shape) for each in axes}))


def matmul_shape(left: Shape, right: Shape) -> Shape:
    """The shape of `left @ right`, as in NumPy."""
    if not left or not right:
        raise ShapeError(f"@ multiplies vectors and matrices, not shapes {left} and {right}.")
    inner = right[-min(2, len(right))]
    if left[-1] != inner:
        raise ShapeError(f"Shapes {left} and {right} cannot be multiplied: {left[-1]} is not {inner}.")
    columns = right[-1:] if len(right) > 1 else ()
    return (*broadcast_shape(left[:-2], right[:-2]), *left[-2:-1], *columns)


def matmul(left: Operand, right: Operand) -> Operand:
    """One `dot` node per cell: a row of `left`, then a column of `right`."""
    a, b = cells(left), cells(right)
    shape = matmul_shape(a.shape, b.shape)
    if not a.shape[-1]:
        return wrap(np.zeros(shape))
    if _plain([a, b]):
        with np.errstate(all="ignore"):
            return wrap(a @ b)
    a, b = _nodes(a), _nodes(b)
    rows = np.atleast_2d(a)[..., :, None, :]
    columns = (b[None] if b.ndim == 1 else b.swapaxes(-1, -2))[..., None, :, :]
    pairs = np.concatenate(np.broadcast_arrays(rows, columns), axis=-1)
    return across(OPERATIONS["dot"], pairs.reshape(*shape, pairs.shape[-1]))


def across(op: Operation, operands: NDArray[Any]) -> Operand:
    """One node for each run of operands along the last axis."""
    rows = operands.reshape(-1, operands.shape[-1]).tolist()
    if _plain([operands]):
        results = np.array([op.evaluate(*row) for row in rows], float)
    else:
        results = np.fromiter((node(op, *row) for row in rows), object, len(rows))
    return wrap(results.reshape(operands.shape[:-1]))


def _plain(arrays: Sequence[NDArray[Any]]) -> bool:
    return all(each.dtype != object for each in arrays)


def _nodes(source: NDArray[Any]) -> NDArray[Any]:
    return source if source.dtype == object else _map(constant, source)


def _map(make: Callable[[Any], Value], source: NDArray[Any]) -> NDArray[Any]:
    return np.fromiter(map(make, source.ravel().tolist()), object, source.size).reshape(source.shape)


def _method(op: Operation) -> Callable[..., Operand]:
    def reduction(self: Array, axis: Axis = None, keepdims: bool = False, out: None = None) -> Operand:
        del out  # `np.sum(A)` and its kin pass it.
        return reduce(op, self, axis, keepdims)

    def mapping(self: Array, *others: Operand) -> Operand:
        return elementwise(op, self, *others)

    return reduction if op.reduces else mapping


_UFUNCS = {name: op for op in OPERATIONS.values() for name in (op.name, *op.aliases)} | {
    "maximum": OPERATIONS["max"],
    "minimum": OPERATIONS["min"],
    "less": OPERATIONS["lt"],
    "less_equal": OPERATIONS["le"],
    "greater": OPERATIONS["gt"],
    "greater_equal": OPERATIONS["ge"],
}

for _op in OPERATIONS.values():
    if _op.arity[0] == 1 or not _op.reduces:
        for _name in (_op.name, *_op.aliases):
            setattr(Array, _name, _method(_op))
