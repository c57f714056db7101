"""The same program at other inputs, without running its text again."""

from collections.abc import Mapping
from dataclasses import replace

from ..graph import Node
from ..groups import Floats
from ..program import Program


def revalued(program: Program, inputs: Mapping[str, Floats]) -> Program | None:
    """`None` if the text would make another graph there. Each node is computed just as a run computes it."""
    graph = program.graph
    nodes, values, moved = list(graph.nodes), [node.value for node in graph.nodes], set[int]()

    def change(id_: int, value: float) -> None:
        op, operands, before, name, span = nodes[id_]
        if value != before or not value:  # The two zeros are equal, but 1/x tells them apart.
            nodes[id_], values[id_] = Node(op, operands, value, name, span), value
            moved.add(id_)

    for name, numbers in inputs.items():
        for id_, value in zip(
            program.inputs[name].ids.ravel().tolist(), numbers.ravel().tolist(), strict=True
        ):
            change(id_, value)
    runs = graph.edges.runs
    for id_ in range(runs[0].start if runs else len(nodes), len(nodes)):
        op, operands = nodes[id_][:2]
        if not moved.isdisjoint(operands):
            change(id_, op.evaluate(*map(values.__getitem__, operands)))
    if any(values[id_] != graph.nodes[id_].value for id_ in program.guards):
        return None
    return replace(program, graph=graph.alike(nodes, graph.frozen))
