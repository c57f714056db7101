"""`Value`: a number that remembers how it was made."""

from collections.abc import Callable, Iterable
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np

from .operations import ADD, CONSTANT, FLOATS, INPUT, MUL, OPERATIONS, SUB, closed_gates, local_derivatives
from .row import Operation

next_serial = count().__next__
"""Serial numbers only grow, so a node's is larger than any of its operands'."""

_new = object.__new__
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def _operator(name: str, *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    """`node` for two operands. Operators make most of any graph, so it takes the shortest way."""
    op = OPERATIONS[name]
    kernel = op.kernel if op in (ADD, SUB, MUL) else op.evaluate  # These three cannot raise.

    def method(self: "Value", other: Any) -> "Value":
        if not isinstance(other, Value):
            if not isinstance(other, _NUMBERS):
                return NotImplemented
            other = _made(CONSTANT, (), float(other))
        if reflected:
            return _made(op, (other, self), kernel(other.data, self.data))
        return _made(op, (self, other), kernel(self.data, other.data))

    return method


class Value:
    """A node of a computational graph. Every row of the operation table is a method.

    >>> x = Value(3)
    >>> (x * x).backward()
    >>> x.grad
    6.0
    """

    __slots__ = ("__dict__", "data", "grad", "op", "operands", "serial")

    label: str = ""

    def __init__(self, data: SupportsFloat, label: str = "") -> None:
        self.data: float = float(data)
        self.grad: float = 0.0
        self.op: Operation = INPUT
        self.operands: tuple[Value, ...] = ()
        self.serial: int = next_serial()
        if label:
            self.label = label

    def backward(self, gradient: float = 1.0) -> None:
        """Set `grad` to ∂self/∂node on every node behind this one.

        As in PyTorch, inputs keep what they had and add to it, so zero them between passes.
        `sweeps.backward` is this same sweep, told one edge at a time.
        """
        computed = [each for each in topological_order([self], past_stops=False) if each.operands]
        for each in computed:
            each.grad = 0.0
        self.grad += float(gradient)
        for each in reversed(computed):
            op, operands, upstream = each.op, each.operands, each.grad
            if op is ADD or op is MUL:  # The general case below, written out for speed.
                a, b = operands
                to_a, to_b = op.rule(FLOATS, each.data, a.data, b.data)
                a.grad += upstream * to_a
                b.grad += upstream * to_b
                continue
            values = [operand.data for operand in operands]
            locals_, closed = local_derivatives(op, each.data, values), closed_gates(op, each.data, values)
            for operand, local, blocked in zip(operands, locals_, closed, strict=False):
                if not blocked:
                    operand.grad += upstream * local

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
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

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a new node, made after the copies of its operands, with the table's own row."""
        return _copied, (self.op.name, self.operands, self.data), (vars(self), {"grad": self.grad})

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
    made = _new(Value)
    made.data = data
    made.grad = 0.0
    made.serial = next_serial()
    made.op = op
    made.operands = operands
    return made


def _copied(name: str, operands: tuple[Value, ...], data: float) -> Value:
    return _made(OPERATIONS[name] if operands else INPUT if name == INPUT.name else CONSTANT, operands, data)


def constant(number: SupportsFloat) -> Value:
    """A leaf that is no input, so its `grad` means nothing."""
    return _made(CONSTANT, (), float(number))


def node(op: Operation, *operands: Value | SupportsFloat) -> Value:
    """Apply an operation and remember it. Plain numbers become constants."""
    nodes = tuple([each if isinstance(each, Value) else constant(each) for each in operands])
    return _made(op, nodes, op.evaluate(*[each.data for each in nodes]))


def topological_order(roots: Iterable[Value], *, past_stops: bool = True) -> list[Value]:
    """The roots and all that is behind them, every node after its operands.

    Operands exist before the node that uses them, so the order of making is such an order.
    Without `past_stops`, what lies only behind `detach` or a comparison is left out.
    """
    seen = set(roots)
    found = list(seen)
    for each in found:  # Grows as it is read: no recursion, so no limit on depth.
        for operand in each.operands if past_stops or not each.op.stops else ():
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
