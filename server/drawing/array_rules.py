"""What a folded array operation and its edges say. The calculus is the array table's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...engine.arrays.row import ArrayOperation
from ...engine.arrays.table import row_of
from ...engine.arrays.terms import Term, pulled, pushed, transposed, typeset
from ...engine.groups import Group, Ids
from ...engine.notation import Tex, call
from ...engine.operations import CONSTANT
from ...engine.symbols import Symbol
from ...engine.trace import Trace
from .folding import Fold
from .formulas import Formulas, as_tex
from .naming import indexed
from .schema import Name
from .wiring import Bundle, Wiring


class ArrayRules:
    def __init__(self, trace: Trace, wiring: Wiring, names: Sequence[Name], formulas: Formulas) -> None:
        self._wiring, self._names, self._formulas = wiring, names, formulas
        self._nodes, self._reverse = trace.graph.nodes, trace.mode == "reverse"
        self._terms: dict[int, list[Term | None]] = {}

    def definition(self, box: int) -> str | None:
        """X W₁"""
        if (group := self._operation(box)) is None:
            return None
        row, terms = row_of(group), [each for each in self._operands(box, group) if each]
        return (typeset(row, terms) if row else call(group.label, [each.tex for each in terms])).text

    def rule(self, bundle: Bundle) -> tuple[str, str, str]:
        """What receives along one bundle, what is added to it, and a sentence where there is one to say."""
        group = self._operation(bundle.target)
        if group and (row := row_of(group)) and (stated := self._stated(row, group, bundle)):
            return stated
        operand, result = self._names[bundle.source]["tex"], self._names[bundle.target]["tex"]
        local = rf"\local{{\frac{{\partial {result}}}{{\partial {operand}}}}}"
        if self._reverse:
            return rf"\adj{{{operand}}}", rf"\adj{{{result}}} \cdot {local}", ""
        return rf"\adj{{{result}}}", rf"{local} \cdot \adj{{{operand}}}", ""

    def _stated(self, row: ArrayOperation, group: Group, bundle: Bundle) -> tuple[str, str, str] | None:
        """The row's own rule, unless it has none or is not the whole truth about this bundle."""
        assert group.cells is not None
        terms, options = self._operands(bundle.target, group), group.options or {}
        positions = self._positions(group, bundle)
        operand = terms[positions[0]] if positions else None
        if operand is None or any(
            each and each.tex != operand.tex for each in map(terms.__getitem__, positions)
        ):
            return None
        cell = self._cell(group, bundle, positions[0])
        if cell is None or (cell and not (self._reverse and len(positions) == 1)):
            return None
        y = Term(Symbol(as_tex(self._names[bundle.target])), self._values[group.cells])
        dx, dy = operand.as_adjoint(), y.as_adjoint()
        if row.kind == "elementwise":
            dx, dy = dx.sized(), dy.sized()
        if not self._reverse:
            tangents = [pulled(row, at, dx, y, terms, options) for at in positions]
            added = " + ".join(each.tex.text for each in tangents if each)
            return (y.as_adjoint().sized().tex.text, added, "") if all(tangents) else None
        found = [each for at in positions if (each := pushed(row, at, dy, y, terms, options))]
        if len(found) < len(positions):
            return None
        added = " + ".join(each.term.tex.text for each in found)
        words = (
            found[0].words if len(found) == 1 else f"It is used {len(found)} times here, and the uses add up."
        )
        if cell:
            return rf"\adj{{{self._names[bundle.source]['tex']}}}", rf"\left[{added}\right]_{{{cell}}}", words
        if row.slides:  # On a blackboard, its image has no axis for a channel.
            operand = operand.reshape(self._own_shape(bundle.source, operand))
        return operand.as_adjoint().sized().tex.text, added, words

    def _own_shape(self, box: int, operand: Term) -> tuple[int, ...]:
        cells = self._wiring.faces[box].cells
        return cells.shape if cells.size == operand.numbers.size else operand.shape

    def _positions(self, group: Group, bundle: Bundle) -> list[int]:
        """Which of the group's operands come along the bundle."""
        if group.kind != "function":
            return [bundle.slot]
        return [
            at
            for at, ids in enumerate(group.operands)
            if ids is not None and (self._owners[ids] == bundle.source).any()
        ]

    def _cell(self, group: Group, bundle: Bundle, position: int) -> str | None:
        """Which of an operand's cells the source is: "" for all, an index for one, or else `None`."""
        part, operand = self._wiring.parts[bundle.source], group.operands[position]
        assert operand is not None
        places = np.argwhere(self._owners[operand] == bundle.source)
        if len(places) == operand.size or (part.fold and not part.fold.is_range and group.kind != "function"):
            return ""
        return ", ".join(map(str, places[0])) if len(places) == 1 and not part.fold else None

    @cached_property
    def _values(self) -> NDArray[np.float64]:
        return np.array([node.value for node in self._nodes])

    @cached_property
    def _owners(self) -> Ids:
        return np.array(self._wiring.owner)

    def _operation(self, box: int) -> Group | None:
        """The array operation that the box is the whole of, or that it does on some rows."""
        fold = self._wiring.parts[box].fold
        if not (fold and fold.group and fold.group.operands):
            return None
        return _on_rows(fold.group, fold) if fold.is_range else fold.group

    def _operands(self, box: int, group: Group) -> list[Term | None]:
        if box not in self._terms:
            self._terms[box] = [
                None if ids is None else Term(self.symbol(ids), np.asarray(self._values[ids]))
                for ids in group.operands
            ]
        return self._terms[box]

    def symbol(self, ids: Ids) -> Symbol:
        """What to call some cells, after the boxes that show them."""
        if not ids.ndim:
            scalar = self._formulas.symbol(ids.item())
            return scalar if self._nodes[ids.item()].op is CONSTANT else Symbol(scalar.tex)
        wiring, flat = self._wiring, ids.ravel().tolist()
        boxes = list(dict.fromkeys(wiring.owner[id_] for id_ in flat))
        # Cells that were taken out to be followed still belong to their array.
        for box in boxes:
            name, cells = as_tex(self._names[box]), wiring.faces[box].cells
            if np.array_equal(cells, ids):
                return Symbol(name)
            if cells.ndim > 1 and np.array_equal(cells.mT, ids):
                return Symbol(transposed(name))
        if len(boxes) == 1 and np.array_equal(wiring.faces[boxes[0]].cells.ravel(), ids.ravel()):
            return Symbol(as_tex(self._names[boxes[0]]))  # Only reshaped, and its shape is written under it.
        if len(boxes) == 1:
            whole, rows = self._names[boxes[0]], _rows_of(wiring.faces[boxes[0]].cells, ids)
            return Symbol(Tex(indexed(whole, rows)["tex"] if rows else whole["tex"] + r"[\dots]"))
        listed = [self._names[box]["tex"] for box in boxes[:3]] + [r"\dots"] * (len(boxes) > 3)
        return Symbol(Tex(f"[{', '.join(listed)}]"))


def _on_rows(group: Group, fold: Fold) -> Group | None:
    """Rows of a matrix product need those rows of its left factor, and all of its right one."""
    if group.cells is None or fold.cells is None or len(fold.index) != 1:
        return None
    whole, [rows] = group.cells.ndim, fold.index

    def cut(ids: Ids | None) -> Ids | None:
        if ids is None or ids.ndim < whole:
            return ids
        return ids[rows] if len(ids) > 1 else ids if isinstance(rows, slice) else ids[0]

    if group.kind == "elementwise":
        return replace(group, cells=fold.cells, operands=tuple(map(cut, group.operands)))
    if group.label == "matmul" and len(_shape(group.operands[0])) == 2 >= len(_shape(group.operands[1])):
        return replace(group, cells=fold.cells, operands=(cut(group.operands[0]), group.operands[1]))
    return None


def _shape(ids: Ids | None) -> tuple[int, ...]:
    return () if ids is None else ids.shape


def _rows_of(cells: Ids, ids: Ids) -> str:
    """The index that picks `ids` out of `cells`, if they are whole rows."""
    if cells.ndim and len(found := np.argwhere(cells == ids.flat[0])):
        first = found[0][0]
        if np.array_equal(cells[first], ids):
            return str(first)
        if np.array_equal(cells[first : first + len(ids)], ids):
            return f"{first}:{first + len(ids)}"
    return ""
