"""`/graph`: a program's values, adjoints, steps and drawing."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from ...engine.groups import Ids
from ...engine.language import collector_paused
from ...engine.problems import Notice, ProgramError
from ...engine.program import Program
from ...engine.sweeps import Step
from ...engine.trace import Trace
from ..drawing.schema import View
from ..wire import DOCUMENTED, Number, Numbers, Span, number, numbers
from .memory import Memory, listed, summary
from .pooled import GivenLimits, pooled_router
from .sweeping import SweepRequest, Swept

FORMAT = 1

router = pooled_router()


class GraphRequest(SweepRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"source": "x*y", "inputs": {"x": 2, "y": 3}},
                {
                    "source": "q = W @ x\nsum(q**2)",
                    "inputs": {"W": [[1, 2], [3, 4]], "x": [1, -1]},
                    "include": [],
                },
            ]
        }
    )

    include: list[Literal["nodes", "steps", "view"]] = Field(default=["nodes", "steps"])
    """What to send besides the results. `[]` gives the results alone."""


@with_config(DOCUMENTED)
class GraphNode(TypedDict):
    id: int
    op: str
    """`input`, `constant`, or a name from `/operations`."""
    name: str | None
    operands: list[int]
    locals: list[Number]
    """The local derivative with respect to each operand."""
    value: Number
    adjoint: Number | None
    """∂output/∂node; `null` for what depends on no input, and in forward mode."""
    tangent: NotRequired[Number | None]
    """In forward mode; `null` where the direction does not reach."""
    span: Span | None


@with_config(DOCUMENTED)
class GraphStep(TypedDict):
    """`after = before + upstream × local`: a push to an operand's adjoint, a pull to the node's tangent."""

    kind: Literal["evaluate", "seed", "push", "pull"]
    node: int
    operand: NotRequired[int]
    """A position in the node's `operands`."""
    upstream: NotRequired[Number]
    local: NotRequired[Number]
    before: NotRequired[Number]
    after: NotRequired[Number]
    blocked: NotRequired[bool]
    """A closed gate: exactly 0 passes, whatever the upstream."""


class GraphWarning(TypedDict):
    code: str
    message: str
    node: int | None
    span: Span | None


@with_config(DOCUMENTED)
class GraphAnswer(TypedDict):
    format: int
    value: Numbers
    gradients: dict[str, Numbers]
    """Per input, in its shape. Forward mode finds no gradients, so there it is empty."""
    tangent: NotRequired[Numbers]
    """In forward mode, the output's derivative along the direction."""
    direction: NotRequired[dict[str, Numbers]]
    """In forward mode, the direction that was used."""
    right_gradients: NotRequired[dict[str, Numbers]]
    """With a `bug`, what a correct sweep finds."""
    first_wrong_step: NotRequired[int | None]
    """With a `bug`, a position in `steps`; `null` if the bug does no harm here."""
    inputs: dict[str, Numbers]
    settings: dict[str, Numbers]
    """Names used as sizes, bounds, indices or classes. They have no gradient."""
    outputs: list[int]
    warnings: list[GraphWarning]
    order: NotRequired[list[int]]
    """Every node, each after its operands."""
    nodes: NotRequired[list[GraphNode]]
    steps: NotRequired[list[GraphStep]]
    memory: NotRequired[Memory]
    view: NotRequired[View]
    """What the page draws."""


@router.post("/graph", summary="Differentiate a program")
def graph(request: GraphRequest, limits: GivenLimits) -> GraphAnswer:
    """Run the program, sweep backward through its graph, and tell each step."""
    with collector_paused():
        return graph_answer(Swept(request, limits), request.include)


def graph_answer(swept: Swept, include: Collection[str]) -> GraphAnswer:
    request, limits, program, trace = swept.request, swept.limits, swept.program, swept.trace
    if {"nodes", "steps"} & set(include):
        _require(len(program.graph.nodes), limits.listed_nodes, "nodes")
    answer: GraphAnswer = {
        "format": FORMAT,
        "value": numbers(program.values(program.output)),
        "gradients": _by_input(trace.totals, program) if trace.mode == "reverse" else {},
        "inputs": {name: numbers(program.values(each.ids)) for name, each in program.inputs.items()},
        "settings": program.settings,
        "outputs": program.graph.outputs,
        "warnings": listed_warnings(swept.warnings),
    }
    if trace.mode == "forward":
        answer["tangent"] = _gathered(trace.totals, program.output)
        answer["direction"] = swept.direction
    if trace.right is not None:
        answer["right_gradients"] = _by_input(trace.right, program)
        wrong = trace.first_wrong
        answer["first_wrong_step"] = None if wrong is None else len(program.graph.nodes) + wrong
    if "nodes" in include:
        answer["order"] = list(range(len(program.graph.nodes)))
        answer["nodes"] = _nodes(trace)
    if "steps" in include:
        _require(len(program.graph.nodes) + len(trace.steps), limits.listed_steps, "steps")
        answer["steps"] = _steps(trace)
    if request.memory:
        answer["memory"] = summary(trace, swept.schedules, request.segment)
        if "steps" in include:
            answer["memory"]["schedule"] = listed(swept.schedules[request.memory], program.graph.outputs)
    if "view" in include:
        answer["view"] = swept.view()
    return answer


router.get("/graph", summary="Differentiate a program, from a query string", operation_id="graph_by_query")(
    graph
)


def listed_warnings(notices: Iterable[Notice]) -> list[GraphWarning]:
    return [
        {"code": code, "message": message, "node": node, "span": span}
        for code, message, node, span in notices
    ]


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        hint = 'Ask for "include": [] to get the results alone, or for the "view", which folds.'
        raise ProgramError(
            "limit", f"One answer lists at most {most:,} {what}, and this has {count:,}.", hint=hint
        )


def _by_input(totals: Mapping[int, float], program: Program) -> dict[str, Numbers]:
    return {name: _gathered(totals, each.ids) for name, each in program.inputs.items()}


def _gathered(totals: Mapping[int, float], ids: Ids) -> Any:
    return numbers(np.array([totals.get(id_, 0.0) for id_ in ids.ravel().tolist()]).reshape(ids.shape))


def _nodes(trace: Trace) -> list[GraphNode]:
    varies, totals, reverse = trace.graph.varies, trace.totals, trace.mode == "reverse"
    nodes: list[GraphNode] = [
        {
            "id": id_,
            "op": node.op.name,
            "name": node.name,
            "operands": list(node.operands),
            "locals": [number(local) for local in trace.slopes.locals[id_]],
            "value": number(node.value),
            "adjoint": number(totals.get(id_, 0.0)) if reverse and varies[id_] else None,
            "span": node.span,
        }
        for id_, node in enumerate(trace.graph.nodes)
    ]
    if not reverse:
        for id_, node in enumerate(nodes):
            node["tangent"] = number(totals[id_]) if id_ in totals else None
    return nodes


def _steps(trace: Trace) -> list[GraphStep]:
    steps: list[GraphStep] = [{"kind": "evaluate", "node": id_} for id_ in range(len(trace.graph.nodes))]
    steps += map(_step, trace.steps)
    return sorted(steps, key=lambda step: step["node"]) if trace.mode == "forward" else steps


def _step(step: Step) -> GraphStep:
    if step.kind == "seed":
        return {"kind": "seed", "node": step.node, "after": number(step.after)}
    listed: GraphStep = {
        "kind": step.kind,
        "node": step.node,
        "operand": step.operand,
        "upstream": number(step.upstream),
        "local": number(step.local),
        "before": number(step.before),
        "after": number(step.after),
    }
    if step.blocked:
        listed["blocked"] = True
    return listed
