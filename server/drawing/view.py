"""From a program and a sweep over it to the view that the page draws."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...engine.analysis.memory import Schedule
from ...engine.limits import Limits
from ...engine.operations import CONSTANT, INPUT, OPERATIONS
from ...engine.problems import Notice
from ...engine.program import Program
from ...engine.trace import Trace
from ..wire import number
from .array_rules import ArrayRules
from .folding import FAN_OUT, TOP_LEVEL, Fold, Folding, fold
from .formulas import Formulas
from .holding import with_schedule
from .layout import Plan, Route, lay_out
from .naming import Names, indexed, joined, named, shortened
from .paths import add_paths
from .schema import Box, Edge, Flow, Frame, Name, ReadingLine, Rectangle, Variable, View
from .sizes import box_size, stub_width
from .steps import view_steps
from .wiring import Bundle, Wiring


_UNPLACED: Rectangle = {"x": 0, "y": 0, "width": 0, "height": 0}


@dataclass(frozen=True)
class Framing:
    """What the viewer chose."""

    opened: Collection[str] = ()
    folded: Collection[str] = ()
    followed: Collection[int] = ()
    flow: Flow = "right"
    digits: int = 4
    edge_labels: bool = False


def draw(
    program: Program,
    trace: Trace,
    *,
    output_name: str,
    reading: Sequence[ReadingLine] = (),
    warnings: Sequence[Notice] = (),
    schedule: Schedule | None = None,
    framing: Framing = Framing(),
    limits: Limits = Limits(),  # noqa: B008 - frozen
) -> View:
    folding, wiring = _within_limits(program, framing, limits)
    author = _Author(program, trace, wiring, output_name, warnings)
    boxes = [author.box(index) for index in range(len(wiring.parts))]
    frame_index = {each: index for index, each in enumerate(folding.frames)}
    sizes = tuple(
        (*box_size(box, framing.digits), stub_width(box), frame_index[part.frame] if part.frame else None)
        for box, part in zip(boxes, wiring.parts, strict=True)
    )
    layout = lay_out(
        Plan(
            sizes,
            tuple((bundle.source, bundle.target) for bundle in wiring.bundles),
            tuple(frame_index[outer] if outer else None for outer in folding.frames.values()),
            framing.flow,
            _gap(framing, boxes),
        )
    )
    for box, rectangle in zip(boxes, layout.boxes, strict=True):
        box.update(**rectangle)
    frames: list[Frame] = []
    for (each, outer), rectangle in zip(folding.frames.items(), layout.frames, strict=True):
        frames.append({"id": each.key, "label": author.heading(each), "span": each.span, **rectangle})
        if outer:
            frames[-1]["frame"] = outer.key
    view: View = {
        "mode": trace.mode,
        "flow": framing.flow,
        "width": layout.width,
        "height": layout.height,
        "boxes": boxes,
        "edges": [author.edge(*pair) for pair in zip(wiring.bundles, layout.routes, strict=True)],
        "frames": frames,
        "steps": view_steps(trace, wiring),
        "inputs": _inputs(program),
        "output": _variable(output_name, program.values(program.output)),
        "outputs": sorted({wiring.owner[id_] for id_ in program.graph.outputs}),
        "reading": list(reading),
        "branches": [(branch.span, branch.taken) for branch in program.branches],
        "node_count": len(program.graph.nodes),
        "crowded": folding.crowded,
    }
    if trace.mode == "reverse" and trace.right is None:
        add_paths(boxes, view["edges"], view["steps"])
    if schedule:
        view["steps"], view["holds"] = with_schedule(view["steps"], wiring, schedule)
    return view


def _within_limits(program: Program, framing: Framing, limits: Limits) -> tuple[Folding, Wiring]:
    """Fold further until the edges fit too."""
    most, top_level = limits.boxes, min(TOP_LEVEL, limits.boxes)
    while True:
        folding = fold(program.graph, framing.opened, framing.folded, framing.followed, most, top_level)
        wiring = Wiring(program.graph, folding.parts)
        if len(wiring.bundles) <= limits.drawn_edges or most <= FAN_OUT:
            return folding, wiring
        most = len(folding.parts) * limits.drawn_edges // len(wiring.bundles) * 3 // 4
        top_level = min(top_level, most)


def _gap(framing: Framing, boxes: Sequence[Box]) -> float:
    """Room between columns: enough for an arrow, or for a label on it."""
    if framing.flow == "down":
        return 64 if framing.edge_labels else 40
    if framing.edge_labels:
        return 72 + 9 * framing.digits
    return 36 if any(box["shape"] for box in boxes) else 60


def _inputs(program: Program) -> list[Variable]:
    listed: list[Variable] = []
    for name, each in program.inputs.items():
        listed.append(_variable(name, program.values(each.ids)))
        if each.written:
            listed[-1]["written"] = each.written
    for name, value in program.settings.items():
        listed.append({**_variable(name, np.asarray(value, float)), "setting": True})
    return listed


def _variable(name: str, values: np.ndarray) -> Variable:
    variable: Variable = {"name": named(name), "shape": list(values.shape)}
    if not values.ndim:
        variable["value"] = number(values.item())
    return variable


class _Author:
    """Writes what each box and edge says."""

    def __init__(
        self, program: Program, trace: Trace, wiring: Wiring, output_name: str, warnings: Sequence[Notice]
    ) -> None:
        self._graph, self._trace, self._wiring = program.graph, trace, wiring
        self._guards = set(program.guards)
        self._names = Names(program, output_name)
        self._box_names = [self._name(box) for box in range(len(wiring.parts))]
        self._formulas = Formulas(program.graph, self._names)
        self._rules = ArrayRules(wiring, self._box_names, self._formulas, trace.mode)
        self._operands = Counter[int]()
        self._warnings = {
            (notice.code, wiring.owner[notice.node]): notice.message
            for notice in reversed(warnings)
            if notice.node is not None
        }

    def _name(self, box: int) -> Name:
        fold, face = self._wiring.parts[box].fold, self._wiring.faces[box]
        if face.array and fold:
            name = self._names.of_array(face.array)
            return indexed(name, fold.index) if fold.index else name
        names = [self._names.of_node(id_) for id_ in face.shown[:2]]
        return names[0] if len(names) == 1 else joined(names, more=face.cells.size > 2)

    def heading(self, fold: Fold) -> str:
        """An open group's title."""
        if fold.cells is None or fold.group is None:
            return fold.label
        name = self._names.of_array(fold.group)["text"] + (f"[{fold.index}]" if fold.index else "")
        return f"{name}  {self._label(fold)}".strip()

    def _label(self, fold: Fold) -> str:
        kind = fold.group.kind if fold.group and fold.cells is not None else None
        if kind == "elementwise":
            # A plain number has no box of its own while the array is folded: "pow 2", "3 ×".
            operands = self._graph.nodes[fold.stop - 1].operands
            plain = [self._names.of_node(id_)["text"] if id_ >= fold.start else "" for id_ in operands]
            return " ".join([plain[0], self._sign(fold.stop - 1), *plain[1:]]).strip()
        return "" if kind in ("input", "constant") else "@" if kind == "matmul" else shortened(fold.label)

    def _sign(self, id_: int) -> str:
        op = self._graph.nodes[id_].op
        return "" if op.name not in OPERATIONS else op.sign or op.name

    def box(self, index: int) -> Box:
        part, face, nodes = self._wiring.parts[index], self._wiring.faces[index], self._graph.nodes
        fold, last = part.fold, part.nodes[-1]
        kind = (
            "input" if nodes[last].op is INPUT else "constant" if nodes[last].op is CONSTANT else "operation"
        )
        box: Box = {
            "id": fold.key if fold else str(last),
            "kind": "group" if fold and fold.cells is None else kind,
            "name": self._box_names[index],
            "label": self._label(fold) if fold else self._sign(last),
            "span": (fold and fold.span) or nodes[last].span,
            "nodes": (part.nodes[0], last),
            "shape": list(face.cells.shape),
            "cells": face.shown,
            "values": [number(nodes[id_].value) for id_ in face.shown],
            **_UNPLACED,
        }
        if fold:
            box["folded"] = True
            box["follows"] = fold.is_flat
            if face.sample:
                box["sample"] = face.sample
            if taken := [at for at, id_ in enumerate(face.shown) if self._wiring.owner[id_] != index]:
                box["taken"] = taken
            if definition := self._rules.definition(index):
                box["formula"] = definition
        elif nodes[last].operands:
            box["formula"], box["worked"] = self._formulas.definition(last), self._formulas.worked(last)
            if kink := self._formulas.kink(last):
                box["note"] = kink
            if last in self._guards:
                box["decides"] = True
        if part.frame:
            box["frame"] = part.frame.key
        if warning := self._warnings.get(("non_finite_value", index)):
            box["warning"] = warning
        if self._trace.right is not None and any(self._graph.varies[id_] for id_ in face.shown):
            box["right"] = [number(self._trace.right.get(id_, 0.0)) for id_ in face.shown]
        return box

    def edge(self, bundle: Bundle, route: Route) -> Edge:
        edge: Edge = {
            "source": bundle.source,
            "target": bundle.target,
            "operand": self._operands[bundle.target],
            "points": route.points,
        }
        self._operands[bundle.target] += 1
        if route.stub:
            edge["stub"] = route.stub
        edge["rule"], note = self._rules.rule(bundle)
        if bundle.size == 1:
            note = self._scalar_edge(edge, bundle.node, bundle.position)
        if note:
            edge["note"] = note
        warning = self._warnings.get(("non_finite_derivative", bundle.target))
        if warning:
            edge["warning"] = warning
        return edge

    def _scalar_edge(self, edge: Edge, id_: int, position: int) -> str:
        """Add what only a single edge has, and return its note."""
        node, slopes = self._graph.nodes[id_], self._trace.slopes
        edge["local"] = number(slopes.locals[id_][position])
        if local := self._formulas.local(id_, position):
            edge["formula"] = local
        if gloss := self._formulas.gloss(id_, position):
            edge["gloss"] = gloss
        ends = self._names.of_node(node.operands[position]), self._names.of_node(id_)
        if ends != (self._box_names[edge["source"]], self._box_names[edge["target"]]):
            edge["ends"] = ends
        if kink := self._formulas.kink(id_):
            return kink
        if node.op.stops:
            return f"{node.op.sign or node.op.name} stops the gradient: nothing passes this edge."
        if slopes.closed[id_][position]:
            return f"{node.op.name} is flat in this operand here, so the gate is closed and exactly 0 passes."
        return ""
