"""The graph between boxes: which scalar edges travel together, and which nodes each box shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...engine.graph import Graph
from ...engine.groups import Group, Ids
from .folding import Part

_SEPARATE_OPERANDS = 32
_SHOWN_CELLS = 1024
_SHOWN_SIDE = 32


@dataclass(eq=False)
class Bundle:
    """The scalar edges from one box into one operand of another."""

    index: int
    source: int
    target: int
    slot: int
    node: int
    """With `position`, the first of those edges."""
    position: int
    size: int = 0


@dataclass
class Face:
    """The nodes that a box shows."""

    cells: Ids
    array: Group | None = None
    """The array operation whose result they are."""

    def __post_init__(self) -> None:
        grid = self.cells.reshape(-1, self.cells.shape[-1]) if self.cells.ndim else self.cells.reshape(1, 1)
        self.sample: tuple[list[int], list[int]] | None = None
        if grid.size > _SHOWN_CELLS:
            most_rows = max(_SHOWN_SIDE, _SHOWN_CELLS // grid.shape[1])
            rows = _spread(grid.shape[0], most_rows)
            self.sample = rows, _spread(grid.shape[1], _SHOWN_CELLS // len(rows))
            grid = grid[np.ix_(*self.sample)]
        self.shown: list[int] = grid.ravel().tolist()
        self.place = {id_: at for at, id_ in enumerate(self.shown)}


def _spread(length: int, most: int) -> list[int]:
    return np.linspace(0, length - 1, min(length, most)).round().astype(int).tolist()


class Wiring:
    def __init__(self, graph: Graph, parts: Sequence[Part]) -> None:
        self.graph, self.parts = graph, parts
        self.owner = owner = [0] * len(graph.nodes)
        """Per node, the box that it is in."""
        for box, part in enumerate(parts):
            for id_ in part.nodes:
                owner[id_] = box
        self._bundles: dict[tuple[int, int, int], Bundle] = {}
        used = set(graph.outputs)
        for box, part in enumerate(parts):
            for id_ in part.nodes:
                for position, operand in enumerate(graph.nodes[id_].operands):
                    if owner[operand] != box:
                        used.add(operand)
                        self.bundle_of(id_, position).size += 1
        self.bundles = list(self._bundles.values())
        self.faces = [self._face(part, used) for part in parts]

    def is_plain(self, bundle: Bundle) -> bool:
        """Whether it is one scalar edge whose consumer can be seen."""
        fold = self.parts[bundle.target].fold
        return bundle.size == 1 and (
            not fold or fold.is_flat or bundle.node in self.faces[bundle.target].place
        )

    def bundle_of(self, id_: int, position: int) -> Bundle:
        operands, target = self.graph.nodes[id_].operands, self.owner[id_]
        source = self.owner[operands[position]]
        key = source, target, self._slot(self.parts[source], self.parts[target], position, len(operands))
        if key not in self._bundles:
            self._bundles[key] = Bundle(len(self._bundles), *key, id_, position)
        return self._bundles[key]

    @staticmethod
    def _slot(source: Part, target: Part, position: int, operands: int) -> int:
        """Which operand of the consumer's box a scalar edge belongs to."""
        if target.fold is None:
            few = operands <= (3 if source.fold else _SEPARATE_OPERANDS)
            return position if few else -1
        kind = target.fold.group.kind if target.fold.group and target.fold.is_flat else None
        return position if kind == "elementwise" else 2 * position // operands if kind == "matmul" else 0

    def _face(self, part: Part, used: set[int]) -> Face:
        fold = part.fold
        if fold is None:
            return Face(np.array(part.nodes[0]))
        results = [id_ for id_ in part.nodes if id_ in used] or [part.nodes[-1]]
        if fold.cells is not None and set(results) <= set(fold.cells.ravel().tolist()):
            return Face(fold.cells, fold.group)
        # A call or a pass that hands on an array shows it in its shape.
        groups = self.graph.groups
        while inner := next((each for each in groups if each.start <= results[0] < each.stop), None):
            whole = inner.cells is not None and fold.start <= inner.start and inner.stop <= fold.stop
            if whole and inner.cells is not None and set(results) <= set(inner.cells.ravel().tolist()):
                return Face(inner.cells, inner)
            groups = inner.children
        return Face(np.array(results if len(results) > 1 else results[0]))
