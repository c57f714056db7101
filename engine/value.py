"""`Value`: a number that remembers how it was made."""

from collections.abc import Callable, Iterable
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np

from .operations import ADD, CONSTANT, INPUT, MUL, OPERATIONS, closed_gates, local_derivatives
from .row import Operation

next_serial = count().__next__
"""Serial numbers only grow, so a node's is larger than any of its operands'."""

_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def _operator(name: str, *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    op = OPERATIONS[name]

    def method(self: "Value", other: Any) -> "Value":
        if not isinstance(other, (Value, *_NUMBERS)):
            return NotImplemented
        return node(op, other, self) if reflected else node(op, self, other)

    return method


class Value:
    """A node of a computational graph. Every row of the operation table is a method.

    >>> x = Value(3)
    >>> (x * x).backward()
    >>> x.grad
    6.0
    """

    grad: float = 0.0
    label: str = ""
    op: Operation = INPUT
    operands: tuple["Value", ...] = ()

    def __init__(self, data: SupportsFloat, label: str = "") -> None:
        self.data = float(data)
        self.serial = next_serial()
        self.label = label

    def backward(self, gradient: float = 1.0) -> None:
        """Set `grad` to ∂self/∂node on every node behind this one.

        As in PyTorch, inputs keep what they had and add to it, so zero them between passes.
        `sweeps.backward` is this same sweep, told one edge at a time.
        """
        adjoints: dict[Value, float] = {self: float(gradient)}
        for each in reversed(topological_order([self])):
            upstream = adjoints.get(each)
            op, operands = each.op, each.operands
            if upstream is None or op is CONSTANT:
                continue
            if op is INPUT:
                each.grad += upstream
                continue
            each.grad = upstream
            if op.stops:
                continue
            values = [operand.data for operand in operands]
            locals_ = local_derivatives(op, each.data, values)
            closed = closed_gates(op, each.data, values)
            for operand, local, blocked in zip(operands, locals_, closed, strict=False):
                adjoints[operand] = adjoints.get(operand, 0.0) + (0.0 if blocked else upstream * local)

    # Sums and products are most of any network, so they skip the general path through `node`.
    def __add__(self, other: Any) -> "Value":
        if type(other) is not Value:
            return self._add(other)
        return _made(ADD, (self, other), self.data + other.data)

    def __mul__(self, other: Any) -> "Value":
        if type(other) is not Value:
            return self._mul(other)
        return _made(MUL, (self, other), self.data * other.data)

    _add, __radd__ = _operator("add"), _operator("add", reflected=True)
    _mul, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", reflected=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", reflected=True)
    # `==` stays identity, so that nodes can be kept in sets and dicts; `.eq()` compares values.
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")

    def __neg__(self) -> "Value":
        return node(OPERATIONS["neg"], self)

    def __pos__(self) -> "Value":
        return self

    def __abs__(self) -> "Value":
        return node(OPERATIONS["abs"], self)

    def __bool__(self) -> bool:
        return self.data != 0

    def item(self) -> float:
        """The value as a plain number. There is no `float(v)`: `math.exp(v)` would lose the graph."""
        return self.data

    def __repr__(self) -> str:
        return f"Value(data={self.data}, grad={self.grad})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"op": self.op.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy is a new node, made after the copies of its operands."""
        rows = OPERATIONS | {leaf.name: leaf for leaf in (INPUT, CONSTANT)}
        vars(self).update(state, serial=next_serial(), op=rows[state["op"]])

    # micrograd's names, which its users' drawing code reads.
    @property
    def _prev(self) -> set["Value"]:
        return set(self.operands)

    @property
    def _op(self) -> str:
        return (self.op.sign or self.op.name) if self.operands else ""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., "Value"]: ...


def _made(op: Operation, operands: tuple[Value, ...], data: float) -> Value:
    made = object.__new__(Value)
    made.data = data
    made.serial = next_serial()
    made.op = op
    made.operands = operands
    return made


def constant(number: SupportsFloat) -> Value:
    """A leaf that takes no gradient."""
    return _made(CONSTANT, (), float(number))


def node(op: Operation, *operands: Value | SupportsFloat) -> Value:
    """Apply an operation and remember it. Plain numbers become constants."""
    nodes = tuple([each if isinstance(each, Value) else constant(each) for each in operands])
    return _made(op, nodes, op.evaluate(*[each.data for each in nodes]))


def topological_order(roots: Iterable[Value]) -> list[Value]:
    """The roots and all that is behind them, every node after its operands.

    Operands exist before the node that uses them, so the order of making is such an order.
    """
    seen = set(roots)
    found = list(seen)
    for each in found:  # Grows as it is read: no recursion, so no limit on depth.
        for operand in each.operands:
            if operand not in seen:
                seen.add(operand)
                found.append(operand)
    found.sort(key=attrgetter("serial"))
    return found


def _method(op: Operation) -> Callable[..., Value]:
    def method(self: Value, *others: Value | float) -> Value:
        if not op.arity[0] <= 1 + len(others) <= op.arity[1]:
            raise TypeError(f"{op.name} takes ({', '.join(op.parameters)})")
        return node(op, self, *others)

    method.__name__, method.__doc__ = op.name, op.summary
    return method


for _op in OPERATIONS.values():
    for _name in (_op.name, *_op.aliases):
        setattr(Value, _name, _method(_op))
