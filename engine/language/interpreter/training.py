"""`backward`, and what follows it in a pasted training loop.

The loop is not run step after step. The program ends at its first update, and says how it would go on.
"""

from typing import NoReturn

import numpy as np

from ...arrays.cells import numbers_of
from ...groups import Span
from ...problems import ProgramError
from ...program import Descending
from ..runtime.data import Datum, Instance, Opaque
from ..runtime.tensor import Kind, Tensor, datum_of
from ..runtime.writing import forget
from ..syntax import tree
from ..syntax.script import called_name, is_backward
from .calls import keywords_of
from .context import Context, Finished, Repeating, Result
from .gradient_doubts import doubt_repeat


def run_backward(context: Context, output: Datum, call: tree.Call, written: tree.Expression) -> None:
    try:
        tensor = context.arithmetic.tensor(output, written.span)
    except ProgramError as error:  # Whatever is unknown about it, it is the output.
        raise ProgramError(*error.args) from None
    keywords = keywords_of(context, call)
    if unknown := keywords.keys() - {"gradient", "retain_graph", "create_graph"}:
        raise ProgramError("unsupported", f"backward takes no {min(unknown)}= here.", call.span, "Remove it.")
    given = context.evaluate(call.arguments[0]) if call.arguments else keywords.get("gradient")
    seed = None if given is None else numbers_of(context.arithmetic.cells(given, call.span))
    if seed is not None and seed.shape != tensor.shape and seed.size * tensor.cells.size != 1:
        message = f"The seed has shape {seed.shape}, but it is for shape {tensor.shape}."
        raise ProgramError("shape", message, call.span)
    if context.backward:
        doubt_repeat(context, call.span)
    name = written.name if isinstance(written, tree.Identifier) else None
    context.backward = Result(
        datum_of(tensor.cells.copy(), Kind.FLOAT, tensor.library), name, written.span, seed
    )
    context.inputs.is_swept = True


def run_step(context: Context, optimizer: Instance, span: Span) -> None:
    descent = optimizer.attributes.get("descent")
    if type(descent) is Descending and context.backward and context.loops:
        # A lazy layer's parameters got their names only after the optimizer was made.
        leaves = [each for each in optimizer.attributes.get("parameters", ()) if type(each) is Tensor]
        names = tuple(each.name for each in leaves if each.name and each.is_leaf)
        _finish(context, descent._replace(parameters=names or descent.parameters), span)
    why = Opaque("The optimizer's step is not taken here.", "To update parameters, use training.", span)
    for each in optimizer.attributes.get("parameters", ()):
        if type(each) is Tensor:
            forget(each, why)


def run_update_by_hand(context: Context, statement: tree.Assign | tree.Update) -> None:
    """Called when a statement has come to something unknown, as `w -= 0.1*w.grad` does."""
    target = statement.target if isinstance(statement, tree.Update) else statement.targets[0]
    root = target.owner if isinstance(target, tree.Attribute) and target.name == "data" else target
    uses_gradient = any(
        isinstance(each, tree.Attribute) and each.name == "grad" for each in statement.value.walk()
    )
    is_own_update = isinstance(statement, tree.Update) or _mentions(statement.value, root)
    is_gradient = isinstance(target, tree.Attribute) and target.name == "grad"
    if context.backward and context.loops and uses_gradient and is_own_update and not is_gradient:
        rate = _rate(context, statement)
        _finish(
            context,
            Descending("sgd", rate or 0.1, left_out=() if rate else ("its rule for a step",)),
            statement.span,
        )


def _mentions(value: tree.Expression, target: tree.Expression) -> bool:
    names = {each.name for each in target.walk() if isinstance(each, tree.Identifier)}
    return any(isinstance(each, tree.Identifier) and each.name in names for each in value.walk())


def _rate(context: Context, statement: tree.Assign | tree.Update) -> float | None:
    """How far the update moves against a gradient of 1, if it is in proportion to the gradient."""
    moves: list[float] = []
    try:
        with context.recorder.off_the_record():
            for context.trial_gradient in (0.0, 1.0, 3.0):
                moves.append(
                    context.arithmetic.cells(context.evaluate(statement.value), statement.span).item(0).real
                )
    except ProgramError:
        return None
    finally:
        context.trial_gradient = None
    sign = 1 if isinstance(statement, tree.Update) and statement.operator == "sub" else -1
    rate = float(f"{sign * (moves[1] - moves[0]):.10g}")
    is_plain = np.isclose(moves[2] - moves[0], 3 * (moves[1] - moves[0])) and not (
        moves[0] and isinstance(statement, tree.Update)
    )
    return rate if is_plain and rate > 0 else None


def _finish(context: Context, descent: Descending, span: Span) -> NoReturn:
    loops = [each for each in context.loops if _sweeps(each)] or context.loops[:1]
    outer, left_out = loops[0], list(descent.left_out)
    counters = {
        each.name
        for loop in loops
        if isinstance(loop.statement, tree.For)
        for each in tree.names_bound_by(loop.statement.target)
    }
    before = [each for loop in loops for each in _until_backward(loop.statement.body)]
    if len(loops) > 1 or any(_uses(each, counters) for each in before):
        left_out.append("its changing batches")
    elif context.machine.draws > outer.draws:
        left_out.append("its fresh random numbers at each step")
    if any(_sets_rate(each, counters) for each in outer.statement.walk()):
        left_out.append("the schedule of its rate")
    if any(
        isinstance(each, tree.Call) and "clip_grad" in called_name(each) for each in outer.statement.walk()
    ):
        left_out.append("its clipping of gradients")
    counts = [each.passes for each in loops]
    steps = None if None in counts else int(np.prod(counts))  # pyright: ignore
    context.descending = descent._replace(
        left_out=tuple(dict.fromkeys(left_out)), steps=steps, zeroes=context.script.zeroes_gradients
    )
    message = "This is a training loop. The graph is its first pass, and Train is set to run the rest."
    if left_out:
        message += f" It cannot carry over {', or '.join(context.descending.left_out)}."
    context.recorder.warn("training_loop", message, outer.statement.header)
    raise Finished


def _sweeps(loop: Repeating) -> bool:
    return any(map(is_backward, loop.statement.walk()))


def _until_backward(body: list[tree.Statement]) -> list[tree.Statement]:
    end = next((at for at, each in enumerate(body) if any(map(is_backward, each.walk()))), len(body))
    return [each for each in body[:end] if not isinstance(each, tree.If)]


def _uses(part: tree.Tree, names: set[str]) -> bool:
    return any(isinstance(each, tree.Identifier) and each.name in names for each in part.walk())


def _sets_rate(part: tree.Tree, counters: set[str]) -> bool:
    """Whether it gives a rate a value that changes from pass to pass."""
    targets = (
        part.targets
        if isinstance(part, tree.Assign)
        else [part.target]
        if isinstance(part, tree.Update)
        else []
    )
    words = [
        each.name if isinstance(each, tree.Identifier) else each.value
        for target in targets
        for each in target.walk()
        if isinstance(each, (tree.Identifier, tree.Literal))
    ]
    is_rate = any(word in ("lr", "learning_rate", "rate", "alpha", "eta", "step_size") for word in words)
    return is_rate and (isinstance(part, tree.Update) or _uses(part, counters))
