"""The graph as data: a list of nodes in topological order, where a node's id is its position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from .edges import Edges
from .groups import Group, Span
from .operations import INPUT
from .row import Operation
from .value import Value, topological_order


class Node(NamedTuple):
    op: Operation
    operands: tuple[int, ...]
    """In order, and with repeats: `x*x` has two edges."""
    value: float
    name: str | None = None
    span: Span | None = None


@dataclass
class Graph:
    nodes: list[Node]
    outputs: list[int]
    groups: list[Group] = field(default_factory=list)
    """The outermost groups, in order."""
    frozen: frozenset[int] = frozenset()
    """Inputs that count as constants: no adjoint is sent to them."""
    is_variant: bool = field(default=False, compare=False, repr=False, kw_only=True)
    """Whether `alike` made it."""

    @classmethod
    def of(cls, *outputs: Value) -> "Graph":
        """The graph behind some values, as it stands now."""
        return cls.numbered(number(outputs), outputs)

    @classmethod
    def numbered(
        cls,
        ids: Mapping[Value, int],
        outputs: Iterable[Value],
        spans: Mapping[Value, Span] | None = None,
    ) -> "Graph":
        """The graph of values that `number` has given ids."""
        span_of = (spans or {}).get

        def ids_of(values: Sequence[Value]) -> tuple[int, ...]:
            return itemgetter(*values)(ids) if len(values) > 1 else (ids[values[0]],)

        nodes = [
            Node(
                each.op,
                ids_of(each.operands) if each.operands else (),
                each.data,
                each.label or None,
                span_of(each),
            )
            for each in ids
        ]
        return cls(nodes, [ids[output] for output in outputs])

    @cached_property
    def varies(self) -> list[bool]:
        """Per node, whether it depends on an input. One that does not is a constant."""
        varies: list[bool] = []
        for id_, each in enumerate(self.nodes):
            is_free = each.op is INPUT and id_ not in self.frozen
            varies.append(is_free or any(map(varies.__getitem__, each.operands)))
        return varies

    @cached_property
    def edges(self) -> Edges:
        return Edges([each.op for each in self.nodes], [each.operands for each in self.nodes])

    def alike(self, nodes: list[Node], frozen: frozenset[int]) -> "Graph":
        """The same structure, with other numbers or other constants. What still holds is not found again."""
        other = Graph(nodes, self.outputs, self.groups, frozen, is_variant=True)
        other.edges = self.edges
        if frozen == self.frozen:
            other.varies = self.varies
        return other

    def operand_values(self, id_: int) -> Sequence[float]:
        nodes = self.nodes
        return [nodes[operand].value for operand in nodes[id_].operands]


def number(roots: Iterable[Value]) -> dict[Value, int]:
    """Ids for the roots and all behind them: inputs first, then the rest in the order of making.

    That order follows the program and keeps the nodes of each group together.
    """
    order = topological_order(roots)
    order.sort(key=lambda each: each.op is not INPUT)
    return {each: id_ for id_, each in enumerate(order)}
