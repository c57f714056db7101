"""A backward pass that was written by hand. It runs off the record, and what it finds become claims."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ...arrays.cells import ids_of, nodes_in, numbers_of
from ...arrays.shapes import Cells
from ...groups import Ids, Span
from ...operations import INPUT
from ...problems import ProgramError
from ...program import Claim, Program
from ..runtime.assumptions import Assumptions
from ..runtime.data import Datum, Opaque, Scope, is_numeric, is_unknown
from ..runtime.inputs import entry_name
from ..runtime.passes import Finished
from ..runtime.tensor import Tensor
from ..syntax import tree
from ..syntax.backward_pass import BackwardPass
from ..syntax.gradient_names import OUTPUT, Quotient, holders, is_collection, is_loss, key_of, quotient
from .context import Context, Exit, Rules

Rule = Callable[[Context, Any], Datum]

_WATCHED = (
    tree.Assign,
    tree.Update,
    tree.Evaluate,
    tree.Return,
    tree.If,
    tree.For,
    tree.While,
    tree.With,
    tree.Try,
)
_MOST_READINGS = 64


class _Variable(NamedTuple):
    name: str
    ids: Ids
    """On the tape."""


class _Noted(NamedTuple):
    """A claim that still has the ids of the tape."""

    claim: Claim
    readings: list[_Variable]
    of: Ids | None


class HandWork:
    """What one run learns of the backward pass."""

    def __init__(self, plan: BackwardPass) -> None:
        self.plan = plan
        self._history: defaultdict[str, list[_Variable]] = defaultdict(list)
        """Every value that each key has had in the forward pass."""
        self._noted: list[_Noted] = []
        self._scope: Scope | None = None
        """Where the statement that is off the record stands, while one is running."""
        self._origins: dict[int, tuple[Datum, Span]] = {}
        """By identity, the line of a function that made a value."""
        self._errors: set[str] = set()

    def watching(self, rules: Rules) -> Rules:
        return {**rules, **{kind: partial(self._run, rules[kind]) for kind in _WATCHED}}

    def _run(self, rule: Rule, context: Context, statement: tree.Statement) -> Exit | None:
        if statement in self.plan.updates:
            _stop_at_update(context, statement)
        if self._scope or statement not in self.plan.statements:
            return self._run_and_note(rule, context, statement)
        last, unkept = context.last, dict(context.unkept)
        if last and type(last.value) is Tensor:  # The backward pass may write over it.
            last = last._replace(value=copy(last.value))
            last.value.cells = last.value.cells.copy()
        self._scope = context.scope
        try:
            with context.recorder.off_the_record():
                return self._run_and_note(rule, context, statement)
        finally:
            self._scope, context.last, context.unkept = None, last, unkept

    def _run_and_note(self, rule: Rule, context: Context, statement: tree.Statement) -> Exit | None:
        if context.scope is (self._scope or context.top):
            self._origins.clear()
        try:
            if self.plan.strays and isinstance(statement, (tree.Assign, tree.Update)):
                _refuse_strays(context, statement.value, self.plan.strays - context.inputs.given.keys())
            leaving = rule(context, statement)
        except ProgramError as error:
            if context.scope is not self._scope or error.code == "limit":
                raise
            self._note_failure(context, statement, error)
            return None
        if isinstance(statement, tree.Return) and statement.value and self._scope:
            is_tuple = isinstance(statement.value, tree.Items)
            parts = statement.value.children() if is_tuple else [statement.value]
            for part, value in zip(parts, leaving.value if is_tuple else [leaving.value], strict=False):
                if not isinstance(part, (tree.Identifier, tree.Call)) or id(value) not in self._origins:
                    self._origins[id(value)] = value, statement.span
        for holder in holders(statement):
            if isinstance(holder, tree.Identifier) or holder.name not in ("grad", "data", "label"):
                self._note(context, statement, holder)
        return leaving

    def _note(self, context: Context, statement: Any, holder: tree.Identifier | tree.Attribute) -> None:
        value = _held(context, holder)
        is_gradient = self.plan.is_gradient(holder.name)
        if not self._scope and (not is_gradient or _nodes(context, value) is not None):
            for name, part in _parts(holder.name, value):
                if (cells := _nodes(context, part)) is not None:
                    self._history[key_of(name)].append(_Variable(name, cells))
            return
        # Of a function's result, the line to look at is the one in the function.
        is_result = isinstance(statement.value, tree.Call)
        for name, part in _parts(holder.name, value):
            span = self._origins.get(id(part), (part, statement.span))[1] if is_result else statement.span
            self._origins[id(part)] = part, span
            if is_gradient and (is_unknown(part) or is_numeric(part) or (part is None and self._scope)):
                self._note_claim(context, statement, name, part, span)

    def _note_claim(
        self, context: Context, statement: Any, name: str, value: Datum | ProgramError, span: Span
    ) -> None:
        if not (said := self._quotient(name)):
            return
        numbers, error = None, value if isinstance(value, ProgramError) else None
        try:
            numbers = None if error or value is None else numbers_of(context.arithmetic.cells(value, span))
        except ProgramError as unknown:
            if unknown.code == "limit":
                raise
            error = None if unknown.message in self._errors else ProgramError(*unknown.args)
        earlier = next((each.claim for each in reversed(self._noted) if each.claim.written == name), None)
        if "." in name and earlier and numbers is not None and np.array_equal(earlier.numbers, numbers):  # pyright: ignore
            return  # Another entry of its dict was written.
        readings, is_sure = self._readings(context, said.subject)
        reads = frozenset(each.name for each in statement.value.walk() if isinstance(each, tree.Identifier))
        claim = Claim(
            said.subject, (), numbers, name, span, is_sure, reads=reads, error=error, is_blank=value is None
        )
        if isinstance(statement, tree.Update):
            claim = claim._replace(reads=reads | {name})
        of = self._readings(context, said.of)[0] if said.of else []
        if readings or said.subject == OUTPUT or context.scope is context.top:
            self._noted.append(
                _Noted(claim._replace(of_name=of[0].name if of else ""), readings, of[0].ids if of else None)
            )

    def _quotient(self, name: str) -> Quotient | None:
        """`grads.W1` and `grads.dW1` are about W1, and `dWs[0]` about `Ws[0]`."""
        owner, dot, entry = name.rpartition(".")
        if dot:
            said = quotient(entry, self._history.keys() | self.plan.known)
            return said or (Quotient(key_of(entry)) if is_collection(owner) else None)
        stem, bracket, index = name.partition("[")
        said = self.plan.quotient(stem)
        return said and said._replace(subject=said.subject + bracket + index)

    def _readings(self, context: Context, key: str) -> tuple[list[_Variable], bool]:
        """What a key may stand for here, the likeliest first, and whether that one is surely meant."""
        if context.scope is not context.top:
            for name, value in context.scope.variables.items():
                if key_of(name) == key and (cells := _nodes(context, value)) is not None:
                    return [_Variable(name, cells)], True
        inputs = [
            _Variable(name, each.ids) for name, each in context.inputs.entries.items() if key_of(name) == key
        ]
        held = [
            _Variable(name, cells)
            for variable, value in context.top.variables.items()
            if key.startswith(key_of(variable))
            for name, part in _parts(variable, value)
            if key_of(name) == key and (cells := _nodes(context, part)) is not None
        ]
        found = [*inputs, *held, *self._history.get(key, [])[:-_MOST_READINGS:-1]]
        by_nodes: dict[bytes, _Variable] = {}
        for each in found:
            by_nodes.setdefault(each.ids.tobytes(), each)
        distinct = list(by_nodes.values())
        if context.scope is not context.top and key in self.plan.parameters:
            return distinct, False
        return distinct, len(distinct) == 1 or (
            context.scope is context.top and (bool(inputs) or not context.passes.loops)
        )

    def _note_failure(self, context: Context, statement: Any, error: ProgramError) -> None:
        """The graph stands without this line. What is computed from it is unknown."""
        unknown, count = Opaque(error.message, error.hint, error.span or statement.span), len(self._noted)
        is_new = error.message not in self._errors
        for holder in holders(statement):
            cause = ProgramError(*error.args) if is_new and len(self._noted) == count else unknown
            self._errors.add(error.message)
            self._note_claim(context, statement, holder.name, cause, error.span or statement.span)
            if isinstance(holder, tree.Identifier) and not is_collection(holder.name):
                context.scope.variables[holder.name] = unknown
        if is_new and len(self._noted) == count:
            self._errors.add(error.message)
            context.recorder.warn(
                "stopped",
                f"This line of the backward pass cannot run. {error}",
                unknown.span or statement.span,
            )

    def confirm(self, context: Context, outputs: Cells) -> None:
        """Start again without claims if there are none after all, or if the result depends on one."""
        recorder = context.recorder
        runs, recorded = recorder.runs, recorder.runs.flags()
        recorded[1:] = True
        for each in recorder.aside:
            recorded[each.start : each.stop] = False
        used = runs.read_by(recorded) | runs.flags(nodes_in(outputs))
        is_fed = (used & ~recorded & ~runs.where([INPUT])).any()
        if is_fed or not any(each.readings for each in self._noted):
            _do_without()

    def add_claims(self, program: Program, ids: Ids) -> None:
        claims: list[Claim] = []
        worked_out = {each.claim.name for each in self._noted if not each.claim.is_blank}
        for claim, readings, of in self._noted:
            if claim.is_blank and (claim.name in worked_out or not readings):
                continue  # `dx = None` only kept the place.
            if not readings and claim.name not in (OUTPUT, key_of(program.output_label)):
                continue
            subjects = tuple(np.asarray(ids[each.ids]) for each in readings) or (program.output,)
            claim = claim._replace(
                name=readings[0].name if readings else program.output_label, subjects=subjects
            )
            if of is not None and not _same(np.asarray(ids[of]), program.output):
                claims.append(claim._replace(of=np.asarray(ids[of])))
            elif of is None and (claim.is_sure or not readings) and _same(subjects[0], program.output):
                claims += _about_the_output(program, claim, alone=len(self._noted) == 1)
            else:
                claims.append(claim)
        if not claims:
            _do_without()
        program.claims = claims


def _about_the_output(program: Program, claim: Claim, *, alone: bool) -> list[Claim]:
    """`dout` is where a backward pass starts. With nothing after it, `df` is the derivative of f(x)."""
    if alone:
        if len(program.inputs) != 1 or not claim.reads:
            return []
        [(name, only)] = program.inputs.items()
        return [claim._replace(name=name, subjects=(only.ids,))]
    if claim.numbers is None or (not program.output.ndim and np.array_equal(claim.numbers, 1)):
        return [claim._replace(is_sure=True)]
    is_misnamed = is_loss(program.output_label) and claim.reads and not program.output.ndim
    if claim.numbers.size in (1, program.output.size) and not is_misnamed:
        program.seed = np.resize(claim.numbers, program.output.shape)
    return []


def _same(a: Cells, b: Cells) -> bool:
    return np.array_equal(a.ravel(), b.ravel())


def _do_without() -> NoReturn:
    Assumptions(has_no_claims=True).start_again()


def _refuse_strays(context: Context, value: tree.Expression, strays: set[str]) -> None:
    """A typo in a backward pass must not become an input, and be graded as a slip in the calculus."""
    for each in value.walk():
        if isinstance(each, tree.Identifier) and each.name in strays:
            meant = get_close_matches(each.name, context.scope.variables.keys() - strays, 1)
            hint = f"Did you mean {meant[0]}?" if meant else "Give it one above this line."
            raise ProgramError("syntax", f"{each.name} has no value.", each.span, hint)


def _stop_at_update(context: Context, statement: tree.Statement) -> NoReturn:
    message = (
        "The program stops at this update: the graph is the forward pass before it. Train runs the updates."
    )
    context.recorder.warn("stopped", message, statement.span)
    raise Finished


def _held(context: Context, holder: tree.Identifier | tree.Attribute) -> Datum:
    if isinstance(holder, tree.Attribute):
        owner = context.evaluate(holder.owner) if isinstance(holder.owner, tree.Identifier) else None
        return (getattr(owner, "attributes", None) or {}).get(holder.name)
    scope = context.holder(holder.name)
    return scope.variables[holder.name] if scope else None


def _parts(name: str, value: Datum) -> Iterator[tuple[str, Datum]]:
    """A dict, or a list of arrays, entry by entry."""
    if isinstance(value, dict):
        yield from ((entry_name(name, key), each) for key, each in value.items())
    elif type(value) is list and value and type(value[-1]) is Tensor and value[-1].ndim:
        yield from ((entry_name(name, at), each) for at, each in enumerate(value))
    else:
        yield name, value


def _nodes(context: Context, value: Datum) -> Ids | None:
    """Its cells as they are now, if all are nodes of the graph."""
    try:
        cells = context.arithmetic.cells(value, (0, 1)) if is_numeric(value) else None
    except ProgramError as error:
        if error.code == "limit":
            raise
        return None
    return ids_of(cells) if cells is not None and context.recorder.has(cells) else None
