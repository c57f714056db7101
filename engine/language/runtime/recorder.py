"""The record of one run: its nodes with their spans, its groups, its guards and its warnings."""

from array import array
from collections.abc import Generator, Sequence
from contextlib import contextmanager

from ...arrays.recording import Draft, Recording, made_of
from ...arrays.shapes import Shape
from ...groups import Span
from ...operations import INPUT
from ...problems import Fix, Notice, ProgramError
from ...row import Operation
from ...value import Value, constant
from .budget import Budget
from .data import Datum, number_of
from .tensor import Kind, Tensor, bare

_NOWHERE = (0, 1)


class Recorder(Recording):
    """`made` has every node but the inputs."""

    def __init__(self, budget: Budget, *, single: bool) -> None:
        super().__init__()
        self.budget = budget
        self.single = single
        self.spans: dict[Value, Span] = {}
        """Of every node."""
        self.kinds: dict[Value, Kind] = {}
        """The nodes that stand for Python's own integers and truth values."""
        self.guards: dict[Value, None] = {}
        self.rebindings: list[tuple[Value, Value]] = []
        self.warnings: dict[tuple[str, Span], Notice] = {}
        self.edges = 0
        self._record = self.spans
        # By the identity of a result, which is kept so that the identity stays its own.
        self._unnamed: dict[int, tuple[Datum, list[Draft]]] = {}

    def rounded(self, number: float) -> float:
        return array("f", [number])[0] if self.single else number

    def warn(self, code: str, message: str, span: Span, about: str = "", fix: Fix | None = None) -> None:
        """Once for each place and each name that it is about, however often a loop comes by."""
        self.warnings.setdefault((code + about, span), Notice(code, message, span=span, fix=fix))

    @contextmanager
    def off_the_record(self) -> Generator[None]:
        """What is made in the block has its numbers, but is no part of the graph."""
        kept = self.made, self.drafts, self.spans, self.rebindings, self.edges, self._unnamed
        guards, self.edges = len(self.guards), 0
        self.made, self.drafts, self.spans, self.rebindings, self._unnamed = [], [], {}, [], {}
        try:
            yield
        finally:
            self._record.update((node, span) for node, span in self.spans.items() if node.op is INPUT)
            self.made, self.drafts, self.spans, self.rebindings, self.edges, self._unnamed = kept
            while len(self.guards) > guards:
                self.guards.popitem()

    def has(self, cell: Datum) -> bool:
        """Whether it is a node of the graph."""
        return type(cell) is Value and cell in self._record

    def allow(self, shape: Shape) -> None:
        self.budget.allocate(shape, self.span or _NOWHERE)

    def reserve(self, nodes: int, edges: int, span: Span | None = None) -> None:
        """Refuse now what would make the graph too large."""
        limits = self.budget.limits
        if len(self.spans) + nodes > limits.nodes:
            size = f"{limits.nodes:,} nodes"
        elif self.edges + edges > limits.edges:
            size = f"{limits.edges:,} edges"
        else:
            return
        hint = "Check that every loop ends, or use fewer passes or smaller arrays."
        message = f"The graph would have more than {size}, which is the limit."
        raise ProgramError("limit", message, span or self.span, hint)

    def keep(self, nodes: Sequence[Value], span: Span | None = None) -> None:
        for each in nodes if self.single else ():
            operands = [operand.data for operand in each.operands]
            each.data = self.rounded(each.op.evaluate(*operands) if operands else each.data)
        self.edges += sum([len(each.operands) for each in nodes])
        self.made += nodes
        self.spans.update(dict.fromkeys(nodes, span or self.span or _NOWHERE))

    def constant(self, number: float, span: Span) -> Value:
        return self._keep_one(constant(number), span)

    def node(self, op: Operation, operands: Sequence[Value], span: Span) -> Value:
        return self._keep_one(made_of(op, tuple(operands), map(number_of, operands)), span)

    def _keep_one(self, made: Value, span: Span) -> Value:
        self.reserve(1, len(made.operands), span)
        if self.single:
            made.data = self.rounded(made.data)
        self.edges += len(made.operands)
        self.made.append(made)
        self.spans[made] = span
        return made

    def awaits_name(self, draft: Draft | None, result: Datum) -> None:
        if draft and isinstance(result, (Value, Tensor, list)):
            self._unnamed.setdefault(id(result), (result, []))[1].append(draft)

    def passes_name(self, result: Datum, rearranged: Datum) -> None:
        """The name that the rearranged result gets is its group's too."""
        for draft in self._unnamed.pop(id(result), (None, ()))[1]:
            self.awaits_name(draft, rearranged)

    def name(self, value: Datum, name: str) -> None:
        """A node, and the groups that made a result, take the first name that it is given."""
        if type(node := bare(value)) is Value and not node.label and node in self.spans:
            node.label = name
        if found := self._unnamed.pop(id(value), None):
            for draft in found[1]:
                draft.name = name

    def rebind(self, old: Datum, new: Datum, span: Span) -> None:
        old, new = bare(old), bare(new)
        if old is new:
            return
        if type(old) is Value and type(new) is Value:
            self.rebindings.append((old, new))
        elif type(old) is Tensor and type(new) is Tensor and old.shape == new.shape:
            self.budget.spend(old.cells.size, span)
            for pair in zip(old.cells.flat, new.cells.flat, strict=True):
                self.rebind(*pair, span)
