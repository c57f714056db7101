"""Text to `Program`: parse, interpret, choose the output, and number the nodes."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays.cells import ids_of
from ...arrays.shapes import Cells
from ...arrays.tape import renumbered
from ...groups import Group, Ids
from ...limits import Limits
from ...problems import Notice, ProgramError, about
from ...program import Branch, Input, Program
from ..builtins.catalogue import CATALOGUE
from ..runtime.assumptions import Assumptions, Restart
from ..runtime.budget import UNLIMITED, Budget, collector_paused, deep_stack
from ..runtime.derivatives import EndsInGradient
from ..runtime.guards import POSITION, SIZE
from ..runtime.inputs import Inputs, Supply
from ..runtime.kinds import as_tensor
from ..runtime.leaves import settle
from ..runtime.recorder import Recorder
from ..runtime.request import Numbers, requested
from ..runtime.tensor import Tensor
from ..syntax import tree
from ..syntax.backward_pass import find_backward_pass
from ..syntax.parser import parse
from ..syntax.script import Script, default_output_name, is_backward
from .asked_gradients import end_at, leave_to_sweep
from .calls import invoke_for_builtin
from .claims import HandWork
from .context import Context, Finished, Result, home_of
from .examples import example_arrays
from .first_pass import starting_values
from .foresight import misread_brackets
from .names import free
from .offers import offered_arrays
from .output import MISFITS, choose_output, numeric_variables
from .output_doubts import doubt_output, doubt_print, prefer_print
from .rules import RULES
from .unnamed_leaves import is_within_reach, naming_before, settle_uses

DEFAULT_LIMITS = Limits()
_LARGE = 500
"""Cells in an input that is worth naming when a program is too large."""


def run(
    source: str,
    inputs: Mapping[str, Any] | None = None,
    *,
    spare: Mapping[str, Any] | None = None,
    output: str | None = None,
    limits: Limits | None = DEFAULT_LIMITS,
    single: bool = False,
) -> Program:
    """Run a program and record its graph. It raises nothing but `ProgramError`.

    `inputs` overrides the values in the text, `output` names the variable to differentiate, and
    `single` rounds every number to float32 as it is made. `spare` is for an editor, whose
    values may be left from an earlier text: they change no reading, and may go unused.

    >>> run("x*y", {"x": 2, "y": 3}).graph.nodes[-1].value
    6.0
    """
    return Attempts(source, inputs, limits, spare).run(output, single)


class Attempts:
    """Runs of one program, each with what the one before found out. Most programs take one."""

    def __init__(
        self,
        source: str,
        inputs: Mapping[str, Any] | None,
        limits: Limits | None,
        spare: Mapping[str, Any] | None = None,
    ) -> None:
        self.source = source
        self.budget = Budget(limits or UNLIMITED)
        with about("inputs"):
            self.given = requested(inputs or {}, self.budget)
        with about("spare"):
            self.spare = requested(spare or {}, self.budget)
        self.assumed = Assumptions()
        self.count = 0

    def run(self, output: str | None = None, single: bool = False) -> Program:
        with deep_stack(), collector_paused(), np.errstate(all="ignore"):
            script = self._script()
            try:
                program = self._settled(script, {}, output, single)
            except ProgramError as error:
                if error.code in MISFITS and (program := self._on_examples(script, output, single)):
                    return program
                raise
            is_guessed = any(each.code == "default" for each in program.warnings)
            is_unfit = is_guessed and script.definition and not _is_finite(program)
            return (is_unfit and self._on_examples(script, output, single)) or program

    def _on_examples(self, script: Script, output: str | None, single: bool) -> Program | None:
        """A function that nothing calls, and that single numbers do not suit, may take arrays."""
        for examples in example_arrays(script, self.given):
            try:
                if _is_finite(program := self._settled(script, examples, output, single)):
                    return program
            except ProgramError:
                continue
        return None

    def _settled(
        self, script: Script, examples: dict[str, Numbers], output: str | None, single: bool
    ) -> Program:
        supplied = self.spare | self.given | examples
        self.assumed = Assumptions(reread=misread_brackets(script, supplied))
        while True:
            try:
                return self._attempt(examples, output, single)
            except Restart as restart:
                self._learn(restart.learnt)

    def _script(self, also: frozenset[int] = frozenset()) -> Script:
        reread = self.assumed.reread | also
        return parse(self.source, frozenset(self.given), self.budget.limits, reread, CATALOGUE)

    def _attempt(self, examples: dict[str, Numbers], output: str | None, single: bool) -> Program:
        script, assumed = self._script(), self.assumed
        self.count += 1
        if output is None and not self.given:
            prefer_print(script, self._script)
        sizes = {**dict.fromkeys(script.sizes, SIZE), **assumed.settings}
        supply = Supply(self.given, self.spare, sizes, assumed.leaves, home_of(script), script.suited)
        inputs = Inputs(Recorder(self.budget, single=single), supply)
        plan = None if assumed.has_no_claims else find_backward_pass(script)
        by_hand = plan and HandWork(plan)
        if plan:
            script = replace(script, declaring=script.declaring - plan.statements)
        if assumed.parameters:
            script = replace(script, declaring=script.declaring | starting_values(script, assumed.parameters))
        rules = by_hand.watching(RULES) if by_hand else RULES
        if assumed.early_uses:
            rules = naming_before(rules, assumed.early_uses)
        with closing(Context(script, inputs, rules, invoke_for_builtin)) as context:
            context.stops, context.machine.derivatives.swept = assumed.first_passes, assumed.swept
            context.parameters = assumed.parameters
            context.asked, context.is_pasted = output, script.is_code or "print(" in self.source
            offers = examples or offered_arrays(script, self.given, self.spare)
            for position, name in enumerate(script.free):
                if not _may_never_be_read(script, name):
                    free(context, name, script.appearances[name], position, offers.get(name))
            if script.mentions_torch:
                context.arithmetic.can_name = partial(is_within_reach, context)
            _execute(context)
            if context.arithmetic.early_uses:
                settle_uses(context, assumed.early_uses)
            letter = default_output_name(script.names)
            result = choose_output(context, output, letter)
            cells = context.arithmetic.cells(result.value, result.span)
            if output is None:
                leave_to_sweep(context, result, cells, assumed.reread)
            if by_hand:
                by_hand.confirm(context, cells)
            settle(inputs, cells)
            _confirm_settings(inputs, cells)
            if output is None:
                doubt_output(context, result, cells)
                doubt_print(context, result, self._script)
            program, ids = _program(context, result, cells)
            if by_hand:
                by_hand.add_claims(program, ids)
            inputs.check_all_claimed()
        program.output_letter, program.reread = letter, assumed.reread
        has_read_values = (
            inputs.has_copies or program.claims or program.descending or program.seed is not None
        )
        is_quiet = all(each.code == "default" or each in script.warnings for each in program.warnings)
        program.follows_inputs = is_quiet and not (has_read_values or single)
        return program

    def _learn(self, learnt: Assumptions) -> None:
        for bracket in learnt.reread:
            if bracket in self.assumed.reread:
                message = "What stands before this bracket is sometimes a number and sometimes not."
                raise ProgramError("arguments", message, (bracket, bracket + 1), "To multiply, write *.")
            self.budget.spend(len(self.source), (bracket, bracket + 1))
        if (assumed := self.assumed | learnt) == self.assumed:
            message = "This program cannot be followed: it is not clear which values are its inputs."
            raise ProgramError("unsupported", message, (0, 1), "Give each input a name of its own.")
        self.assumed = assumed
        self.budget.check((0, 1))


def _is_finite(program: Program) -> bool:
    return bool(np.isfinite(program.values(program.output)).all())


def _may_never_be_read(script: Script, name: str) -> bool:
    """A notebook defines functions that nothing calls. What they lack is no input."""
    start = script.appearances[name][0]
    definitions = (each for each in script.body if isinstance(each, (tree.Define, tree.Class)))
    return (
        script.is_code
        and not script.definition
        and any(each.span[0] <= start < each.span[1] for each in definitions)
    )


def _execute(context: Context) -> None:
    """Past the last `backward` the output is known, so what cannot run there only ends the program."""
    body = context.script.body
    for at, statement in enumerate(body):
        context.line = statement
        try:
            context.execute([statement])
        except Finished:
            return
        except EndsInGradient as swept:
            end_at(context, swept)
            return
        except ProgramError as error:
            is_past = context.backward and not any(
                is_backward(each) for later in body[at:] for each in later.walk()
            )
            if error.code == "limit":
                error.hint = _sizes_to_shrink(context.inputs) or error.hint
            if not is_past or error.code == "limit":
                raise
            context.recorder.warn(
                "stopped", f"The program stops here, after backward. {error}", error.span or statement.span
            )
            return
    context.line = None


def _sizes_to_shrink(inputs: Inputs) -> str | None:
    largest = sorted(inputs.entries.values(), key=lambda entry: -len(entry.nodes))[:3]
    large = [entry for entry in largest if len(entry.nodes) >= _LARGE]
    lengths = {length for entry in large for length in entry.shape if length > 4}
    named = [
        f"{name} = {value}"
        for name, value in inputs.settings.items()
        if type(value) is int and value in lengths
    ]
    listed = ", ".join(f"{entry.name} {entry.shape}" for entry in large)
    by_name = f", starting with {' and '.join(named[:3])}" if named else ""
    return (
        f"The largest arrays are {listed}. Shrink those sizes{by_name}, or use fewer examples."
        if large
        else None
    )


def _confirm_settings(inputs: Inputs, output: Cells) -> None:
    """An array that became a setting halfway may have been computed with while it still had nodes."""
    runs = inputs.recorder.runs
    if inputs.demoted:
        gone = runs.flags([id_ for nodes in inputs.demoted.values() for id_ in nodes])
        if runs.reading(gone).any() or gone[ids_of(output)].any():
            Assumptions(dict.fromkeys(inputs.demoted, POSITION)).start_again()


def _program(context: Context, result: Result, cells: Cells) -> tuple[Program, Ids]:
    """The program, and the id in its graph of each node of the tape."""
    recorder, inputs = context.recorder, context.inputs
    if not cells.size:
        raise ProgramError(
            "shape", f"The output has shape {cells.shape}, so it holds no number.", result.span
        )
    outputs = recorder.nodes(cells.reshape(()) if cells.size == 1 else cells, result.span)
    if result.name and not outputs.ndim:
        recorder.name(Tensor(outputs), result.name)
    entries = sorted(inputs.entries.values(), key=lambda entry: entry.span)
    variables = dict(_variables_with_nodes(context))
    graph, ids = recorder.numbered(entry.nodes for entry in entries)
    output = renumbered(ids_of(outputs), ids)
    found = {
        entry.name: Input(renumbered(entry.ids, ids), entry.span, entry.written, entry.requires_grad)
        for entry in entries
    }
    graph.outputs, graph.groups = output.ravel().tolist(), [*_input_groups(found), *graph.groups]
    graph.frozen = frozenset(
        id_ for each in entries if each.is_constant for id_ in found[each.name].ids.ravel().tolist()
    )
    program = Program(
        graph,
        found,
        output,
        result.name,
        settings=inputs.settings,
        printed=context.script.printed,
        written_settings=inputs.written_settings,
        variables={name: each for name, each in variables.items() if _are_in_graph(renumbered(each, ids))},
        seed=None if result.seed is None else result.seed.reshape(outputs.shape),
        descending=context.descending,
        guards=sorted(id_ for id_ in map(ids.item, recorder.guards) if id_ >= 0),
        rebindings=[(renumbered(old, ids), renumbered(new, ids)) for old, new in recorder.rebindings],
        branches=[Branch(*each) for each in sorted(context.branches.items())],
        warnings=sorted([*context.script.warnings, *recorder.warnings.values()], key=_place),
    )
    return program, ids


def _are_in_graph(ids: Ids) -> bool:
    return (ids.min() if ids.ndim else ids.item()) >= 0


def _place(notice: Notice) -> tuple[int, int]:
    return notice.span or (0, 0)


def _input_groups(inputs: dict[str, Input]) -> Iterator[Group]:
    for name, each in inputs.items():
        if each.ids.ndim and each.ids.size:
            start = int(each.ids.flat[0])
            yield Group("input", "input", start, start + each.ids.size, each.span, name, each.ids)


def _variables_with_nodes(context: Context) -> Iterator[tuple[str, Ids]]:
    # This is bookkeeping, so it has a budget of its own: running out loses a name, and not the run.
    budget = Budget(context.budget.limits)
    for name, value in numeric_variables(context):
        try:
            found = ids_of(as_tensor(value, (0, 0), context.recorder, budget).cells)
        except ProgramError:
            continue
        if found.size and found.item(0):
            yield name, found
