"""Reads printed TeX back and works it out, as a careful student with NumPy would.

It knows nothing of how the TeX was made, and it refuses what could be read in two ways.
"""

import re

import numpy as np
from backsweep.engine import OPERATIONS
from backsweep.engine.arrays.building import plain
from backsweep.engine.arrays.table import ARRAY_OPERATIONS

SIZE = r"((?:\d+(?:\{\\times\})?)*|\(\))"
AXES = r"\\text\{ax[ie]s \}([\d,]+)"
COMPARISONS = {
    "<": np.less, ">": np.greater, "=": np.equal, r"\le": np.less_equal, r"\ge": np.greater_equal,
    r"\ne": np.not_equal,
}  # fmt: skip


def numbers_in(text):
    return tuple(map(int, re.findall(r"\d+", text)))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


ALONG = {
    "sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min, "first_max": np.max, "first_min": np.min,
    "var": np.var, "std": np.std, "softmax": softmax,
    "log_softmax": lambda x, axis: np.log(softmax(x, axis)),
    "logsumexp": lambda x, axis: np.log(np.exp(x).sum(axis)),
}  # fmt: skip


def read(tex, values, adjoints=None, **untold):
    """`values` and `adjoints` are by each name's TeX. `untold` is what the formula leaves to the picture:
    `classes`, `indices`, `rows`, whether a loss is taken `cellwise`, and the sliding `windows`.
    """
    reader = Reader(tex, values, adjoints or {}, untold)
    with np.errstate(all="ignore"):
        result = reader.sum()
    assert not reader.rest, f"{reader.rest} is left over in {tex}"
    return np.asarray(result, float)


class Reader:
    def __init__(self, tex, values, adjoints, untold):
        self.rest = tex.replace(r"\left(", "(").replace(r"\right)", ")").replace(r"\vphantom{_1}", "")
        self.values, self.adjoints, self.untold = values, adjoints, untold
        self.bound = []

    def take(self, pattern):
        if found := re.match(rf"\s*(?:{pattern})", self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def need(self, pattern):
        found = self.take(pattern)
        assert found, f"{pattern} was expected at {self.rest}"
        return found

    def until(self, closing):
        value = self.sum()
        self.need(closing)
        return value

    def sum(self):
        value = self.product()
        while sign := self.take("[-+]"):
            value = value + self.product() if "+" in sign[0] else value - self.product()
        return value

    def product(self):
        if self.take("-"):
            return -self.product()
        value = other = self.factor()
        kinds = set()
        while sign := self.take(r"\\(odot|cdot|,|bmod|star)"):
            last, other = other, self.factor()
            kind = sign[1] if np.ndim(last) and np.ndim(other) else "scaling"
            kinds.add(kind)
            is_ambiguous = "cdot" in kinds or {",", "odot"} <= kinds
            assert not is_ambiguous, f"This product has two readings, before {self.rest}"
            if sign[1] == "star":
                value = self.call(
                    f"conv{other.ndim - 2}d", [np.array(value, ndmin=other.ndim - 1), other], {}
                )
            else:
                value = (
                    value % other if sign[1] == "bmod" else value @ other if kind == "," else value * other
                )
        return value

    def factor(self):
        if self.take(r"\\sum_\{"):
            return self.sigma()
        value = self.atom()
        while True:
            if self.take(r"\^\{\\top\}"):
                value = value[None] if value.ndim == 1 else value.swapaxes(-1, -2)
            elif self.take(r"\^\{"):
                value = value ** self.until(r"\}")
            elif self.take(r"\[\\text\{rows\}\]"):
                value = value[np.asarray(self.untold["indices"], int)]
            elif index := self.take(r"\[((?:\d|\{:\}|\\text\{None\}|, ?)+)\]"):
                value = value[tuple(map(self.index, index[1].split(",")))]
            else:
                return value

    def index(self, text):
        if "None" in text:
            return None
        return slice(*numbers_in(text) or [None]) if ":" in text else int(text)

    def atom(self):
        self.rest = self.rest.lstrip()
        if name := max(filter(self.rest.startswith, self.values), key=len, default=None):
            assert name not in self.bound, f"{name} is an index here."
            self.rest = self.rest.removeprefix(name)
            return np.asarray(self.values[name], float)
        if number := self.take(r"\d+(\.\d+)?|\\pi|\\infty"):
            return np.float64({r"\pi": np.pi, r"\infty": np.inf}.get(number[0], number[0]))
        if self.take(r"\\adj\{"):
            outer, self.values = self.values, self.adjoints
            value, self.values = self.until(r"\}"), outer
            return value
        if self.take(r"\\underbrace\{"):
            return self.braced(self.until(r"\}"))
        if self.take(r"\\frac\{"):
            return self.until(r"\}\{") / self.until(r"\}")
        if size := self.take(rf"\\mathbf\{{1\}}_\{{{SIZE}\}}"):
            return np.ones(numbers_in(size[1]))
        if size := self.take(rf"\\operatorname\{{reshape\}}_\{{{SIZE}\}}\("):
            return self.until(r"\)").reshape(numbers_in(size[1]))
        if name := self.take(r"\\operatorname\{([^}]*)\}"):
            return self.function(name[1].replace("\\", ""), self.axes())
        if self.take(r"\\langle"):
            return (self.until(",") * self.until(r"\\rangle")).sum(self.axes())
        if self.take(r"\\left\["):
            return self.until(r"\\right\]")[numbers_in(self.need(r"_\{[\d, ]+\}")[0])]
        if self.take(r"\["):
            return self.square_brackets()
        for opening, closing, function in [
            (r"\(", r"\)", np.asarray),
            (r"(\\local)?\{", r"\}", np.asarray),
            (r"e\^\{", r"\}", np.exp),
            (r"\\sqrt\{", r"\}", np.sqrt),
            (r"\\lfloor", r"\\rfloor", np.floor),
            (r"\\lceil", r"\\rceil", np.ceil),
            (r"\\left\|", r"\\right\|", np.abs),
        ]:
            if self.take(opening):
                return function(self.until(closing))
        raise AssertionError(f"This cannot be read: {self.rest}")

    def braced(self, value):
        """The shape under a brace has to be the true one, except that a vector may stand as a column."""
        if self.take(r"_\{\\text\{[^}]*\}\}"):
            return value
        shape = numbers_in(self.need(rf"_\{{{SIZE}\}}")[1])
        assert shape == value.shape or (value.ndim == 1 and shape == (value.size, 1)), (shape, value.shape)
        return value.reshape(shape)

    def axes(self):
        named = self.take(rf"_\{{{AXES}\}}")
        return numbers_in(named[1]) if named else None

    def function(self, name, axes):
        self.need(r"\(")
        operands, options = [], {}
        while not self.take(r"\)"):
            if option := self.take(r"\\text\{([^}]*)\}\{=\}"):
                options[option[1].replace("\\", "")] = self.option()
            else:
                operands.append(None if self.take(r"\\text\{None\}") else self.sum())
            self.take(",")
        if name in ALONG and len(operands) == 1:
            return ALONG[name](operands[0], axes, **options)
        if name in OPERATIONS and (
            name not in ARRAY_OPERATIONS or name in ALONG or self.untold.get("cellwise")
        ):
            return np.asarray(OPERATIONS[name].array_kernel(*operands), float)
        return self.call(name, operands, options | {"axis": axes[0] if axes and len(axes) == 1 else axes})

    def option(self):
        if word := self.take(r"\\text\{(\w+)\}"):
            return {"True": True, "False": False}.get(word[1], word[1])
        if sizes := self.take(r"\([\d, ]+\)"):
            return numbers_in(sizes[0])
        return int(value) if (value := float(self.sum())).is_integer() else value

    def call(self, name, operands, options):
        row = ARRAY_OPERATIONS[name]
        given = {key: value for key, value in (self.untold | options).items() if key in row.options}
        operands, options = row.bind(operands, given)
        return plain(row, *(each if each is None else np.asarray(each) for each in operands), **options)

    def square_brackets(self):
        """A condition, or arrays that are put together."""
        first = self.sum()
        if sign := self.take(r"[<>=]|\\le|\\ge|\\ne"):
            return COMPARISONS[sign[0].strip()](first, self.until(r"\]")) * 1.0
        if which := self.take(rf"\\text\{{ is the first (max|min)\}}(?:\\text\{{ along \}}{AXES})?\]"):
            return (
                first == getattr(np, which[1])(first, which[2] and numbers_in(which[2]), keepdims=True)
            ) * 1.0
        parts, sign = [first], None
        while not self.take(r"\]"):
            sign = self.need("[,;]")[0]
            parts.append(self.sum())
        return (
            np.vstack(parts) if sign == ";" else np.concatenate([np.atleast_1d(each) for each in parts], -1)
        )

    def sigma(self):
        if self.take(r"\\text\{all cells\}\}"):
            return self.product().sum()
        if self.take(r"\\text\{batch\}\}"):
            return self.product().sum(0)
        if named := self.take(rf"{AXES}\}}"):
            return self.product().sum(numbers_in(named[1]))
        if later := self.take(rf"\\text\{{from here on\}}(?:,\\,{AXES})?\}}"):
            value = self.product()
            assert later[1] or value.ndim == 1
            return np.flip(np.flip(value, axis := int(later[1] or 0)).cumsum(axis), axis)
        indices = {}
        while not indices or self.take(r"\\;\\sum_\{"):
            over, letter = self.need(r"\\text\{(\w+) \}(\w)\}").groups()
            assert letter not in self.bound, f"Two sums share the index {letter}."
            self.bound.append(letter)
            indices[over] = letter
        value = self.looked_up(indices["lookups"]) if "lookups" in indices else self.slid(indices)
        del self.bound[-len(indices) :]
        return value

    def looked_up(self, i):
        dy, indices = self.factor(), np.asarray(self.untold["indices"], int)
        self.need(rf"\[{i}\]\\text\{{ placed in the row that \}}{i}\\text\{{ took\}}")
        table = np.zeros((self.untold["rows"], dy.shape[-1]))
        for place in np.ndindex(indices.shape):
            table[indices[place]] += dy[place]
        return table

    def slid(self, indices):
        """A sum over positions. Only the kernels and the examples that it names may be added up too."""
        dy, p = self.factor(), indices["positions"]
        self.need(rf"\[{','.join(indices.values())}\] \\cdot")
        image, options = self.untold["windows"][dy.size]
        if self.take(rf"\\local\{{\[\\text\{{winner at \}}{p}\]\}}"):
            return pooled_back(dy, image, None, **options)
        if share := self.take(rf"\\local\{{\\frac\{{1\}}\{{(\d+)\}}\\text\{{ over the window at \}}{p}\}}"):
            return pooled_back(dy, image, 1 / int(share[1]), **options)
        other = self.factor()
        if self.take(rf"(\[{indices.get('kernels')}\])?\\text\{{ placed at \}}{p}"):
            assert len(other) == 1 or "kernels" in indices
            return convolved_back(dy, image, other, **options)[0]
        self.need(rf"\[({indices.get('examples')},)?\\text\{{window at \}}{p}\]")
        assert image.ndim < options["kernel"].ndim or len(image) == 1 or "examples" in indices
        return convolved_back(dy, other.reshape(image.shape), options["kernel"], **options)[1]


def cells_of_windows(image, positions, size, stride, before, dilation=1):
    """Each position, each place in its window, and the cell of the image there, unless that is padding."""
    for position in np.ndindex(positions):
        for place in np.ndindex(tuple(size)):
            cell = np.multiply(position, stride) + np.multiply(place, dilation) - before
            if (cell >= 0).all() and (cell < image).all():
                yield position, place, tuple(cell)


def pooled_back(dy, x, share, axes, kernel_size, stride=None, padding=0):
    size, dx = np.broadcast_to(kernel_size, axes), np.zeros(x.shape)
    dy = dy.reshape(*x.shape[:-axes], *np.array(dy, ndmin=axes).shape[-axes:])
    covered = list(cells_of_windows(x.shape[-axes:], dy.shape[-axes:], size, stride or size, padding))
    for position, _, cell in covered:
        top = np.max([x[..., *other] for at, _, other in covered if at == position], axis=0)
        dx[..., *cell] += dy[..., *position] * (share or x[..., *cell] == top)
    return dx


def convolved_back(dy, image, k, kernel, stride=1, padding=0, dilation=1, groups=1):
    axes = kernel.ndim - 2
    k, x = k.reshape(kernel.shape), image.reshape(-1, groups, kernel.shape[1], *image.shape[-axes:])
    dy, k = dy.reshape(len(x), groups, -1, *dy.shape[-axes:]), k.reshape(groups, -1, *k.shape[1:])
    same = np.multiply(dilation, np.subtract(k.shape[3:], 1)) // 2
    before = {"valid": 0, "same": same}.get(padding, padding)
    dx, dk = np.zeros(x.shape), np.zeros(k.shape)
    for at, place, cell in cells_of_windows(x.shape[3:], dy.shape[3:], k.shape[3:], stride, before, dilation):
        dx[..., *cell] += np.einsum("ngo,goc->ngc", dy[..., *at], k[..., *place])
        dk[..., *place] += np.einsum("ngo,ngc->goc", dy[..., *at], x[..., *cell])
    return dx.reshape(image.shape), dk.reshape(kernel.shape)
