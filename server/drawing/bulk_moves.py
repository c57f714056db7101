"""What `steps.py` gathers one push at a time, gathered from a sweep that was made in bulk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...engine.analysis.bulk import BulkTrace
from ...engine.sweeps import Step
from .wiring import Bundle, Wiring


@dataclass(eq=False, slots=True)
class Move:
    """The scalar steps that make one step of the view."""

    kind: str
    box: int
    into: int
    bundle: Bundle | None = None
    count: int = 0
    blocked: bool = True
    last: Step | None = None
    passed: dict[int, float] = field(default_factory=dict)
    """Per shown node, the sum of what reaches it; or, where pushes overwrite, the last."""


def pushes_in_bulk(trace: BulkTrace, wiring: Wiring) -> Iterator[Move]:
    edges, bundles, owner = trace.graph.edges, wiring.bundles, np.array(wiring.owner)
    is_shown = np.zeros(len(owner), bool)
    for box, face in enumerate(wiring.faces):
        is_shown[face.shown] |= owner[face.shown] == box
    # Each edge belongs to its bundle's move, or, numbered after those, to the move inside its box.
    carriers = wiring.carriers.copy()
    inside = carriers < 0
    carriers[inside] = len(bundles) + owner[edges.operands[inside]]
    arrives = trace.pushed & is_shown[edges.operands]
    counted = arrives | (trace.pushed & ~inside)
    counts = np.bincount(carriers[counted])
    opened = np.bincount(carriers[counted & ~trace.blocked], minlength=len(counts))
    last = np.zeros(len(counts), np.intp)
    last[carriers[counted]] = np.flatnonzero(counted)

    cells, which = np.unique(carriers[arrives] * len(owner) + edges.operands[arrives], return_inverse=True)
    sums, bounds = (
        np.bincount(which, trace.passed[arrives]),
        np.searchsorted(cells, np.arange(len(counts) + 1) * len(owner)),
    )
    for at in np.flatnonzero(counts).tolist():
        own, bundle = slice(bounds[at], bounds[at + 1]), bundles[at] if at < len(bundles) else None
        box, into = (bundle.target, bundle.source) if bundle else (at - len(bundles),) * 2
        passed = dict(zip((cells[own] % len(owner)).tolist(), sums[own].tolist(), strict=True))
        step = _push(trace, last.item(at)) if counts[at] == 1 else Step("push", 0)
        yield Move(
            "push" if bundle else "inside", box, into, bundle, counts.item(at), not opened[at], step, passed
        )


def _push(trace: BulkTrace, edge: int) -> Step:
    """Without the sums before and after it, which the sweep did not keep."""
    starts = trace.graph.edges.starts
    id_ = int(np.searchsorted(starts, edge, "right")) - 1
    position = edge - starts.item(id_)
    return Step(
        "push",
        id_,
        position,
        trace.adjoints.item(id_),
        trace.slopes.locals[id_][position],
        math.nan,
        math.nan,
    )
