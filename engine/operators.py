"""Python's operators as rows of the table, for everything that stands in for a number in a rule."""

from collections.abc import Callable
from typing import Any

from .operations import OPERATIONS
from .row import Operation


def _binary(name: str, *, reflected: bool = False) -> Callable[["Operators", Any], Any]:
    op = OPERATIONS[name]
    return lambda self, other: self.apply(op, *((other, self) if reflected else (self, other)))


class Operators:
    """`a + b` is `apply(add, a, b)`, and so on. `Value` has the same operators, written for speed."""

    @staticmethod
    def apply(op: Operation, *operands: Any) -> Any:
        raise NotImplementedError

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", reflected=True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", reflected=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _binary("floordiv", reflected=True)
    __lt__, __le__ = _binary("lt"), _binary("le")
    __gt__, __ge__ = _binary("gt"), _binary("ge")

    def __neg__(self) -> Any:
        return self.apply(OPERATIONS["neg"], self)

    def __abs__(self) -> Any:
        return self.apply(OPERATIONS["abs"], self)
