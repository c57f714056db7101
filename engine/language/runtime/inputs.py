"""A program's inputs and settings: from its text, from the request, or by default."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ...arrays.recording import holds_nodes, node_array
from ...arrays.shapes import Cells
from ...groups import Span
from ...problems import Fix, ProgramError
from ...value import Value
from ..syntax.spelling import canonical
from .arithmetic import LARGEST_WHOLE
from .data import Datum, numbers_of
from .recorder import Recorder
from .request import Numbers
from .tensor import PYTHON_TYPES, Kind, Library, Tensor

# Positive, so that logarithms and roots work, and never 1, which would hide a factor.
_DEFAULTS = (0.5, 1.5, 2.0, 0.8, 1.2, 3.0, 0.3, 2.5, 0.6, 1.8)
_PROBABILITIES = {"p": 0.7, "q": 0.4, "p_hat": 0.65, "y_hat": 0.9}
"""These names stand for probabilities, so log(1 − p) should work too."""


@dataclass(eq=False)
class InputRecord:
    """One input."""

    name: str
    nodes: Cells
    span: Span
    written: Span | None
    ordinal: int = 0
    """How many leaves the name has had before this one."""
    requires_grad: bool = False
    is_guess: bool = False
    is_constant: bool = False
    """Whether it serves as an option, which has no gradient."""
    changed_at: Span | None = None
    """Where its numbers were overwritten, before any `backward`."""


def are_whole(numbers: Numbers) -> bool:
    if numbers.size == 1:  # Most are, and NumPy takes ten times as long.
        return abs(number := float(numbers.item())) <= LARGEST_WHOLE and number.is_integer()
    return bool(np.all((np.abs(numbers) <= LARGEST_WHOLE) & (numbers == np.floor(numbers))))


@dataclass
class Supply:
    """What comes from outside the text."""

    given: dict[str, Numbers]
    spare: dict[str, Numbers]
    sizes: Mapping[str, int]
    """The names to treat as settings, each with the value it takes if it has none."""
    chosen: Mapping[str, int]
    """`Assumptions.leaves`."""
    library: Library
    """Of the arrays that only the request has."""
    suited: Callable[[str, float], float] = lambda _, default: default
    """`Script.suited`."""


class Inputs:
    def __init__(self, recorder: Recorder, supply: Supply) -> None:
        self.recorder = recorder
        self.given, self.chosen, self._supply = supply.given, supply.chosen, supply
        self.entries: dict[str, InputRecord] = {}
        self.settings: dict[str, Any] = {}
        self.written_settings: dict[str, Span] = {}
        self.candidates: defaultdict[str, list[InputRecord]] = defaultdict(list)
        """Every leaf that each name has had."""
        self.first_spans: dict[str, Span] = {}
        self.has_copies = False
        """Whether a leaf has taken its numbers from nodes, which no edge then shows."""
        self.is_swept = False
        """Whether `backward` has been called."""
        self._leaves: Counter[str] = Counter()
        self._owners: dict[Value, InputRecord] = {}
        self._declared: dict[str, tuple[Span | None, Datum]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._leaves

    @property
    def unsettled(self) -> list[str]:
        return [name for name, records in self.candidates.items() if len(records) > 1]

    def owner(self, node: Value) -> InputRecord | None:
        """The input that a node is a cell of."""
        return self._owners.get(node)

    def check_all_claimed(self) -> None:
        known = self.entries.keys() | self.settings.keys()
        if unclaimed := self.given.keys() - set(map(canonical, known)):
            listed = ", ".join(list(self._declared)[:12])
            hint = f"Its inputs are {listed}." if listed else "It has none."
            message = f"The program has no input named {min(unclaimed)}."
            raise ProgramError("request", message, hint=hint, field="inputs")

    def free(self, name: str, span: Span, position: int, offer: Numbers | None = None) -> Datum:
        """A name that the text gives no value. `position` picks a default unlike its neighbours'."""
        numbers = self._requested(name, None if offer is None else offer.shape)
        if numbers is None and offer is not None:
            message = f"{name} has no value here, so it is set to a small array of shape {offer.shape}."
            fix = Fix((0, 0), f"{name} = {offer.tolist()}\n", "Write it into the text")
            self.recorder.warn("default", message, span, name, fix=fix)
            numbers = offer
        if is_guess := numbers is None:
            usual = _PROBABILITIES.get(name) or _DEFAULTS[position % len(_DEFAULTS)]
            guess = self._supply.sizes.get(name, self._supply.suited(name, usual))
            self.recorder.warn("default", f"{name} has no value here, so it is set to {guess:g}.", span, name)
            numbers = np.array(float(guess))
        model = Tensor(numbers, library=self._supply.library if numbers.ndim else Library.MATHEMATICS)
        self._leaves[name] += 1
        if self.chosen.get(name):  # A later leaf of this name is the input, as after x = tensor(x).
            return _shaped_like(model, numbers.astype(object), Kind.FLOAT)
        value = self._make(name, model, Kind.FLOAT, numbers, span, None)
        if entry := self.entries.get(name):
            entry.is_guess = is_guess
        return value

    def declare(self, name: str, value: Datum, whole: Tensor, span: Span, written: Span, asks: bool) -> Datum:
        """The value with inputs for its numbers. `whole` is it as one array; `asks` is `requires_grad`."""
        place, earlier = self._declared.get(name, (None, None))
        if place == written and not asks:
            return earlier  # A constant below the formula that uses it has run already.
        ordinal = self._leaves[name]
        self._leaves[name] += 1
        self.first_spans.setdefault(name, span)
        if type(value) is Tensor and value.library:
            value.name, value.base = name, None
        numbers = numbers_of(whole.cells)
        self.has_copies |= bool(ordinal) or holds_nodes(whole.cells)
        if self.chosen.get(name, ordinal) != ordinal or name in self.settings:
            # In PyTorch a leaf is cut from what it was made of, whether or not we follow its gradient.
            return _shaped_like(value, numbers.astype(object), whole.kind) if asks else value
        # Until it is known which leaf counts, the request's value goes to the first, if that has its shape.
        given = self._requested(name, whole.shape) if name in self.chosen or not ordinal else None
        made = self._make(name, value, whole.kind, numbers if given is None else given, span, written)
        if name in self.entries:
            self.entries[name].ordinal, self.entries[name].requires_grad = ordinal, asks
        return made

    def _requested(self, name: str, shape: tuple[int, ...] | None) -> Numbers | None:
        """The request's value for an input. A spare one counts only if it fits what the text has."""
        key = canonical(name)
        if key in self.given or (spare := self._supply.spare.get(key)) is None:
            return self.given.get(key)
        fits = shape in (None, spare.shape) and (name not in self._supply.sizes or are_whole(spare))
        return spare if fits else None

    def _make(
        self, name: str, model: Datum, kind: Kind, numbers: Numbers, span: Span, written: Span | None
    ) -> Datum:
        """`model` is the value as written, whose lists, tuples and arrays the result keeps."""
        if self.recorder.single:
            numbers = numbers.astype(np.float32).astype(float)
        if not (is_whole := are_whole(numbers)):
            kind = Kind.FLOAT
        elif kind is Kind.BOOL and not np.isin(numbers, (0, 1)).all():
            kind = Kind.INT
        if (name in self._supply.sizes or type(model) is bool) and is_whole:
            self.settings[name] = numbers.astype(int).tolist()
            if written:
                self.written_settings[name] = written
            kind = kind if type(model) is Tensor and model.library else min(kind, Kind.INT)
            cells = numbers.astype(PYTHON_TYPES[kind]).astype(object)
        else:
            cells = self._nodes(name, numbers, span)
            entry = self.entries[name] = InputRecord(name, cells.copy(), span, written)
            self.candidates[name].append(entry)
            self._owners.update(dict.fromkeys(cells.flat, entry))
            if kind is not Kind.FLOAT and type(model) is not Tensor:
                self.recorder.kinds.update(dict.fromkeys(cells.flat, kind))
        value = _shaped_like(model, cells, kind)
        self._declared[name] = written, value
        return value

    def _nodes(self, name: str, numbers: Numbers, span: Span) -> Cells:
        recorder = self.recorder
        recorder.reserve(numbers.size, 0, span)
        if not numbers.ndim:
            recorder.spans[node := Value(numbers.item(), name)] = span
            return np.array(node, object)
        places = product(*(map(str, range(size)) for size in numbers.shape))
        labels = (f"{name}[{', '.join(place)}]" for place in places)
        nodes = list(map(Value, numbers.ravel().tolist(), labels))
        recorder.spans.update(dict.fromkeys(nodes, span))
        return node_array(nodes, numbers.shape)


def entry_name(owner: str, key: object) -> str:
    return f"{owner}.{key}" if isinstance(key, str) else f"{owner}[{key}]"


def _shaped_like(model: Datum, cells: Cells, kind: Kind) -> Datum:
    if type(model) is Tensor and model.library:
        # The same object, since its other names must see the inputs too.
        cells.flags.writeable = model.cells.flags.writeable or bool(cells.ndim)
        model.is_permuted, model.cells, model.kind = not model.is_in_order, cells, kind
        return model
    if not cells.ndim:
        return cells.item()
    if type(model) not in (list, tuple):
        return Tensor(cells, kind)
    if cells.ndim == 1 and Tensor not in map(type, model):
        return type(model)(cells.tolist())
    # A request may give more rows than the text has, and one array may stand in several rows.
    fits = len(model) == len(cells) == len(set(map(id, model)))
    rows = model if fits else [_blank(model[0] if model else [])] * len(cells)
    parts = [_shaped_like(row if fits else _blank(row), cells[at, ...], kind) for at, row in enumerate(rows)]
    return tuple(parts) if type(model) is tuple else parts


def _blank(row: Datum) -> Datum:
    if type(row) is Tensor:
        return Tensor(row.cells, row.kind, row.library, is_leaf=row.is_leaf)
    return row[:0] if type(row) in (list, tuple) else list[Datum]()
