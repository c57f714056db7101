"""A log of the values that a run assigns, passes and returns, each with those that it was made from.

It gives no name a meaning. `reading/by_hand` finds gradients in it.
"""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays.cells import NodeRef, holds_nodes, scalar_of
from ...arrays.shapes import Cells
from ...groups import Ids, Span
from ...problems import ProgramError
from ..runtime.assumptions import Origin
from ..runtime.budget import UNLIMITED, Budget
from ..runtime.data import PLAIN, SCALARS, Datum, Opaque, held_number, is_unknown
from ..runtime.kinds import as_tensor
from ..runtime.leaves import declare
from ..runtime.tensor import Kind, Tensor
from ..syntax import tree
from .context import Context, Exit, Rules
from .places import Place, is_array, parts_of, place_of, places_of

Rule = Callable[[Context, Any], Datum]

_MOST_ENTRIES = 12_000
_MOST_CELLS = 4_000_000
_MOST_FAILURES = 30
_MEASURES = frozenset({"shape", "size", "ndim", "dtype", "len", "zeros_like", "ones_like"})
"""These read none of an array's numbers."""
_AUTOMATIC = frozenset({"grad", "autograd_grad", "jacobian", "hessian"})
_NOWHERE: dict[str, Datum] = {}


class Name(NamedTuple):
    text: str
    home: dict[str, Datum]
    """The variables or the attributes that it is among."""
    is_assigned: bool
    """Whether an assignment gave it, and no call or loop."""


@dataclass(eq=False)
class Entry:
    at: int
    statement: tree.Statement | None
    """`None` for a value that was first seen when it was read."""
    value: Datum
    cells: Cells | None
    """As they were then. There are none for `None`, or if its line or an earlier one could not run."""
    reads: list["Entry"]
    made: range
    """The nodes that its statement had made by then."""
    behind: int
    """A bit for each entry that it is computed from, at that entry's position."""
    names: list[Name] = field(default_factory=list[Name])
    readers: list["Entry"] = field(default_factory=lambda: [])
    before: "Entry | None" = None
    """What it took the place of."""
    returned_by: tree.Statement | None = None
    """The last `return` that has handed it on."""
    error: ProgramError | None = None
    origin: Origin | None = None
    """For numbers that have no nodes, how to ask that they be inputs."""

    is_automatic: bool = False
    """Whether a library's own derivative has gone into it."""

    @property
    def is_unknown(self) -> bool:
        """Whether it needs a line that could not run."""
        return self.cells is None and self.value is not None and not self.error

    def feeds(self, other: "Entry") -> bool:
        return bool(other.behind >> self.at & 1)


@dataclass(slots=True)
class _Running:
    """A statement that is under way."""

    statement: tree.Statement | None = None
    first: int = 0
    """The next node as it began."""
    reads: list[tuple[int, Entry]] = field(default_factory=list[tuple[int, Entry]])
    """Each with its offset in the text."""
    call: tree.Call | None = None
    """The innermost call that it is making."""
    asked: int = 0
    """How many derivatives the library had been asked for as it began."""
    reads_grad: bool = False


class Log:
    def __init__(self, as_inputs: Collection[Origin]) -> None:
        self.entries: list[Entry] = []
        self.last: list[Entry] = []
        """What the last statement of the top level that had a value came to."""
        self.stated: dict[Entry, Ids] = {}
        """What is known to be meant as the gradient of some nodes."""
        self.lines: list[tuple[int, tree.Statement]] = []
        """Each statement that has run, with the position of the next entry as it began."""
        self.branches: list[tuple[Span, range]] = []
        """Each `if` that has left entries, with their positions."""
        self.has_failed = self.is_full = False
        self._as_inputs, self._runs_of = as_inputs, Counter[tree.Statement]()
        self._latest: dict[int, Entry] = {}
        """By the identity of a value."""
        self._named: dict[tuple[int, Any], Entry] = {}
        self._changed: dict[int, Entry] = {}
        """By the identity of an array, the last write into it."""
        self._replacing: list[tuple[Place, Entry]] = []
        self._scopes: set[object] = set()
        self._running = _Running()
        self._opened: tree.Expression | None = None
        """A container that is evaluated only to get at one of its entries."""
        self._cells = self._failures = 0
        self._follows_reads = False
        """Whether it watches the whole run, and not just one statement."""
        self._budget = Budget(UNLIMITED)

    def watching(self, rules: Rules) -> Rules:
        self._follows_reads = True
        statements = (
            tree.Assign,
            tree.Update,
            tree.Evaluate,
            tree.Return,
            tree.If,
            tree.For,
            tree.While,
            tree.Print,
        )
        return {
            **rules,
            **{kind: partial(self.execute, rules[kind]) for kind in statements},
            **{kind: partial(self._reach_into, rules[kind]) for kind in (tree.Attribute, tree.Index)},
            tree.Identifier: partial(self._look_up, rules[tree.Identifier]),
            tree.Call: partial(self._call, rules[tree.Call]),
        }

    # What a statement reads.

    def _look_up(self, rule: Rule, context: Context, name: tree.Identifier) -> Datum:
        value = rule(context, name)
        home = scope.variables if (scope := context.holder(name.name)) else _NOWHERE
        named = self._named.get((id(home), name.name))
        if named and _identity(named.value) == _identity(value):
            changed = self._changed.get(id(value), named)
            self._running.reads.append((name.span[0], self._renewed(max(named, changed, key=_position))))
        else:
            self._read(context, value, name, Name(name.name, home, False))
        return value

    def _reach_into(self, rule: Rule, context: Context, part: tree.Attribute | tree.Index) -> Datum:
        reads, outer = self._running.reads, self._opened
        count, self._opened = len(reads), part.owner
        value = rule(context, part)
        self._opened = outer
        self._running.reads_grad |= bool(context.backward) and getattr(part, "name", "") == "grad"
        if isinstance(part, tree.Attribute) and part.name in _MEASURES:
            del reads[count:]
        elif not isinstance(part, tree.Attribute):
            self._read(context, value, part, None)
        elif (place := place_of(context, part)) and type(
            value
        ) in PLAIN:  # One literal may be in many places.
            reads += [
                (part.span[0], each) for each in [self._named.get((id(place.holder), place.key))] if each
            ]
        else:
            is_own = place and not place.is_partial and len(reads) == count
            self._read(
                context, value, part, Name(place.name, place.home, False) if place and is_own else None
            )
        return value

    def _call(self, rule: Rule, context: Context, call: tree.Call) -> Datum:
        running, callee = self._running, call.callee
        count, outer, running.call = len(running.reads), running.call, call
        self._opened = callee.owner if isinstance(callee, tree.Attribute) else None
        value = rule(context, call)
        running.call = outer
        running.reads_grad |= isinstance(callee, tree.Reference) and callee.name in _AUTOMATIC
        if isinstance(callee, (tree.Reference, tree.Attribute)) and callee.name in _MEASURES:
            del running.reads[count:]
        else:
            self._read(context, value, call, None)
        return value

    def _read(self, context: Context, value: Datum, written: tree.Expression, name: Name | None) -> None:
        """With a `name`, a value that has no entry yet gets one."""
        is_whole = type(value) not in (dict, list, tuple) or is_array(value)
        if not is_whole and written is self._opened:
            return
        for part in [value] if is_whole else [each.value for each in parts_of(_holding(value))]:
            entry = self.entry_of(part)
            if not entry and name and is_whole and (type(part) is NodeRef or is_array(part)):
                entry = self._first_seen(context, part, name)
            if entry:
                self._running.reads.append((written.span[0], entry))
            elif type(part) is list:
                found = map(self.entry_of, part)
                self._running.reads += [(written.span[0], each) for each in found if each]

    def entry_of(self, value: Datum) -> Entry | None:
        entry = self._latest.get(_identity(value))
        return entry and self._renewed(entry)

    def _renewed(self, entry: Entry) -> Entry:
        """Plain numbers become an input where they stand, when what holds them is given a name."""
        value = entry.value
        is_input = entry.origin and type(value) is Tensor and holds_nodes(value.cells)
        if is_input and entry.cells is not None and np.array_equal(entry.cells.real, value.cells.real):
            entry.cells, entry.origin = value.cells.copy(), None
        return entry

    def _first_seen(self, context: Context, value: Datum, name: Name) -> Entry | None:
        if (cells := self._cells_of(context, value)) is None:
            return None
        items = value if type(value) is list else [getattr(value, "base", None)]
        entry = self._add(context, None, value, cells, [each for each in map(self.entry_of, items) if each])
        entry.names.append(name)
        return entry

    # What a statement leaves.

    def execute(self, rule: Rule, context: Context, statement: tree.Statement) -> Exit | None:
        if context.calls and context.scope is context.calls[-1][1] and context.scope not in self._scopes:
            self._note_arguments(context)
        if statement.span == context.assumed.late_loss and self._follows_reads:
            self._undo_updates()
        outer, last, count = self._running, context.last, len(self.entries)
        self._running = _Running(
            statement, context.recorder.runs.stop, asked=len(context.machine.derivatives.asked)
        )
        self.lines.append((count, statement))
        targets = _targets(statement)
        places = [place for target in targets for place in places_of(context, target)]
        earlier = {part.name: self._held(context, part) for each in places if each for part in parts_of(each)}
        try:
            leaving = rule(context, statement)
            if isinstance(statement, tree.Return):
                self._note_result(context, statement.value, _holding(leaving.value))
            elif isinstance(statement, tree.Evaluate):
                self._note_effects(
                    context,
                    statement,
                    context.last.value if context.last and context.last is not last else None,
                )
            elif isinstance(statement, tree.If) and len(self.entries) > count:
                self.branches.append((statement.span, range(count, len(self.entries))))
            elif targets:
                self._note_assignment(context, statement, places, earlier)
        except ProgramError as error:
            is_handled = context.is_showing or context.arithmetic.is_raising or context.backward
            may_be_backward = len(self.entries) > 2 and self._failures < _MOST_FAILURES
            if error.code == "limit" or is_handled or not may_be_backward:
                raise
            return self._note_failure(context, statement, places, earlier, error)
        finally:
            self._running = outer
        self._runs_of[statement] += 1
        return leaving

    def _undo_updates(self) -> None:
        """What follows then sees the parameters as they were, and gives the loss that the steps descend."""
        inputs = {each.before for _, each in self._replacing if each.before and not each.before.reads}
        moved = {place.name for place, each in self._replacing if each.before in inputs}
        for place, entry in reversed(self._replacing):
            old = entry.before if place.name in moved else None
            if not old or old.cells is None or not old.feeds(entry) or type(place.holder) is tuple:
                continue
            if type(old.value) is Tensor and old.value is entry.value:
                old.value.cells[...] = old.cells
            elif type(old.value) is list and old.value is entry.value:
                _fill(old.value, old.cells)
            else:
                place.holder[place.key] = old.value
            self._latest[_identity(old.value)] = self._named[id(place.holder), place.key] = old
            self._changed.pop(id(old.value), None)
        self._replacing.clear()

    def _held(self, context: Context, place: Place) -> Entry | None:
        value = place.value
        if type(value) in (int, float):
            return self._named.get((id(place.holder), place.key)) or self.entry_of(value)
        name = Name(place.name, place.home, False)
        return self.entry_of(value) or (None if value is None else self._first_seen(context, value, name))

    def _note_arguments(self, context: Context) -> None:
        self._scopes.add(context.scope)
        variables, call = context.scope.variables, self._running.call
        given = [*call.arguments, *(each.value for each in call.keywords)] if call else []
        computed = [each.span for each in given if type(each) is not tree.Identifier] if call else None
        for name in variables:
            for part in parts_of(Place(name, variables, name, variables)):
                if part.value is not None:
                    self._note(
                        context, part, [] if type(part.value) in PLAIN else computed, is_assigned=False
                    )

    def _note_assignment(
        self, context: Context, statement: Any, places: list[Place | None], earlier: dict[str, Entry | None]
    ) -> None:
        written, noted = statement.value, list[Entry]()
        is_parallel = isinstance(written, tree.Items) and len(written.items) == len(places) > 1
        for at, place in enumerate(places):
            own = written.items[at] if is_parallel else written
            if place and (held := held_number(place.value)) is not place.value:
                place = place._replace(holder=[held], key=0)
            for part, expression in _paired(place, own) if place else ():
                is_copy = type(own) is tree.Identifier and len(places) == 1 and part.holder is part.home
                is_new = isinstance(expression, tree.Literal) or (is_copy and part.name.isidentifier())
                is_changed = part.is_partial or isinstance(statement, tree.Update)
                within = None if is_changed else [expression.span]
                if entry := self._note(context, part, within, is_new=is_new or is_changed):
                    before = earlier.get(part.name)
                    entry.before = entry.before or (before if before and before.at < entry.at else None)
                    self._changed |= {id(entry.value): entry} if is_changed else {}
                    self._replacing += [(part, entry)] if entry.before else []
                    noted.append(entry)
        if noted and context.scope is context.top:
            self.last = noted

    def _note_result(self, context: Context, written: tree.Expression | None, result: Place) -> None:
        for part, expression in _paired(result, written) if written else ():
            # A function that hands back its argument has a line that may lack a step.
            entry = (
                self.entry_of(part.value)
                if type(written) is tree.Identifier and is_array(result.value)
                else None
            )
            is_new = bool(entry and entry.names and not entry.names[-1].is_assigned)
            if noted := self._note(context, part, [expression.span], is_new=is_new):
                noted.returned_by = self._running.statement

    def _note_effects(self, context: Context, statement: tree.Evaluate, shown: Datum) -> None:
        """A call may change an array that it is given, or put a value in a list."""
        for entry in dict.fromkeys(each for _, each in self._running.reads):
            value = entry.value
            if type(value) is not Tensor or self.entry_of(value) is not entry or _is_same(entry, value.cells):
                continue
            if changed := self._note(context, _holding(value), None, is_new=True):
                changed.before, changed.names = entry, list(entry.names)
                self._changed[id(value)] = changed
        match statement.value:
            case tree.Call(callee=tree.Attribute(name="append" | "insert" as method, owner=owner)):
                if (place := place_of(context, owner)) and type(items := place.value) is list and items:
                    at = len(items) - 1 if method == "append" else 0
                    for part in parts_of(Place(f"{place.name}[{at}]", items, at, place.home)):
                        self._note(context, part, None)
                    self._latest.pop(id(items), None)
                    self._named.pop((id(place.holder), place.key), None)
            case _ if shown is not None and context.scope is context.top:
                noted = [self._note(context, part, None) for part in parts_of(_holding(shown))]
                self.last = [each for each in noted if each]
            case _:
                pass

    def _note(
        self,
        context: Context,
        place: Place,
        within: list[Span] | None,
        *,
        is_new: bool = False,
        is_assigned: bool = True,
    ) -> Entry | None:
        """A value that is only passed on gets one more name. A new one reads what is `within` some spans."""
        running = self._running
        origin = running.statement and (running.statement.span, self._runs_of[running.statement], place.name)
        if origin and origin in self._as_inputs:
            make_input(context, place, origin[0])
        value = place.value
        cells = self._cells_of(context, value)
        is_lost = is_unknown(value) or (type(value) is Tensor and value.root.unknown is not None)
        if cells is None and not (is_lost or (value is None and is_new)):
            return None
        entry = (
            None
            if is_new or (is_lost and not running.call and not _is_result(running.statement))
            else self.entry_of(value)
        )
        if not entry or not _is_same(entry, cells):
            reads = [
                each for at, each in running.reads if within is None or any(a <= at < b for a, b in within)
            ]
            entry = self._add(context, running.statement, value, cells, reads)
        if not entry.origin and place.name and type(place.holder) is not tuple and _is_plain(value, cells):
            entry.origin = origin
        if place.name:
            entry.names.append(Name(place.name, place.home, is_assigned))
            self._named[id(place.holder), place.key] = entry
        return entry

    def _note_failure(
        self,
        context: Context,
        statement: tree.Statement,
        places: list[Place | None],
        earlier: dict[str, Entry | None],
        error: ProgramError,
    ) -> Exit | None:
        """The run goes on without this line, and what is computed from it is unknown."""
        self.has_failed, self._failures = True, self._failures + 1
        reads = [each for _, each in self._running.reads]
        unknown = Opaque(error.message, error.hint, error.span or statement.span)
        entry = self._add(context, statement, unknown, None, reads)
        if not any(each.cells is None and each.value is not None for each in reads):
            entry.error = ProgramError(*error.args)
        for place in filter(None, places):
            entry.names.append(Name(place.name, place.home, True))
            entry.before = earlier.get(place.name)
            if type(place.holder) is dict or place.key < len(place.holder):
                place.holder[place.key] = unknown
        if context.scope is context.top:
            self.last = [entry]
        return Exit("return", unknown) if isinstance(statement, tree.Return) else None

    def _add(
        self,
        context: Context,
        statement: tree.Statement | None,
        value: Datum,
        cells: Cells | None,
        reads: list[Entry],
    ) -> Entry:
        stop, behind, reads = context.recorder.runs.stop, 0, list(dict.fromkeys(reads))
        for each in reads:
            behind |= each.behind | 1 << each.at
        made = range(self._running.first if statement else stop, stop)
        entry = Entry(
            len(self.entries), statement, value, None if cells is None else cells.copy(), reads, made, behind
        )
        is_asked = statement is not None and len(context.machine.derivatives.asked) > self._running.asked
        entry.is_automatic = is_asked or self._running.reads_grad or any(each.is_automatic for each in reads)
        for each in reads:
            each.readers.append(entry)
        self.entries.append(entry)
        if value is not None and type(value) not in (int, bool):  # Python shares these.
            self._latest[_identity(value)] = entry
        self._cells += 0 if cells is None else cells.size
        self.is_full = len(self.entries) > _MOST_ENTRIES or self._cells > _MOST_CELLS
        return entry

    def _cells_of(self, context: Context, value: Datum) -> Cells | None:
        if type(value) not in SCALARS and not is_array(value):
            return None
        try:
            cells = as_tensor(value, (0, 1), context.recorder, self._budget).cells
        except ProgramError:
            return None
        return (
            cells
            if (gone := context.recorder.forgotten(cells)) is None
            else np.where(gone, cells.real, cells)
        )


def _position(entry: Entry) -> int:
    return entry.at


def _identity(value: Datum) -> int:
    return -value.tag if type(value) is NodeRef else id(value)


def _holding(value: Datum) -> Place:
    return Place("", (value,), 0, _NOWHERE)


def _targets(statement: tree.Statement) -> list[tree.Expression]:
    if isinstance(statement, tree.Update):
        return [statement.target]
    return statement.targets if isinstance(statement, tree.Assign) else []


def _is_result(statement: tree.Statement | None) -> bool:
    """Whether it only hands on what a function has returned, or is about to."""
    written = getattr(statement, "value", None)
    is_own_call = isinstance(written, tree.Call) and type(written.callee) is tree.Identifier
    return is_own_call or (
        isinstance(statement, tree.Return)
        and isinstance(written, (tree.Identifier, tree.Items, tree.Dictionary))
    )


def _paired(place: Place, written: tree.Expression) -> list[tuple[Place, tree.Expression]]:
    """Each part, with its own expression where the text writes a tuple or a dict out."""
    value = place.value
    items = written.values if isinstance(written, tree.Dictionary) else getattr(written, "items", ())
    if type(value) in (dict, list, tuple) and not is_array(value) and len(items) == len(value) > 0:
        keys = value if type(value) is dict else range(len(value))
        names = (place.name and f"{place.name}{'.' + key if type(key) is str else [key]}" for key in keys)
        inner = (Place(name, value, key, place.home) for name, key in zip(names, keys, strict=True))
        return [pair for each, item in zip(inner, items, strict=True) for pair in _paired(each, item)]
    return [(part if place.name else part._replace(name=""), written) for part in parts_of(place)]


def _fill(items: list[Datum], cells: Cells) -> None:
    for at, item in enumerate(items):
        if type(item) is list:
            _fill(item, cells[at])
        else:
            items[at] = scalar_of(cells.item(at))


def _is_same(entry: Entry, cells: Cells | None) -> bool:
    if entry.cells is None or cells is None:
        return entry.cells is cells
    return entry.cells.shape == cells.shape and entry.cells.tobytes() == cells.tobytes()


def _is_plain(value: Datum, cells: Cells | None) -> bool:
    is_whole = type(value) is bool or (type(value) is Tensor and value.kind is not Kind.FLOAT)
    is_whole |= type(value) is list and all(type(each) is int for each in value)
    return cells is not None and not is_whole and not holds_nodes(cells)


def make_input(context: Context, place: Place, span: Span) -> None:
    stem = name = place.name.removeprefix("self.")
    count = 1
    while name in context.inputs or name in context.script.appearances:
        name = f"{stem}_{(count := count + 1)}"
    value = place.value
    made = declare(context.inputs, name, float(value) if type(value) is int else value, span, span, True)
    if type(value) is list:
        value[:] = made
    else:
        place.holder[place.key] = made
