"""Which statements are a backward pass that was written by hand, going by the text alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from . import tree
from .dialect import Dialect
from .gradient_names import Quotient, holders, is_collection, is_loss, key_of, quotient
from .script import Script, called_name, is_backward
from .tree import Statement

_SIMPLE = (tree.Assign, tree.Update, tree.Evaluate)
_NO_RESULTS = frozenset({"append", "allclose", "isclose", "array_equal", "add_at"})


@dataclass
class BackwardPass:
    known: set[str]
    """The keys of all that a gradient could be about."""
    parameters: set[str]
    """The keys that stand for another thing in each call."""
    statements: set[Statement] = field(default_factory=lambda: set[Statement]())
    updates: set[Statement] = field(default_factory=lambda: set[Statement]())
    """The steps of descent that follow it."""
    strays: set[str] = field(default_factory=lambda: set[str]())
    """The names without a value that nothing else reads. No true gradient can depend on one."""

    def quotient(self, name: str) -> Quotient | None:
        return quotient(name, self.known)

    def is_gradient(self, name: str) -> bool:
        return is_collection(name) or self.quotient(name) is not None


@dataclass(eq=False)
class _Line:
    statement: Statement
    at: int
    writes: set[str]
    reads: set[str]
    behind: int = 0
    """A bit for itself and for each earlier line that feeds it."""

    def feeds(self, other: "_Line") -> bool:
        return bool(other.behind >> self.at & 1)


def find_backward_pass(script: Script) -> BackwardPass | None:
    if not any(name[:1] in "dgGnu" or name.endswith("grad") for name in script.names):
        return None
    parts = script.parts
    parameters = {key_of(each.name) for each in parts if isinstance(each, tree.Parameter)}
    known = {key_of(each.name) for each in parts if isinstance(each, (tree.Identifier, tree.Attribute))}
    known |= {
        key_of(each.value) for each in parts if isinstance(each, tree.Literal) and type(each.value) is str
    }
    found = BackwardPass(known | parameters, parameters)
    if not any(found.is_gradient(each.name) for part in parts for each in holders(part)):
        return None
    swept = [each for each in parts if isinstance(each, tree.Call) and _is_automatic(each, parts)]
    if not script.definition:
        _divide_program(found, script, swept[0] if swept else None)
    for function in (each for each in parts if isinstance(each, tree.UserFunction)):
        _divide_function(found, function)
    inside = {each for statement in found.statements for each in statement.walk()}
    elsewhere = {each.name for each in parts if isinstance(each, tree.Identifier) and each not in inside}
    found.strays = {name for name in script.free if name not in elsewhere and not found.is_gradient(name)}
    return found if found.statements else None


def _is_automatic(call: tree.Call, parts: list[tree.Tree]) -> bool:
    """Whether it is PyTorch's `backward`, and not a method of the program's own."""
    return is_backward(call) and not any(
        isinstance(each, tree.UserFunction) and each.name == "backward" for each in parts
    )


def _divide_program(found: BackwardPass, script: Script, swept: tree.Call | None) -> None:
    lines = _lines(script.body)
    claims = _claims(found, lines)
    if not claims:
        return
    updates = _updates(lines, claims) if script.dialect >= Dialect.NUMPY and not swept else []
    others = [each for each in lines if each not in claims and each not in updates]
    if swept:
        results = [each for each in others if swept in each.statement.walk()]
        aside = [each for each in claims if results and not any(map(each.feeds, results))]
        _set_aside(found, script.body, [each for each in lines if any(c.feeds(each) for c in aside)])
        return
    if not (result := _result(found, [each for each in others if _may_be_result(each, claims)], claims)):
        return
    claims = [each for each in claims if not each.feeds(result)]
    if not any(each.at > result.at or _numerators(found, [each]) for each in claims):
        return
    for each in claims:  # dy = 2*x*dx is a differential.
        subjects = {said.subject for said in map(found.quotient, each.writes) if said and not said.of}
        if subjects & set(map(key_of, result.writes)) and any(c.feeds(each) for c in claims if c is not each):
            return
    aside = [each for each in lines if each.at > result.at or any(c.feeds(each) for c in claims)]
    _set_aside(found, script.body, aside)
    found.updates = {each.statement for each in updates if each.at > result.at}


def _divide_function(found: BackwardPass, function: tree.UserFunction) -> None:
    """One that does both passes, and ends in `return loss, grads`."""
    match function.body[-1]:
        case tree.Return(value=tree.Items(items=[first, *rest])) if rest:
            pass
        case _:
            return
    lines = _lines([*function.body, tree.Evaluate(first.span, first)])
    result, claims = lines.pop(), _claims(found, lines)
    forward = [each for each in lines if each.feeds(result)]
    returned = {name for each in rest for name in _names(each)}
    if not forward or any(map(found.is_gradient, result.reads)) or not any(map(found.is_gradient, returned)):
        return
    claims = [each for each in claims if each not in forward]
    _set_aside(found, function.body, [each for each in lines if any(c.feeds(each) for c in claims)])


def _claims(found: BackwardPass, lines: list[_Line]) -> list[_Line]:
    """A number that is given before any work, and then used in it, is a step such as dt."""
    named = (each for each in lines if each.writes and all(map(found.is_gradient, each.writes)))
    claims = [each for each in named if not _asks_pytorch(each.statement)]
    work = [each for each in lines if each.reads and each.writes and each not in claims]
    steps = {
        name
        for each in claims
        if work and each.at < work[0].at and not each.reads
        for name in each.writes
        if any(name in later.reads for later in work)
    }
    return [each for each in claims if steps.isdisjoint(each.writes)]


def _asks_pytorch(statement: Statement) -> bool:
    return any(isinstance(each, tree.Reference) and each.name == "autograd_grad" for each in statement.walk())


def _updates(lines: list[_Line], claims: list[_Line]) -> list[_Line]:
    """`W -= rate*dW` and its kin, after a loss."""
    loss = next((each for each in lines if any(map(is_loss, each.writes))), None)
    return [
        each
        for each in lines
        if loss and each.at > loss.at and each not in claims and each.writes and each.writes <= each.reads
        if any(claim.feeds(each) and not claim.feeds(loss) for claim in claims)
        if not any(map(each.feeds, claims))
    ]


def _may_be_result(line: _Line, claims: list[_Line]) -> bool:
    if not isinstance(line.statement, tree.Evaluate):
        return bool(line.reads) or _calls(line.statement)
    value = line.statement.value
    if isinstance(value, tree.Call) and called_name(value) in _NO_RESULTS:
        return False
    only_shows = isinstance(value, (tree.Identifier, tree.Items))
    return not (only_shows and any(each.feeds(line) for each in claims))


def _calls(statement: Statement) -> bool:
    return any(
        isinstance(each, tree.Call) and isinstance(each.callee, tree.Identifier) for each in statement.walk()
    )


def _result(found: BackwardPass, lines: list[_Line], claims: list[_Line]) -> _Line | None:
    """The line that ends the forward pass."""
    numerators = _numerators(found, claims)
    subjects = {said.subject for each in claims for said in map(found.quotient, each.writes) if said}

    def is_named(line: _Line) -> bool:
        return any(is_loss(name) or key_of(name) in numerators for name in line.writes)

    def helps(line: _Line) -> bool:
        return any(map(line.feeds, claims))

    if lines and lines[-1].at > claims[-1].at:
        last, named = lines[-1], list(filter(is_named, lines))
        goes_on = any(each.feeds(last) for each in named) and all(_numerators(found, [c]) for c in claims)
        if not named or is_named(last) or goes_on or any(each.feeds(last) for each in claims):
            return last
    lines = [each for each in lines if each.at < claims[-1].at and not any(c.feeds(each) for c in claims)]
    ends = [each for each in lines if not helps(each)]

    def merit(line: _Line) -> tuple[bool, int, bool, int]:
        covered = {key_of(name) for each in lines if each.feeds(line) for name in each.reads | each.writes}
        return is_named(line), len(covered & subjects), line in ends, line.at

    open_ = (each for each in lines if not any(each.feeds(end) for end in ends if end is not each))
    return max(open_, key=merit, default=None)


def _numerators(found: BackwardPass, claims: list[_Line]) -> set[str]:
    return {said.of for each in claims for said in map(found.quotient, each.writes) if said and said.of}


def _lines(body: list[Statement]) -> list[_Line]:
    lines: list[_Line] = []
    latest: dict[str, int] = {}
    for at, (statement, around) in enumerate(_flattened(body, set())):
        writes = {each.name for each in holders(statement)}
        is_whole = isinstance(statement, tree.Assign) and not any(
            isinstance(each, tree.Index) for target in statement.targets for each in target.walk()
        )
        reads = _names(statement.value if is_whole else statement) | around  # pyright: ignore
        lines.append(line := _Line(statement, at, writes, reads, 1 << at))
        for name in reads:
            line.behind |= latest.get(name, 0)
        for name in writes:  # Within a block, an earlier value may be the one that stays.
            latest[name] = line.behind | (latest.get(name, 0) if around else 0)
    return lines


def _flattened(body: list[Statement], around: set[str]) -> Iterator[tuple[Statement, set[str]]]:
    """Each simple statement, with the names that the headers around it read."""
    for statement in body:
        if isinstance(statement, _SIMPLE):
            yield statement, around
        for header, block in _blocks(statement):
            yield from _flattened(block, around | _names(header) if header else around)


def _blocks(statement: Statement) -> list[tuple[tree.Tree | None, list[Statement]]]:
    match statement:
        case tree.If():
            return [(arm.condition or statement.arms[0].condition, arm.body) for arm in statement.arms]
        case tree.For():
            return [(statement.iterable, statement.body)]
        case tree.While():
            return [(statement.condition, statement.body)]
        case tree.With():
            return [(None, statement.body)]
        case _:
            return []


def _names(part: tree.Tree) -> set[str]:
    return {each.name for each in part.walk() if isinstance(each, (tree.Identifier, tree.Attribute))}


def _set_aside(found: BackwardPass, body: list[Statement], lines: Iterable[_Line]) -> None:
    """A block that has nothing else goes too, so that its condition makes no nodes."""
    found.statements.update(each.statement for each in lines)
    for statement in body:
        for _, block in _blocks(statement):
            _set_aside(found, block, ())
        inner = [each for each, _ in _flattened([statement], set())]
        if inner and found.statements.issuperset(inner):
            found.statements.add(statement)
