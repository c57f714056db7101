"""Which drawing a graph gets: the most detailed that fits the room whole.

Only the graph's shape decides. So neither a change of numbers nor opening a box changes the drawing.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...engine.groups import Group
from ...engine.operations import CONSTANT, INPUT
from .lines import Depth
from .schema import Form
from .sheet import Manner, Sheet, Subject, ViewOptions


class _Option(NamedTuple):
    manners: tuple[Manner, ...]
    """They show the same boxes, each tighter than the last."""
    worth: float = 1
    """Of each operation that it shows. A drawing broken into rows is harder to follow."""


def _by_name(depth: Depth, *, wraps: bool = False) -> _Option:
    roomy = Manner("names", depth, spacing=16, wraps=wraps)
    tight = roomy._replace(spacing=5)
    manners = roomy, tight, tight._replace(small_input="strip")
    # All the parameters of a folded call or loop meet in one box, and would make a tall column.
    staggered = [tight._replace(staggered=True)] * (depth != "lines")
    return _Option((*manners, *staggered), 0.6 if wraps else 1)


def _last_resorts() -> tuple[Manner, ...]:
    """By name, with every way there is to trade length for breadth."""
    forms: list[tuple[Form, Form]] = [
        ("card", "card"),
        ("tag", "card"),
        ("tag", "tag"),
        ("strip", "tag"),
        ("strip", "strip"),
    ]
    return tuple(
        Manner("names", "lines", 4, small, other, has_weights, staggered=staggered, wraps=wraps)
        for staggered, wraps in ((False, False), (True, False), (False, True))
        for has_weights in (True, False)
        for small, other in forms
    )


_BOXES = Manner("boxes")
_LINES, _LAST_RESORTS = _by_name("lines"), _Option(_last_resorts(), 0.55)
_OPTIONS = (
    _Option((_BOXES,)),
    _Option((Manner("circuit", inputs_first=True), Manner("circuit"), Manner("circuit", spacing=2))),
    _LINES,
    _by_name("lines", wraps=True),
    _Option((Manner("circuit", wraps=True), Manner("circuit", spacing=2, wraps=True)), 0.19),
    _LAST_RESORTS,
    _by_name("passes"),
    _by_name("passes", wraps=True),
    _by_name("loops"),
    _Option((Manner("boxes", has_digits=False),), 0.1),
    _Option((Manner("names", "lines", 4, has_digits=False),), 0.1),
)
"""Of two that are worth the same, the earlier wins."""

_UNMEASURED = {"boxes": _BOXES, "circuit": Manner("circuit"), "names": Manner("names", "loops")}

_COMFORTABLE = 1.15
"""A drawing that fits with less to spare than this is tightened, for the sake of larger numbers."""
_MOST_BOXES = 150
"""More fit on no screen, so laying them out to see would be wasted."""
_MOST_NODES = 10_000
_NETWORK = 4
"""With this many weights on edges a drawing is a network, and each weight adds to what it shows."""
_PREFERENCE_FOR_BOXES = 1.25
_WORTH_SCROLLING, _HOPELESS = 0.55, 0.3


def chosen_sheet(subject: Subject, options: ViewOptions) -> Sheet:
    if options.drawing == "boxes" or len(subject.program.graph.nodes) > _MOST_NODES:
        return Sheet(subject, options, _UNMEASURED[options.drawing or "boxes"])
    untouched = options._replace(opened=(), folded=(), followed=())
    known = _memo((_shape(subject), untouched))
    if not known:
        trial = _Trial(subject, untouched)
        known.append(trial.best())
        if not (options.opened or options.folded or options.followed):
            return trial.sheet(known[0])
    return Sheet(subject, options, known[0])


@lru_cache(maxsize=64)
def _memo(_: Hashable) -> list[Manner]:
    """A place for the choice, so that a slider's every move does not try the drawings again."""
    return []


def _grouping(groups: Sequence[Group]) -> Hashable:
    return tuple(
        (
            each.label,
            each.name,
            each.start,
            each.stop,
            each.cells is None or each.cells.shape,
            _grouping(each.children),
        )
        for each in groups
    )


def _shape(subject: Subject) -> Hashable:
    program, graph = subject.program, subject.program.graph
    nodes = tuple(
        (each.op, each.operands, each.name, each.op is CONSTANT and repr(each.value)) for each in graph.nodes
    )
    names = tuple(program.variables), program.output_label
    return (
        nodes,
        _grouping(graph.groups),
        names,
        tuple(graph.outputs),
        graph.frozen,
        subject.trace.right is None,
        tuple(each.name for each in subject.grades),
        subject.limits,
    )


class _Trial:
    """Lays drawings out until one fits."""

    def __init__(self, subject: Subject, options: ViewOptions) -> None:
        self._subject, self._options, self._down = subject, options, options.flow == "down"
        self._sheets: dict[Manner, Sheet] = {}

    def sheet(self, manner: Manner) -> Sheet:
        if manner not in self._sheets:
            self._sheets[manner] = Sheet(self._subject, self._options, manner)
        return self._sheets[manner]

    def best(self) -> Manner:
        hides_calls = any(part.fold and part.fold.cells is None for part in self.sheet(_BOXES).wiring.parts)
        if self._options.drawing is None and not hides_calls and self._scale(_BOXES) >= 1:
            return _BOXES
        allowed = [
            option
            for option in _OPTIONS
            if self._options.drawing in (None, option.manners[0].drawing)
            and not (option.manners[0].wraps and self._down)
        ]
        for option in sorted(allowed, key=self._worth, reverse=True):
            along, across = self._scales(manner := self._tightened(option))
            if manner.drawing == "circuit" and min(along, across) < _COMFORTABLE and self._is_network():
                continue
            # A phone is for scrolling: some of that is better than a poorer drawing.
            if across >= 1 and along >= (_WORTH_SCROLLING if self._down and option is _LINES else 1):
                return manner
        return max((self._tightened(option) for option in allowed if option.worth == 1), key=self._nearness)

    def _is_network(self) -> bool:
        """A network's circuit is a thicket unless it has room to spare, so it is better drawn by name."""
        by_name = _LINES.manners[0]
        return self._options.drawing is None and len(self.sheet(by_name).weights) >= _NETWORK

    def _scales(self, manner: Manner) -> tuple[float, float]:
        """How far it could be enlarged along the flow, and across it."""
        sheet, (width, height) = self.sheet(manner), self._options.room
        # With all inputs at the start, the passes of a loop would climb like a staircase.
        if len(sheet.wiring.parts) > _MOST_BOXES or (manner.inputs_first and sheet.folding.frames):
            return 0, 0
        x, y = width / sheet.layout.width, height / sheet.layout.height
        return (y, x) if self._down else (x, y)

    def _scale(self, manner: Manner) -> float:
        return min(self._scales(manner))

    def _nearness(self, manner: Manner) -> float:
        return round(self._scale(manner) * (_PREFERENCE_FOR_BOXES if manner is _BOXES else 1), 1)

    def _tightened(self, option: _Option) -> Manner:
        tried: list[Manner] = []
        for manner in (each for each in option.manners if not (each.wraps and self._down)):
            along, across = self._scales(manner)
            if option is _LAST_RESORTS:
                is_enough = min(along, across) >= 1
            else:
                # The tighter manners save only breadth, which is no help to one that is too long.
                is_enough = across >= max(1, min(along, _COMFORTABLE))
            if is_enough:
                return manner
            tried.append(manner)
            if 0 < along < _HOPELESS and not manner.inputs_first:
                break
        return max(
            tried,
            key=lambda each: (self._scale(each) >= 1, round(self._scale(each), 1), not each.inputs_first),
        )

    def _worth(self, option: _Option) -> float:
        if (manner := option.manners[0]).drawing != "names":
            return option.worth * _detail(self.sheet(_BOXES))
        # Folding further can make boxes of passes that a line had absorbed, but it shows no more.
        sheets = (self.sheet(_by_name(depth).manners[0]) for depth in ("lines", manner.depth))
        return option.worth * min(map(_detail, sheets))


def _detail(sheet: Sheet) -> float:
    nodes = sheet.graph.nodes
    operations = sum(nodes[part.nodes[-1]].op not in (INPUT, CONSTANT) for part in sheet.wiring.parts)
    return operations + len(sheet.weights) / 4 * (len(sheet.weights) >= _NETWORK)
