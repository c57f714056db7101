"""The nodes and groups that array operations make, kept until the graph gives them ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..groups import Group, GroupKind, Ids, Span
from ..row import Operation
from ..value import Value, constant
from .shapes import Cells, Shape


class Mark(NamedTuple):
    """Where a group would start."""

    nodes: int
    drafts: int


@dataclass(eq=False)
class Draft:
    """A `Group` with nodes for ids, which are not known yet: inputs go first, and more may come."""

    kind: GroupKind
    label: str
    first: Value
    last: Value
    span: Span | None = None
    children: list["Draft"] = field(default_factory=lambda: [])
    name: str | None = None
    cells: Cells | None = None
    operands: Sequence[Cells | None] = ()
    options: Mapping[str, Any] | None = None
    factors: tuple[Cells, Cells] | None = None

    def numbered(self, ids: Mapping[Value, int]) -> Group:
        return Group(
            self.kind,
            self.label,
            ids[self.first],
            ids[self.last] + 1,
            self.span,
            self.name,
            None if self.cells is None else ids_of(self.cells, ids),
            tuple(None if each is None else ids_of(each, ids) for each in self.operands),
            [child.numbered(ids) for child in self.children],
            self.options,
            self.factors and (ids_of(self.factors[0], ids), ids_of(self.factors[1], ids)),
        )


class Recording:
    """The library keeps one for each operation. The interpreter keeps one for the run, and sets it limits."""

    def __init__(self) -> None:
        self.made: list[Value] = []
        self.drafts: list[Draft] = []
        """The outermost ones, in order."""
        self.span: Span | None = None
        """The text that is at work, if there is a text."""

    def allow(self, shape: Shape) -> None:
        """Told of each array before it is made."""

    def reserve(self, nodes: int, edges: int) -> None:
        """Told of nodes and edges before they are made."""

    def keep(self, nodes: Sequence[Value], span: Span | None = None) -> None:
        self.made += nodes

    def adopt(self, results: Iterable[Value], since: Value) -> None:
        """Keep the nodes behind these that are newer than `since`, which were made one by one."""
        seen = {each for each in results if each.serial > since.serial}
        found = list(seen)
        for each in found:
            for operand in each.operands:
                if operand.serial > since.serial and operand not in seen:
                    seen.add(operand)
                    found.append(operand)
        self.reserve(len(found), sum(len(each.operands) for each in found))
        self.keep(sorted(found, key=attrgetter("serial")))

    def nodes(self, cells: Cells, span: Span | None = None) -> Cells:
        """The array with a constant node for each plain number in it."""
        flat = cells.ravel().tolist()
        plain = [at for at, each in enumerate(flat) if not isinstance(each, Value)]
        if not plain:
            return cells.astype(object, copy=False)
        self.reserve(len(plain), 0)
        mark = self.mark()
        for at in plain:
            flat[at] = constant(flat[at])
        self.keep([flat[at] for at in plain], span)
        nodes = node_array(flat, cells.shape)
        if cells.ndim and len(plain) == len(flat):
            self.group(mark, "constant", "constant", span, nodes)
        return nodes

    def mark(self) -> Mark:
        return Mark(len(self.made), len(self.drafts))

    def made_since(self, mark: Mark) -> bool:
        return len(self.made) > mark.nodes

    def group(
        self, mark: Mark, kind: GroupKind, label: str, span: Span | None = None, cells: Cells | None = None
    ) -> Draft | None:
        """Gather what was made since the mark, if anything was."""
        if not self.made_since(mark):
            return None
        children = self.drafts[mark.drafts :]
        draft = Draft(kind, label, self.made[mark.nodes], self.made[-1], span or self.span, children)
        draft.cells = None if cells is None else cells.copy()  # A program may yet assign to these cells.
        self.drafts[mark.drafts :] = [draft]
        return draft


def made_of(op: Operation, operands: tuple[Value, ...], numbers: Iterable[float]) -> Value:
    """`value.node`, for operands that are all nodes already. A large array has millions."""
    made = Value(op.evaluate(*numbers))
    made.op, made.operands = op, operands
    return made


def node_array(nodes: Sequence[Any], shape: Shape) -> Cells:
    return np.fromiter(nodes, object, len(nodes)).reshape(shape)


def holds_nodes(cells: Cells) -> bool:
    return cells.dtype == object and any(isinstance(each, Value) for each in cells.flat)


def ids_of(cells: Cells, ids: Mapping[Value, int]) -> Ids:
    if not cells.ndim:
        return np.array(ids[cells.item()], np.intp)
    return np.fromiter(map(ids.__getitem__, cells.flat), np.intp, cells.size).reshape(cells.shape)
