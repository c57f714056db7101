"""What a line of array operations says: the table's rules, one inside the other."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ...engine.arrays.row import ArrayOperation
from ...engine.arrays.table import row_named, row_of
from ...engine.arrays.terms import Term, applied, pushed
from ...engine.graph import Graph
from ...engine.groups import Ids
from ...engine.notation import Tex
from ...engine.operations import CONSTANT
from ...engine.symbols import Symbol
from .folding import Part
from .wiring import Wiring

_LONGEST = 700
"""Characters of TeX."""


class _Use(NamedTuple):
    row: ArrayOperation
    cells: Ids
    operands: tuple[Ids | None, ...]
    options: Mapping[str, Any]


class ArrayLine:
    """It has no formulas if an operation is no row of the table, or takes only a piece of another."""

    def __init__(
        self, graph: Graph, wiring: Wiring, box: int, name: Tex, symbol: Callable[[Ids], Symbol]
    ) -> None:
        self._wiring, self._box, self._name, self._symbol = wiring, box, name, symbol
        self._nodes, self._varies = graph.nodes, graph.varies

    def _use(self, part: Part) -> _Use | None:
        if part.fold:
            group = part.fold.group
            row = group and row_of(group)
            if not (group and row and group.cells is not None):
                return None
            return _Use(row, group.cells, group.operands, group.options or {})
        node = self._nodes[part.nodes[0]]
        if node.op.reduces or (row := row_named(node.op.name, len(node.operands))).kind != "elementwise":
            return None
        return _Use(row, np.array(part.nodes[0]), tuple(map(np.array, node.operands)), {})

    @cached_property
    def _written(self) -> list[tuple[_Use, list[Term | None], Term]]:
        """Each operation, with its operands and its result in terms of what comes into the line."""
        fold, written = self._wiring.parts[self._box].fold, []
        made: dict[bytes, Term] = {}
        for part in fold.members if fold else ():
            if self._nodes[part.nodes[-1]].op is CONSTANT:
                continue
            if (use := self._use(part)) is None:
                return []
            operands = [None if ids is None else self._operand(ids, made) for ids in use.operands]
            if any(
                term is None and ids is not None for term, ids in zip(operands, use.operands, strict=True)
            ):
                return []
            with np.errstate(all="ignore"):
                made[_key(use.cells)] = result = applied(use.row, operands, use.options)
            if len(result.tex.text) > _LONGEST:
                return []
            written.append((use, operands, result))
        return written

    def _operand(self, ids: Ids, made: dict[bytes, Term]) -> Term | None:
        cells = ids.ravel().tolist()
        values = np.array([self._nodes[id_].value for id_ in cells]).reshape(ids.shape)
        inside = any(self._wiring.owner[id_] == self._box for id_ in cells)
        if inside and (ids.ndim or self._nodes[cells[0]].op is not CONSTANT):
            return made.get(_key(ids))
        return Term(self._symbol(ids), values)

    def definition(self) -> str | None:
        return self._written[-1][2].tex.text if self._written else None

    @cached_property
    def rules(self) -> dict[int, tuple[str, str]]:
        """By the box that an edge comes from: what receives, and what is added to it."""
        if not self._written:
            return {}
        *inner, (last, operands, result) = self._written
        named = Term(Symbol(self._name), result.numbers)
        adjoints: defaultdict[bytes, list[Term]] = defaultdict(list, {_key(last.cells): [named.as_adjoint()]})
        receivers: defaultdict[int, dict[bytes, Term]] = defaultdict(dict)
        for use, terms, value in reversed([*inner, (last, operands, named)]):
            upstream = reduce(add, adjoints[_key(use.cells)])
            for position, (ids, term) in enumerate(zip(use.operands, terms, strict=True)):
                if ids is None or term is None or not ids.size:
                    continue
                if found := pushed(use.row, position, upstream, value, terms, use.options):
                    adjoints[_key(ids)].append(found.term)
                elif any(self._varies[id_] or self._nodes[id_].operands for id_ in ids.flat):
                    return {}
                for source in {self._wiring.owner[id_] for id_ in ids.flat}:
                    receivers[source][_key(ids)] = term
        rules = {
            source: (term.as_adjoint().sized().tex.text, reduce(add, adjoints[key]).tex.text)
            for source, terms in receivers.items()
            for key, term in terms.items()
            if len(terms) == 1 and adjoints[key] and sum(key in each for each in receivers.values()) == 1
        }
        return {source: sides for source, sides in rules.items() if len(sides[1]) <= _LONGEST}


def _key(ids: Ids) -> bytes:
    return repr(ids.shape).encode() + ids.astype(np.intp).tobytes()
