"""Checking a gradient that someone derived by hand: a number, or a formula in the language."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import language
from ..graph import Graph
from ..groups import Ids
from ..language.budget import UNLIMITED, deep_stack
from ..language.script import parse
from ..language.spelling import canonical
from ..limits import Limits
from ..problems import ProgramError
from ..program import Program
from ..sweeps import backward, slopes_of
from ..trace import Trace
from .check import PASSES_BELOW, Verdict, output_weights
from .check_rounding import Rounding
from .check_slips import Slip, find_slip
from .diagnosis import shown
from .differences import Differences, Floats
from .wrt import cell_label, chosen_inputs, flattened

_OTHER_POINTS = 3
_LARGE_GRAPH = 20_000
"""Nodes past which one other point has to do, since each takes a whole sweep."""
_DISTANCES = (0.2, 0.2, 0.2, 0.02, 0.02, 0.002, 0.002, 0.0002)
"""How far to move the inputs, in turn, in search of points on the same side of every kink."""
_NEARLY = 1e-3
_FEWEST_DIGITS = 2
_CANCELLED = 1e-14
"""What a formula whose terms cancel may leave of an exact 0."""
_LITERAL = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?", re.IGNORECASE)
_HEADING = re.compile(r"\A[^=\n]*(?:∂|\\partial|\bd\w+\s*/\s*d\w+|\\frac\{d|'|\.grad)[^=\n]*=(?!=)")
"""`dL/dw =` and its kin, with which homework starts."""
_WRITE_IT_OUT = "Write the derivative out."


class Finding(NamedTuple):
    verdict: Verdict
    message: str
    claimed: Floats | None
    """What the claim comes to at the program's inputs, if it can be read."""
    right: Floats
    other_points: int = 0
    """At how many other points a formula held."""
    unreadable: ProgramError | None = None
    """Why the claim could not be judged. The span is in the claim's own text."""
    slip: Slip | None = None
    """The one edge that would explain a wrong claim."""


class _Truth(NamedTuple):
    """A gradient at one point, and how far rounding may have moved it."""

    values: Floats
    doubt: Floats

    def accepts(self, claimed: Floats, tolerance: float = PASSES_BELOW) -> NDArray[np.bool_]:
        with np.errstate(all="ignore"):
            room = (
                tolerance * (abs(claimed) + abs(self.values)) + self.doubt + _CANCELLED * (self.values == 0)
            )
            close = np.isfinite(claimed) & np.isfinite(self.values) & (abs(claimed - self.values) <= room)
        return close | (claimed == self.values)


def check_claim(
    program: Program, name: str, claim: str, *, weights: ArrayLike = 1.0, limits: Limits | None = None
) -> Finding:
    """Compare a claimed ∂output/∂`name` with a correct sweep's, here and, for a formula, nearby.

    `name` is an input or a named intermediate. A claim that cannot be read fails, and raises nothing.
    """
    (name, ids), seed = _subject(program, name), output_weights(program, weights)
    truth = _truth(program.graph, ids, seed)
    # Blanked and not cut, so that an error's span is a place in the claim as it was sent.
    claim = _HEADING.sub(lambda heading: " " * _length(heading[0]), claim)
    try:
        finding = _judge(program, name, ids, seed, _Formula(program, claim, limits), truth)
    except ProgramError as error:
        hint = _WRITE_IT_OUT if "grad(" in (error.hint or "") else error.hint
        cause = ProgramError(error.code, error.message, error.span, hint)
        return Finding("fail", str(cause), None, truth.values, unreadable=cause)
    claimed = finding.claimed
    if claimed is None or ids.ndim or truth.accepts(claimed, _NEARLY) or finding.verdict != "fail":
        return finding
    slip = find_slip(program.graph, _seeds(program.graph, seed), ids.item(), claimed.item())
    return (
        finding._replace(message=f"{finding.message} {slip.told(program.graph)}", slip=slip)
        if slip
        else finding
    )


def _subject(program: Program, name: str) -> tuple[str, Ids]:
    spelled = canonical(name)
    if spelled in program.variables and spelled not in program.inputs:
        return spelled, program.variables[spelled]
    return chosen_inputs(program, [name]).popitem()


def _length(text: str) -> int:
    """In UTF-16 units, as spans count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _judge(
    program: Program, name: str, ids: Ids, seed: Floats, formula: "_Formula", truth: _Truth
) -> Finding:
    claimed = formula.at(np.array([node.value for node in program.graph.nodes]), ids)
    if np.isnan(truth.values).any():
        message = "The gradient is NaN at this point, so there is nothing to compare with."
        return Finding("inconclusive", message, claimed, truth.values)
    if not formula.names:
        return Finding(*_judge_numbers(name, formula.text, claimed, truth), claimed, truth.values)
    if not truth.accepts(claimed, _NEARLY).all():
        return Finding("fail", _mismatch(name, claimed, truth), claimed, truth.values)
    wanted = 1 if len(program.graph.nodes) > _LARGE_GRAPH else _OTHER_POINTS
    held, exact = 0, truth.accepts(claimed).all()
    for values in _nearby(program, {name, *formula.names}, seed):
        nodes = [
            node._replace(value=each) for node, each in zip(program.graph.nodes, values.tolist(), strict=True)
        ]
        there, given = _truth(Graph(nodes, program.graph.outputs), ids, seed), formula.at(values, ids)
        if not np.isfinite(there.values).all():
            continue
        if not there.accepts(given, _NEARLY).all():
            luck = f"Right here only by luck: it fails {_place(program, values)}."
            return Finding("fail", f"{luck} {_mismatch(name, given, there)}", claimed, truth.values, held)
        held, exact = held + 1, exact and there.accepts(given).all()
        if held == wanted:
            break
    if not exact:
        message = "Close, but not exact. Is a constant rounded, or a small term missing?"
        return Finding("inconclusive", message, claimed, truth.values, held)
    if not held:
        message = (
            "Right here, but no nearby point could confirm it: this one is on a kink, a branch or an edge."
        )
        return Finding("inconclusive", message, claimed, truth.values)
    message = f"Right here, and at {held} other point{'s' * (held > 1)} nearby."
    return Finding("pass", message, claimed, truth.values, held)


class _Formula:
    """A claim's text, with the program's names in scope. A reassigned input means the input."""

    def __init__(self, program: Program, text: str, limits: Limits | None) -> None:
        self.text, self._limits, self._settings = text, limits, program.settings
        self._scope: dict[str, Ids] = {program.output_label: program.output}
        self._scope |= program.variables | chosen_inputs(program)
        known = [*self._scope, *self._settings]
        if re.search(r"\bgrad\s*\(", text):  # The formula sees the program's values, not how they were made.
            raise ProgramError("unsupported", "grad cannot be used here.", hint=_WRITE_IT_OUT)
        with deep_stack():
            free = parse(text, frozenset(known), limits or UNLIMITED, frozenset()).free
        self.names = [each for each in free if each in self._scope or each in self._settings]

    def at(self, values: Floats, ids: Ids) -> Floats:
        """Its value, in the shape of `ids`, where the program's nodes have these values."""
        given = {
            each: values[self._scope[each]] if each in self._scope else self._settings[each]
            for each in self.names
        }
        result = language.run(self.text, given, limits=self._limits)
        self._require_known(result, given)
        found = result.values(result.output)
        if found.size == 1 or found.squeeze().shape == ids.squeeze().shape:
            return np.resize(found, ids.shape)
        hint = "Is a transpose missing?" if found.T.shape == ids.shape else None
        message = f"A gradient has the shape of its input, {ids.shape}, but this has {found.shape}."
        raise ProgramError("shape", message, hint=hint)

    def _require_known(self, result: Program, given: Mapping[str, object]) -> None:
        for each, found in result.inputs.items():
            if each not in given and found.written is None:
                hint = f"It has {', '.join(list(self._scope)[:20])}."
                raise ProgramError("request", f"The program has no {each}.", found.span, hint)


def _seeds(graph: Graph, weights: Floats) -> list[tuple[int, float]]:
    return [pair for pair in zip(graph.outputs, weights.tolist(), strict=True) if pair[1] != 0]


def _truth(graph: Graph, ids: Ids, weights: Floats) -> _Truth:
    slopes = slopes_of(graph)
    trace = Trace(graph, slopes, list(backward(graph, slopes, _seeds(graph, weights))))
    values, doubt = (
        np.reshape([found.get(id_, 0.0) for id_ in ids.ravel().tolist()], ids.shape)
        for found in (trace.totals, Rounding.of(trace).adjoints)
    )
    return _Truth(values, np.nan_to_num(doubt, posinf=0.0))


def _nearby(program: Program, mentioned: set[str], weights: Floats) -> Iterator[Floats]:
    """Every node's value, at points where the same formula should hold."""
    # The 1 that a running product starts from is an input too, but nobody's formula allows for that.
    moving = {
        name: ids
        for name, ids in chosen_inputs(program).items()
        if name in mentioned or np.array_equal(ids, program.variables.get(name, ids))
    }
    function = Differences(program, flattened(moving), weights, free_detached=True)
    random, point = np.random.default_rng(0), function.point
    for distance in _DISTANCES:
        by = distance * random.uniform(0.5, 1, point.size) * random.choice([-1, 1], point.size)
        with np.errstate(all="ignore"):
            moved = point + by * np.where(point == 0, 1.0, point)
        if (values := function.values_at(moved)) is not None:
            yield values


def _judge_numbers(name: str, text: str, claimed: Floats, truth: _Truth) -> tuple[Verdict, str]:
    """A number is right if the gradient rounds to it, and says enough if it has two digits."""
    exact = truth.accepts(claimed)
    if exact.all():
        return "pass", "Right."
    written = _literals(text)
    digits: list[int] = []
    for number, right in zip(claimed[~exact].tolist(), truth.values[~exact].tolist(), strict=True):
        _, figures, exponent = written.get(abs(number), Decimal("NaN")).as_tuple()
        if not isinstance(exponent, int) or abs(number - right) > float(f"0.5000001e{exponent}"):
            return "fail", _mismatch(name, claimed, truth, (number, right))
        # 0.000 for a tiny entry says as much as its neighbours' three decimals do.
        digits.append(len(figures) if number else -exponent)
    if (fewest := min(digits)) < 1:
        return "fail", _mismatch(name, claimed, truth)
    if max(digits) < _FEWEST_DIGITS:
        return "inconclusive", "The gradient rounds to this, but one digit could be luck. Give another."
    return "pass", f"Right, to {fewest} digits." if fewest == max(digits) else "Right, as rounded."


def _literals(text: str) -> dict[float, Decimal]:
    """The numbers as they were typed, which tells 0.50 from 0.5."""
    return {float(each): Decimal(each) for each in _LITERAL.findall(text.replace("−", "-"))}


def _mismatch(name: str, claimed: Floats, truth: _Truth, pair: tuple[float, float] | None = None) -> str:
    """An entry that differs (the one with these two numbers, if given), and the likely slip."""
    wrong = (claimed == pair[0]) & (truth.values == pair[1]) if pair else ~truth.accepts(claimed, _NEARLY)
    place = np.unravel_index(np.argmax(wrong), claimed.shape)
    yours, right = float(claimed[place]), float(truth.values[place])
    whose = f"For {cell_label(name, map(int, place))}, yours" if place else "Yours"
    sentence = f"{whose} gives {shown(yours)}, and the gradient is {shown(right)}."
    with np.errstate(all="ignore"):
        if truth.accepts(-claimed, _NEARLY).all():
            return f"{sentence} Only the sign is wrong."
        if claimed.shape == claimed.T.shape and truth.accepts(claimed.T, _NEARLY).all():
            return f"{sentence} Yours is the transpose."
        for larger, smaller in ((right, yours), (yours, right)):
            factor = np.round(np.float64(larger) / smaller)
            scaled = claimed * factor if larger == right else claimed / factor
            if 1 < factor < 1e6 and truth.accepts(scaled).all():
                return f"{sentence} That is off by a factor of {factor:.0f}."
    return sentence


def _place(program: Program, values: Floats) -> str:
    inputs = program.inputs
    if len(inputs) > 4 or any(each.ids.ndim for each in inputs.values()):
        return "when the inputs move a little"
    return "at " + ", ".join(f"{name} = {shown(values[each.ids.item()])}" for name, each in inputs.items())
