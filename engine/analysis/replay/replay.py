"""Record a graph once, then compute it again at other inputs, with NumPy.

Nodes of the same depth cannot be operands of one another, so all that also share an operation
make one batch, and one call of that operation's array kernel computes them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...graph import Graph
from ...groups import Floats, Group, Ids
from ...operations import OPERATIONS, POW
from ...row import Operation
from .places import Task
from .stages import Batch, Product, ScalarRun, ScalarStep, Stage, Total, rounded

_FEWEST_NODES = 4
_FEWEST_TERMS = 12
"""Below this many nodes in a batch, or terms in its sums, plain floats are faster than NumPy."""
_NUMBERS_AT_ONCE = 2_000_000
"""Many points are taken in portions of about this size, which bounds the memory."""


class Evaluation(NamedTuple):
    values: Floats
    """A row per node that was asked for, and a column per point."""
    valid: NDArray[np.bool_]
    """Per point, whether every guard kept its value. If not, the program makes another graph there."""


class _Peers(NamedTuple):
    """Nodes that can be computed together."""

    op: Operation
    pushes: bool
    narrow: bool
    ids: list[int]
    products: list[tuple[Ids, Ids]]
    """Where the nodes are the cells of some matrix products, all of one shape: each one's factors."""


class Replay:
    """A graph as a function of the inputs `moving`. Whatever does not depend on them stays as recorded.

    So do the nodes in `held`, whatever they depend on. `guards` are `Program.guards`.
    With `single`, every value is rounded to single precision; adjoints never are.
    """

    def __init__(
        self,
        graph: Graph,
        moving: Iterable[int],
        guards: Iterable[int] = (),
        *,
        held: Collection[int] = (),
        single: bool = False,
    ) -> None:
        self._graph, self._single = graph, single
        inputs = list(moving)
        products = {group.stop - 1: group for group in _products(graph.groups, set(held))}
        depths = _depths(graph, inputs, set(held), products)
        batches = _batches(graph, depths, products.values())
        # Slots: the moving inputs, then what is fixed, then one batch after another.
        order = [*inputs, *(id_ for id_, depth in enumerate(depths) if depth < 0)]
        first = len(order)
        order += [id_ for batch in batches for id_ in batch.ids]
        if len(order) != len(graph.nodes):
            raise ValueError("An input is listed more than once.")
        self._slot_of = np.argsort(order)
        self._inputs = slice(len(inputs))
        self._moves = np.array(depths)[order] >= 0
        self._recorded = np.array([graph.nodes[id_].value for id_ in order], float)
        self._guards = self._slot_of[[id_ for id_ in guards if depths[id_] >= 0]]
        self._outputs: list[int] = self._slot_of[graph.outputs].tolist()
        stages = list(self._staged(batches, first))
        self._stages = [stage for stage, _ in stages]
        self._seeds = np.bincount(self._outputs, minlength=len(order)).astype(float)
        self._values, self._adjoints = self._recorded.copy(), self._seeds.copy()
        self._computing = list(self._forward(self._values))
        self._pushing = [
            task
            for stage, pushes in reversed(stages)
            if pushes
            for task in stage.backward(self._values, self._adjoints)
        ]
        self.size = len(order) + graph.edges.count
        """Nodes and edges: a measure of the work for one point."""

    def evaluate(self, points: ArrayLike, ids: Sequence[int] | None = None) -> Evaluation:
        """The values of `ids` (by default, of every node) at many points.

        `points` has a row per moving input and a column per point.
        """
        columns = np.asarray(points, float)
        slots = self._slot_of if ids is None else self._slot_of[list(ids)]
        count, portion = columns.shape[1], max(1, _NUMBERS_AT_ONCE // self.size)
        found = Evaluation(np.empty((len(slots), count)), np.empty(count, bool))
        for start in range(0, count, portion):
            part = slice(start, start + portion)
            values = self._recorded[:, None].repeat(columns[:, part].shape[1], axis=1)
            values[self._inputs] = columns[:, part]
            with np.errstate(all="ignore"):
                for task in self._forward(values):
                    task()
            found.values[:, part], found.valid[part] = values[slots], self._kept(values)
        return found

    def move_to(self, point: Floats) -> bool:
        """Compute the graph at one point, and say whether the program would still make this graph there.

        This and `gradient` are an inner loop, so they leave `np.errstate` to the caller.
        """
        self._values[self._inputs] = point
        for task in self._computing:
            task()
        return not len(self._guards) or bool(self._kept(self._values[:, None])[0])

    @property
    def output(self) -> float:
        """The first output at the current point."""
        return self._values.item(self._outputs[0])

    @property
    def values(self) -> Floats:
        """Every node's value at the current point."""
        return self._values[self._slot_of]

    def gradient(self) -> Floats:
        """The moving inputs' adjoints at the current point, with every output seeded with 1."""
        self._adjoints[:] = self._seeds
        for task in self._pushing:
            task()
        return self._adjoints[self._inputs].copy()

    def _forward(self, values: Floats) -> Iterator[Task]:
        if self._single:
            yield partial(_round_in_place, values)
        for stage in self._stages:
            yield from stage.forward(values)
            if self._single:
                yield partial(_round_in_place, values[stage.slots])

    def _kept(self, values: Floats) -> NDArray[np.bool_]:
        now, then = values[self._guards], self._recorded[self._guards, None]
        return ((now == then) | (np.isnan(now) & np.isnan(then))).all(axis=0)

    def _staged(self, batches: Sequence[_Peers], start: int) -> Iterator[tuple[Stage, bool]]:
        """Each stage, and whether it pushes. Narrow batches in a row make one chain."""
        nodes, slot_of = self._graph.nodes, self._slot_of.tolist()
        for narrow, run in groupby(batches, lambda batch: batch.narrow):
            if narrow:
                links = [
                    ScalarStep(op, [slot_of[operand] for operand in nodes[id_].operands], pushes)
                    for op, pushes, _, ids, _ in run
                    for id_ in ids
                ]
                yield ScalarRun(slice(start, start := start + len(links)), links, single=self._single), True
                continue
            for op, pushes, _, ids, products in run:
                slots = slice(start, start := start + len(ids))
                if products:
                    a, b = (self._slot_of[np.stack(side)] for side in zip(*products, strict=True))
                    yield Product(slots, a, b, self._moves), pushes
                else:
                    operands = self._slot_of[np.array([nodes[id_].operands for id_ in ids]).T]
                    yield self._wide(op, slots, operands), pushes

    def _wide(self, op: Operation, slots: slice, operands: NDArray[np.intp]) -> Stage:
        if op.name in ("sum", "mean"):
            return Total(slots, operands, mean=op.name == "mean")
        if op is POW and not self._moves[operands[1]].any() and (self._recorded[operands[1]] == 2).all():
            # The usual loss. `pow`'s rule would also work out the slope in the exponent, which nobody wants.
            return Batch(OPERATIONS["square"], slots, operands[:1], self._moves)
        return Batch(op, slots, operands, self._moves)


def _round_in_place(values: Floats) -> None:
    values[:] = rounded(values)


def _products(groups: Iterable[Group], held: set[int]) -> Iterator[Group]:
    for group in groups:
        if group.factors and held.isdisjoint(range(group.start, group.stop)):
            yield group
        yield from _products(group.children, held)


def _cells(product: Group) -> list[int]:
    assert product.cells is not None
    return product.cells.ravel().tolist()


def _depths(
    graph: Graph, moving: Iterable[int], held: Collection[int], products: Mapping[int, Group]
) -> list[int]:
    """Per node, the longest path to it from a moving input, or −1 if there is none.

    A product, which `products` has by its last node, is as deep as its deepest cell.
    """
    depths = [-1] * len(graph.nodes)
    for id_ in moving:
        depths[id_] = 0
    for id_, node in enumerate(graph.nodes):
        if node.operands and id_ not in held:
            deepest = max(map(depths.__getitem__, node.operands))
            depths[id_] = deepest + 1 if deepest >= 0 else -1
        if id_ in products:
            cells = _cells(products[id_])
            depths[cells[0] : id_ + 1] = [max(depths[cells[0] : id_ + 1])] * len(cells)
    return depths


def _batches(graph: Graph, depths: Sequence[int], products: Iterable[Group]) -> list[_Peers]:
    """The nodes that have to be computed, shallowest first."""
    pushing = _pushing(graph, depths)
    shapes: dict[int, object] = {}
    starts: dict[int, tuple[Ids, Ids]] = {}
    for product in products:
        cells, factors = _cells(product), product.factors
        # A product pushes from all its cells or from none.
        if factors and len(pushing.intersection(cells)) in (0, len(cells)):
            shapes |= dict.fromkeys(cells, (factors[0].shape, factors[1].shape))
            starts[cells[0]] = factors
    peers: defaultdict[tuple[int, Operation, int, bool, object], list[int]] = defaultdict(list)
    for id_, node in enumerate(graph.nodes):
        if depths[id_] > 0:
            peers[depths[id_], node.op, len(node.operands), id_ in pushing, shapes.get(id_)].append(id_)
    batches = [
        _Peers(
            op, pushes, _is_narrow(op, arity, len(ids)), ids, [starts[id_] for id_ in ids if id_ in starts]
        )
        for (_, op, arity, pushes, _), ids in peers.items()
    ]
    return sorted(batches, key=lambda batch: (depths[batch.ids[0]], not batch.narrow))


def _is_narrow(op: Operation, arity: int, count: int) -> bool:
    return count * arity < _FEWEST_TERMS if op.name in ("sum", "mean", "dot") else count < _FEWEST_NODES


def _pushing(graph: Graph, depths: Sequence[int]) -> set[int]:
    """The nodes that the backward sweep goes on from. The rest must not even push a 0: 0 × ∞ is NaN."""
    reached, pushing = set(graph.outputs), set[int]()
    for id_ in reversed(range(len(graph.nodes))):
        if id_ in reached and depths[id_] > 0 and not graph.nodes[id_].op.stops:
            pushing.add(id_)
            reached.update(graph.nodes[id_].operands)
    return pushing
