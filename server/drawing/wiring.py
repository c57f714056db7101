"""The graph between boxes: which scalar edges travel together, and which nodes each box shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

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
        grid = self.cells
        self.sample: tuple[list[int], list[int]] | None = None
        if grid.size > _SHOWN_CELLS:
            grid = grid.reshape(-1, grid.shape[-1])
            most_rows = max(_SHOWN_SIDE, _SHOWN_CELLS // grid.shape[1])
            rows = _spread(grid.shape[0], most_rows)
            self.sample = rows, _spread(grid.shape[1], _SHOWN_CELLS // len(rows))
            grid = grid[np.ix_(*self.sample)]
        self.shown: list[int] = grid.ravel().tolist()
        self.place = {id_: at for at, id_ in enumerate(self.shown)}


def _spread(length: int, most: int) -> list[int]:
    return np.linspace(0, length - 1, min(length, most)).round().astype(int).tolist()


def _slot(kind: str | None, position: int, operands: int) -> int:
    """Which operand of a folded box a scalar edge belongs to."""
    return position if kind == "elementwise" else 2 * position // operands if kind == "matmul" else 0


def _scalar_slot(source: Part, position: int, operands: int) -> int:
    """A node's operands each get an edge of their own, unless they are many."""
    return position if operands <= (3 if source.fold else _SEPARATE_OPERANDS) else -1


def _is_array(part: Part) -> bool:
    """Whether all its nodes are its cells, so that it shows them whichever are used."""
    fold = part.fold
    return bool(
        fold
        and not fold.members
        and fold.cells is not None
        and fold.cells.size == fold.stop - fold.start
        and fold.is_flat
    )


def _stretches(
    operands: Sequence[int], owner: Sequence[int], kind: str | None, *, is_folded: bool
) -> Iterator[tuple[int, int, int]]:
    """Edges in a row that surely travel together: the first's position, their number and their source."""
    if len(operands) <= (3 if is_folded else _SEPARATE_OPERANDS) or kind == "elementwise":
        for at, each in enumerate(operands):
            yield at, 1, owner[each]
        return
    position, half = 0, (len(operands) + 1) // 2
    for side in operands[:half], operands[half:]:
        sources = itemgetter(*side)(owner)
        is_one = sources.count(sources[0]) == len(side)  # As it nearly always is.
        for source, group in [(sources[0], sources)] if is_one else groupby(sources):
            yield position, (size := len(tuple(group))), source
            position += size


class Wiring:
    """It depends on no number, so it serves a program at any inputs."""

    def __init__(
        self, graph: Graph, parts: Sequence[Part], variables: Mapping[str, Ids] | None = None
    ) -> None:
        """With `variables`, a call or a loop that builds one of them shows it in its shape."""
        self.parts, self._variables = parts, variables or {}
        self._nodes, self._groups = graph.nodes, graph.groups
        self.owner = owner = [0] * len(graph.nodes)
        """Per node, the box that it is in."""
        for box, part in enumerate(parts):
            for id_ in part.nodes:
                owner[id_] = box
        self.bundles: list[Bundle] = []
        self._stretches: dict[int, list[tuple[Bundle | None, int]]] = {}
        """Per node, the bundles of its edges in order, each with how many in a row it has."""
        used = set(graph.outputs)
        for target, part in enumerate(parts):
            into: dict[tuple[int, int], Bundle] = {}
            kind = part.fold.group.kind if part.fold and part.fold.group and part.fold.is_flat else None
            for id_ in part.nodes:
                if not (operands := graph.nodes[id_].operands):
                    continue
                stretches = self._stretches[id_] = []
                for position, size, source in _stretches(operands, owner, kind, is_folded=bool(part.fold)):
                    bundle = None
                    if source != target:
                        slot = (
                            _slot(kind, position, len(operands))
                            if part.fold
                            else _scalar_slot(parts[source], position, len(operands))
                        )
                        if (bundle := into.get((source, slot))) is None:
                            bundle = into[source, slot] = Bundle(
                                len(self.bundles), source, target, slot, id_, position
                            )
                            self.bundles.append(bundle)
                        bundle.size += size
                        if not _is_array(parts[source]):
                            used.update(operands[position : position + size])
                    stretches.append((bundle, size))
        self.faces = [self._face(part, used) for part in parts]

    def is_plain(self, bundle: Bundle) -> bool:
        """Whether it is one scalar edge whose consumer can be seen."""
        fold = self.parts[bundle.target].fold
        return bundle.size == 1 and (
            not fold or fold.is_flat or bundle.node in self.faces[bundle.target].place
        )

    def bundle_of(self, id_: int, position: int) -> Bundle | None:
        """The bundle that a scalar edge is in, unless the edge stays inside its box."""
        stretches = self._stretches[id_]
        if len(stretches) < len(self._nodes[id_].operands):
            stretches[:] = [(bundle, 1) for bundle, size in stretches for _ in range(size)]
        return stretches[position][0]

    @cached_property
    def carriers(self) -> Ids:
        """For each of the graph's edges, its bundle's index, or −1."""
        stretches = [each for id_ in sorted(self._stretches) for each in self._stretches[id_]]
        return np.repeat(
            [bundle.index if bundle else -1 for bundle, _ in stretches], [size for _, size in stretches]
        )

    def cell_of(self, id_: int) -> tuple[int, int] | None:
        """The box that shows a node, and its position there."""
        place = self.faces[self.owner[id_]].place.get(id_)
        return None if place is None else (self.owner[id_], place)

    def _face(self, part: Part, used: set[int]) -> Face:
        fold = part.fold
        if fold is None:
            return Face(np.array(part.nodes[0]))
        if fold.members:
            return self._face(fold.members[-1], used)
        results = [] if _is_array(part) else [id_ for id_ in part.nodes if id_ in used] or [part.nodes[-1]]
        if fold.cells is not None and (not results or set(results) <= set(fold.cells.ravel().tolist())):
            return Face(fold.cells, fold.group)
        # A call or a pass that hands on an array shows it in its shape.
        groups = self._groups
        while inner := next((each for each in groups if each.start <= results[0] < each.stop), None):
            whole = inner.cells is not None and fold.start <= inner.start and inner.stop <= fold.stop
            if whole and inner.cells is not None and set(results) <= set(inner.cells.ravel().tolist()):
                return Face(inner.cells, inner)
            groups = inner.children
        built = self._variables.get(fold.group.name or "") if fold.group else None
        if built is not None and set(results) <= set(built.ravel().tolist()) <= set(part.nodes):
            return Face(built)
        return Face(np.array(results if len(results) > 1 else results[0]))
