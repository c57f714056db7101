"""A training loop that works out its own gradients.

Its first pass is watched. If the whole cannot fit, or the text ends in it, the run starts again and ends
with the forward pass.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ...arrays.cells import NodeRef, nodes_in
from ...groups import Ids
from ...problems import ProgramError
from ..runtime.assumptions import Assumptions
from ..runtime.data import Datum, Instance
from ..runtime.passes import Finished
from ..runtime.tensor import Tensor
from ..syntax import tree
from ..syntax.dialect import Dialect
from ..syntax.gradient_names import is_loss
from ..syntax.script import Script
from .context import Context, Result

_OF_TRAINING = re.compile(
    r"(?i:lr|eta|alpha|[wb]_?\d|.*(epoch|learn|train|grad|delta|loss|cost|err|weight|syn|theta).*)"
)
_OF_DESCENT = re.compile(r"(?i:lr|.*(epoch|learn|train).*)")
_RATE = re.compile(r"(?i:lr|eta|alpha|learn\w*rate)")
_OF_A_STEP = re.compile(r"(?i:eta|alpha|d_?[wb]\d?|.*(grad|delta(?!_?t$)|deriv|slope|adjust).*)")
_OF_THE_WAY_BACK = re.compile(r"d_?[A-Za-z]\d?|d_.*|d[A-Z].*|(?i:.*(grad|delta|deriv|slope|adjust).*)")
_SCALAR_ERROR = re.compile(r"(?i:(\w+_)?(mse|sse|err|error)(_\w+)?|(loss|cost)_\w+)")
_LONGEST_PASS = 2_000
"""Assignments. One that has not updated anything by then is not watched further."""


class _Step(NamedTuple):
    number: int
    name: str
    nodes: Ids
    is_loss: bool


class FirstPass:
    """Told of each assignment within the first pass of an outermost loop."""

    def __init__(
        self, context: Context, loop: tree.For | tree.While, stop: int | None, *, is_last: bool
    ) -> None:
        self._is_last = is_last
        """Whether nothing but prints and a plain return follows the loop."""
        self._context, self._loop, self._stop = context, loop, stop
        self._start = context.recorder.scalars, context.recorder.stored, context.budget.left
        self._asked = len(context.machine.derivatives.asked)
        self._count = 0
        self._steps: list[_Step] = []
        self._updated: set[str] = set()
        self.is_over = False

    @staticmethod
    def may_train(context: Context) -> bool:
        return context.script.dialect >= Dialect.PRINTING and any(
            map(_OF_TRAINING.fullmatch, context.script.names)
        )

    def before(self, statement: tree.Assign | tree.Update) -> None:
        if self._count < _LONGEST_PASS and not self._context.backward and (target := moved_by(statement)):
            nodes = _nodes(self._held(target))
            entry = self._context.inputs.owner(nodes.item(0)) if nodes.size else None
            if not entry and self._is_last and isinstance(target, tree.Identifier):
                self._make_input(target.name, statement)
            # A total that starts at 0 is an input too, but no step before it depends on it.
            if entry and entry.name not in self._updated and self._is_used(entry.name):
                self._updated.add(entry.name)

    def _make_input(self, name: str, update: tree.Statement) -> None:
        """A parameter that is local to a function has been a plain number so far."""
        context = self._context
        has_rate = any(
            _RATE.fullmatch(each.name) for each in update.walk() if isinstance(each, tree.Identifier)
        )
        if has_rate and context.holder(name) is not context.top and name not in context.assumed.parameters:
            Assumptions(parameters=frozenset({name})).start_again()

    def after(self, statement: tree.Assign | tree.Update) -> None:
        self._count += 1
        if self._updated or self._count > _LONGEST_PASS or self._context.backward:
            return
        target = statement.target if isinstance(statement, tree.Update) else statement.targets[0]
        while isinstance(target, tree.Items) and target.items:
            target = target.items[0]
        value, name = self._held(target), _name_of(target)
        nodes = _nodes(value)
        is_a_loss = _is_loss(name, len(nodes), statement.value)
        if self._count == self._stop:
            self._finish(Result(value, name, statement.value.span), is_a_loss)
        if nodes.size:
            self._context.budget.spend_on_cells(nodes.size, statement.span)
            self._steps.append(_Step(self._count, name, nodes, is_a_loss))

    def end(self, passes: int | None) -> None:
        """The first pass shows what the rest would cost."""
        context, (nodes, cells, left) = self._context, self._start
        self.is_over, limits = True, context.budget.limits
        if self._is_last:
            self._end_text()
        if self._is_last or context.scope is context.top:
            self._doubt_asking()
        may_leave = any(isinstance(each, (tree.Jump, tree.Return)) for each in self._loop.walk())
        if (
            passes
            and not may_leave
            and (
                passes * (context.recorder.scalars - nodes) > 2 * limits.nodes
                or passes * (context.recorder.stored - cells) > 2 * limits.cells
                or passes * (left - context.budget.left) > 2 * limits.work
            )
        ):
            self.start_again()

    def start_again(self) -> None:
        """Unless this is no training loop."""
        if self._updated and not self._context.backward and (step := self._forward_result()):
            Assumptions(first_passes={self._loop.span: step.number}).start_again()

    def _end_text(self) -> None:
        """The loop is the text's last word, so its author was not after a gradient through the updates."""
        context, last = self._context, self._context.last
        if not self._updated or context.backward or context.asked in self._updated:
            return
        if not (step := self._forward_result()):
            return
        names = {each.name for each in self._loop.walk() if isinstance(each, tree.Identifier)}
        # A simulation may have a cost too, but no gradient.
        has_way_back = any(map(_OF_A_STEP.fullmatch, names))
        if any(map(_OF_DESCENT.fullmatch, names)) or (step.is_loss and has_way_back):
            self.start_again()
        if last and last.name in self._updated and context.script.dialect >= Dialect.NUMPY:
            message = (
                "This loop is unrolled, updates and all, and leaves a parameter as the output. "
                "To see one backward pass, keep only the forward lines and end with the loss."
            )
            context.recorder.warn("unrolled", message, self._loop.header)

    def _doubt_asking(self) -> None:
        """A loop that steps along `grad(loss)(w)` may have no forward lines of its own to stop at."""
        context = self._context
        has_asked = (
            len(context.machine.derivatives.asked) > self._asked and context.script.dialect >= Dialect.NUMPY
        )
        if has_asked and not (context.backward or context.asked) and any(map(_renews, self._loop.walk())):
            message = (
                "This loop is unrolled, updates and all. "
                "To see one backward pass, put a call of the function that it differentiates in its place."
            )
            context.recorder.warn("unrolled", message, self._loop.header)

    def explain(self, error: ProgramError) -> None:
        if any(map(moved_by, self._loop.walk())):
            error.hint = (
                "Every pass is part of the graph. If this loop trains, keep one forward pass, "
                "end it with the loss, and let Train run the steps. Otherwise use fewer passes."
            )

    def _inputs_behind(self, steps: list[_Step]) -> list[frozenset[str]]:
        runs, entries = self._context.recorder.runs, self._context.inputs.entries
        self._context.budget.spend(len(entries) * self._context.recorder.scalars // 100, self._loop.span)
        ahead = {name: runs.ahead(runs.flags(entry.ids)) for name, entry in entries.items()}
        return [frozenset(name for name, flags in ahead.items() if flags[step.nodes].any()) for step in steps]

    def _is_used(self, name: str) -> bool:
        made = np.concatenate([np.zeros(0, int), *(step.nodes for step in self._steps)])
        return any(entry.name == name for entry in self._context.inputs.behind(made, past_stops=True))

    def _forward_result(self) -> _Step | None:
        """A loss, or else the last of the steps that go straight on from where all parameters have met."""
        behind = zip(self._steps, self._inputs_behind(self._steps), strict=True)
        whole = [(step, names) for step, names in behind if self._updated <= names]
        forward = [(step, names) for step, names in whole if not _OF_THE_WAY_BACK.fullmatch(step.name)]
        if losses := [step for step, _ in forward if step.is_loss]:
            return losses[-1]
        result = None
        for step, names in whole:
            if names != whole[0][1] or _OF_THE_WAY_BACK.fullmatch(step.name):
                break
            result = step
        return result

    def _finish(self, result: Result, is_a_loss: bool) -> NoReturn:
        context = self._context
        message = f"This is a training loop, so the graph is its first forward pass, up to {result.name}."
        if not is_a_loss:
            message += " To differentiate a loss, compute one named loss before the updates."
        context.recorder.warn("stopped", message, self._loop.header)
        context.last = result
        raise Finished

    def _held(self, target: tree.Expression) -> Datum:
        """What a target holds, if that can be told without running anything of the program's."""
        context = self._context
        match target:
            case tree.Identifier(name=name):
                return scope.variables[name] if (scope := context.holder(name)) else None
            case tree.Attribute(name=name):
                owner = self._held(target.owner)
                return (
                    owner.attributes.get(name)
                    if type(owner) is Instance
                    else owner
                    if name == "data"
                    else None
                )
            case tree.Index() if all(map(_is_plain, target.index.walk())):
                if type(owner := self._held(target.owner)) not in (list, dict):
                    return owner
                try:
                    return context.containers.get(owner, context.evaluate(target.index), target.span)
                except ProgramError:
                    return None
            case _:
                return None


def starting_values(script: Script, parameters: frozenset[str]) -> set[tree.Statement]:
    """The assignments that give a function's own parameters their first numbers."""
    functions = (each for each in script.parts if isinstance(each, tree.UserFunction))
    return {
        statement
        for function in functions
        for statement in function.body
        if isinstance(statement, tree.Assign) and not moved_by(statement)
        if any(
            each.name in parameters for target in statement.targets for each in tree.names_bound_by(target)
        )
    }


def watched(rule: Callable[[Context, Any], None]) -> Callable[[Context, Any], None]:
    def run(context: Context, statement: tree.Assign | tree.Update) -> None:
        watch = context.first_pass
        if not watch or watch.is_over:
            return rule(context, statement)
        watch.before(statement)
        rule(context, statement)
        return watch.after(statement)

    return run


def _is_plain(part: tree.Tree) -> bool:
    return not isinstance(part, tree.Call) or (
        isinstance(part.callee, tree.Reference) and part.callee.name in ("str", "len")
    )


def _is_loss(name: str, size: int, written: tree.Expression) -> bool:
    """Going by its own name, or by that of the function which gave it."""
    names = name, _name_of(written.callee) if isinstance(written, tree.Call) else ""
    return is_loss(name) or (
        size == 1 and any(is_loss(each) or _SCALAR_ERROR.fullmatch(each) for each in names)
    )


def moved_by(statement: tree.Tree) -> tree.Expression | None:
    """The w of `w -= step` or `w = w - step`."""
    match statement:
        case tree.Update(operator="add" | "sub"):
            return statement.target
        case tree.Assign(
            targets=[target], value=tree.Chain(first=first, links=[tree.Link(operator="add" | "sub"), *_])
        ):
            return first if _name_of(first) and _name_of(first) == _name_of(target) else None
        case _:
            return None


def _renews(statement: tree.Tree) -> bool:
    """Whether it is a step such as `w -= …` or `params = update(params)`."""
    if not isinstance(statement, tree.Assign):
        return isinstance(statement, tree.Update) and statement.operator == "sub"
    bound = {each.name for target in statement.targets for each in tree.names_bound_by(target)}
    return any(isinstance(each, tree.Identifier) and each.name in bound for each in statement.value.walk())


def _name_of(target: tree.Expression) -> str:
    while isinstance(target, tree.Index):
        target = target.owner
    return target.name if isinstance(target, (tree.Identifier, tree.Attribute)) else ""


def _nodes(value: Datum) -> Ids:
    return (
        nodes_in(value.cells)
        if type(value) is Tensor
        else np.array([value.id] if type(value) is NodeRef else [], int)
    )
