"""Grading a whole backward pass: which gradients are wrong, and which of those only inherit it.

A wrong gradient inherits if it is just what the right rule makes of the wrong ones before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...bulk import Given
from ...graph import Graph
from ...groups import Floats, Ids, Span
from ...program import Claim, Program
from ...sweeps import Seeds
from ..wrt import dependents
from .arrivals import Arrivals, agree, ratio
from .mistakes import Mistake, Suspect, likeliest_mistake
from .verdicts import NEARLY, Verdict
from .wording import NOT_EXACT, contrast

_OUR_LACKS = ("unsupported", "unknown_function")


@dataclass(eq=False)
class Grade:
    """Of one variable's gradient, as its last line leaves it."""

    name: str
    ids: Ids
    right: Floats
    lines: list[Claim] = field(default_factory=lambda: [])
    verdict: Verdict = "fail"
    message: str = ""
    inherits: bool = False
    is_first: bool = False
    mistake: Mistake | None = None
    taken: Floats | None = None
    """The adjoint that the later lines go on from."""

    @property
    def claim(self) -> Claim:
        return self.lines[-1]

    @property
    def claimed(self) -> Floats | None:
        return _fitted(self.claim.numbers, self.ids)

    @property
    def stages(self) -> list[Claim]:
        """The lines that change it. The rest pass it on under another name."""
        pairs = zip([None, *self.lines], self.lines, strict=False)
        return [b for a, b in pairs if a is None or a.written == b.written or not _repeats(a, b)]

    @property
    def span(self) -> Span | None:
        """The line to look at."""
        return self.stages[self.mistake.line if self.mistake else -1].span


def grade(program: Program, claims: Sequence[Claim], seeds: Seeds, *, single: bool = False) -> list[Grade]:
    """The claims are in the order in which they were worked out, and so are their grades."""
    truth = Arrivals(program.graph, seeds)
    with np.errstate(all="ignore"):
        grades = _gathered(program, claims, truth)
        for each in grades:
            _compare(each, single)
        if any(each.verdict == "fail" for each in grades):
            _excuse(program, grades, truth)
            _blame(program, grades, truth)
    return grades


def _gathered(program: Program, claims: Sequence[Claim], truth: Arrivals) -> list[Grade]:
    named = {**program.variables, **{name: each.ids for name, each in program.inputs.items()}}
    names = {_key(ids): name for name, ids in reversed(named.items())}
    sweeps: dict[object, Arrivals] = {None: truth}
    grades: dict[object, Grade] = {}
    for claim in claims:
        of = None if claim.of is None else _key(claim.of)
        if claim.of is not None and of not in sweeps:
            sweeps[of] = Arrivals(program.graph, [(id_, 1.0) for id_ in claim.of.ravel().tolist()])
        fitting = (ids for ids in claim.subjects if _fits(claim, ids, sweeps[of]))
        if (ids := next(fitting, claim.subjects[0] if claim.is_sure else None)) is None:
            continue
        is_own = claim.name in named and _key(named[claim.name]) == _key(ids)
        name = claim.name if is_own else names.get(_key(ids), claim.name)
        key = of, _key(ids), name
        if key not in grades:
            name = name if of is None else f"d{claim.of_name}/d{name}"
            twins = sum(each.name.partition(" ")[0] == name for each in grades.values())
            is_shadowed = of is None and name in named and _key(named[name]) != _key(ids)
            label = f"{name} ({twins + 1})" if twins or is_shadowed else name
            grades[key] = Grade(label, ids, sweeps[of].at(ids))
        grades[key].lines.append(claim)
    place = {id(claim): at for at, claim in enumerate(claims)}
    return sorted(grades.values(), key=lambda each: place[id(each.stages[-1])])


def _key(ids: Ids) -> tuple[tuple[int, ...], bytes]:
    return ids.shape, ids.tobytes()


def _fitted(numbers: Floats | None, ids: Ids) -> Floats | None:
    """Axes of length 1 are no mistake, and nor is one number for a whole array."""
    if numbers is None or (numbers.ndim and numbers.squeeze().shape != ids.squeeze().shape):
        return numbers
    return np.resize(numbers, ids.shape)


def _fits(claim: Claim, ids: Ids, truth: Arrivals) -> bool:
    numbers = _fitted(claim.numbers, ids)
    return numbers is not None and bool(numbers.any()) and agree(numbers, truth.at(ids))


def _repeats(a: Claim, b: Claim) -> bool:
    return a.numbers is not None and b.numbers is not None and np.array_equal(a.numbers, b.numbers, True)


def _compare(each: Grade, single: bool) -> None:
    claimed, right, error = each.claimed, each.right, each.claim.error
    each.taken = claimed if claimed is not None and claimed.shape == right.shape else None
    if error:
        each.verdict = "inconclusive" if error.code in _OUR_LACKS else "fail"
        each.message = f"This line cannot run. {error}"
    elif each.claim.is_blank:
        each.message = "It is still None."
    elif claimed is None:
        each.verdict, each.message = "inconclusive", "It needs a line that cannot run."
    elif claimed.shape != right.shape:
        each.message = f"Yours has shape {claimed.shape}, and {each.name} has shape {right.shape}."
    elif np.isnan(right).any():
        each.verdict, each.message = (
            "inconclusive",
            "The gradient is NaN here, so there is nothing to compare.",
        )
    elif agree(claimed, right) or ((single or _is_single(claimed)) and agree(claimed, right, NEARLY)):
        each.verdict, each.message = "pass", "Right."
    elif not each.claim.reads and all(map(_rounds_to, right.flat, claimed.flat)):
        each.verdict, each.message = "pass", "Right, as rounded."
    elif agree(claimed, right, NEARLY):
        each.verdict, each.message = "inconclusive", NOT_EXACT
    else:
        place = np.unravel_index(np.argmax(np.nan_to_num(abs(claimed - right), nan=np.inf)), right.shape)
        each.message = contrast(each.name, claimed, right, place)


def _is_single(numbers: Floats) -> bool:
    """Whether they were worked out in float32, as PyTorch's usually are."""
    return np.array_equal(numbers, numbers.astype(np.float32)) and not np.array_equal(
        numbers, numbers.round(6)
    )


def _rounds_to(right: float, written: float) -> bool:
    return any(float(f"{right:.{digits}g}") == written for digits in range(2, 7))


def _excuse(program: Program, grades: list[Grade], truth: Arrivals) -> None:
    """Two habits are no mistakes if a gradient further back comes out right.

    One puts off the 1/n of a mean until the weights. The other applies an activation's derivative in place.
    """
    graph, put_off = program.graph, 1.0
    sound = Given.joined(
        [(each.ids, each.right) for each in grades if each.verdict == "pass" and each.right.any()]
    )
    made_good, is_computed = dependents(graph, sound.ids), graph.runs.reading(graph.varies)
    for each in grades:
        if each.verdict != "fail" or each.taken is None or each.claim.of is not None:
            continue
        if not is_computed[each.ids].all():
            continue
        is_made_good = made_good[each.ids].any()
        was_right = any(_fits(line, each.ids, truth) for line in each.lines)
        factor = ratio(each.taken, each.right) or 0
        if is_made_good and factor > 1.5 and abs(factor - round(factor)) < 1e-6 and each.ids.ndim:
            put_off, each.verdict, each.taken = factor, "pass", None
            each.message = f"It is {factor:.0f} times the gradient, and a later line divides by that."
        elif (
            (is_made_good or was_right)
            and (before := _only_operands(graph, each.ids)) is not None
            and agree(each.taken, truth.at(before))
        ):
            each.verdict, each.taken = "pass", None
            each.message = (
                f"It has the next step in it already: this is the gradient of what went into {each.name}."
            )
        elif put_off > 1:
            each.taken = each.taken / put_off
            each.message += (
                f" Your 1/{put_off:.0f} comes later, so this line should give {put_off:.0f} times that."
            )


def _only_operands(graph: Graph, ids: Ids) -> Ids | None:
    """The one operand of each node that varies, if none has more."""
    found: list[int] = []
    for id_ in ids.ravel().tolist():
        if len(varying := [each for each in graph.runs.recipe(id_).operands if graph.varies[each]]) > 1:
            return None
        found += varying
    return np.reshape(found, ids.shape)


def _blame(program: Program, grades: list[Grade], truth: Arrivals) -> None:
    graph = program.graph
    adjoints = [each for each in grades if each.claim.of is None]
    taken = Given.joined([(each.ids, each.taken) for each in adjoints if each.taken is not None])
    arrivals = Arrivals(graph, truth.seeds, taken)
    follows = [each for each in adjoints if _follows(each, arrivals.at(each.ids))]
    proven = {
        (graph.nodes[share.node].op.name, share.operand)
        for each in follows
        for share in arrivals.shares(each.ids)
        if share.passed.any()
    }
    wrong: list[Grade] = []
    for each in (each for each in grades if each.verdict == "fail"):
        # No sweep can go on from these, so only the text tells what was computed from them.
        unswept = {
            line.written
            for other in wrong
            if other.taken is None or other.claim.of is not None
            for line in other.lines
        }
        each.inherits = (
            each in follows
            or not unswept.isdisjoint(each.claim.reads - {each.claim.written})
            or any(_is_rearranged(each, other) for other in wrong)
        )
        if each.inherits:
            each.message += " It only inherits an earlier mistake."
        else:
            each.is_first = all(other.inherits for other in wrong)
            each.mistake = _mistake(program, each, arrivals, proven)
            each.message = f"{each.message} {each.mistake.sentence}".strip()
        wrong.append(each)


def _follows(each: Grade, arrived: Floats) -> bool:
    """Numbers that were written out, and not computed, may be rounded."""
    if each.taken is None:
        return False
    return agree(each.taken, arrived) if each.claim.reads else agree(each.taken, arrived, NEARLY)


def _is_rearranged(each: Grade, other: Grade) -> bool:
    """Whether two names hold the same nodes, as after a reshape, and are given the same numbers."""
    if each.taken is None or other.taken is None or each.claim.of is not None or other.claim.of is not None:
        return False
    return dict(zip(each.ids.flat, each.taken.flat, strict=True)) == dict(
        zip(other.ids.flat, other.taken.flat, strict=True)
    )


def _mistake(program: Program, each: Grade, arrivals: Arrivals, proven: set[tuple[str, int]]) -> Mistake:
    if (of := each.claim.of) is not None:
        arrivals = Arrivals(program.graph, [(id_, 1.0) for id_ in of.ravel().tolist()])
    stages = [_fitted(line.numbers, each.ids) for line in each.stages]
    stages[-1] = stages[-1] if each.taken is None else each.taken
    name = each.claim.name if of is not None else each.name
    suspect = Suspect(
        program, arrivals, name, each.ids, [np.zeros(0) if s is None else s for s in stages], proven
    )
    if each.claim.is_blank:
        return suspect.found(None, "")
    if error := each.claim.error:
        is_product = error.code == "shape" and any(suspect.operation(s.node) == "dot" for s in suspect.shares)
        return (
            suspect.found("transpose", "Is a transpose missing?") if is_product else suspect.found(None, "")
        )
    return likeliest_mistake(suspect)
