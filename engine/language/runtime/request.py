"""The values that a request gives to inputs, checked."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...problems import ProgramError
from ..syntax.spelling import canonical
from .budget import Budget

Numbers = NDArray[np.float64]


def requested(inputs: Mapping[str, Any], budget: Budget) -> dict[str, Numbers]:
    """The request's values as arrays, by the one spelling of their names."""
    given: dict[str, Numbers] = {}
    for key, value in inputs.items():
        if len(key) > 2 * budget.limits.name:
            raise ProgramError("limit", f"An input's name is longer than {budget.limits.name} characters.")
        name = canonical(key)
        if name in given:
            raise ProgramError("request", f"The input {name} is given twice.")
        try:
            given[name] = _numbers(value, budget)
        except ProgramError as error:
            code = "limit" if error.code == "limit" else "request"
            raise ProgramError(code, f"The input {name}: {error.message}", hint=error.hint) from None
        except (ValueError, TypeError, OverflowError):
            raise ProgramError("request", f"The input {name} is not a number or an array of them.") from None
    return given


def _numbers(value: Any, budget: Budget) -> Numbers:
    """Lists go the careful way, level by level, since they may be ragged, endless or full of repeats."""
    if isinstance(value, np.ndarray):
        budget.allocate_array(value.shape, (0, 0))
        return value.astype(float, casting="same_kind")
    level: list[Any] = [value]
    shape: list[int] = []
    while level and _is_row(level[0]):
        shape.append(len(level[0]))
        budget.allocate_array(shape, (0, 0))
        if not all(_is_row(row) and len(row) == shape[-1] for row in level):
            raise ProgramError("request", "Its rows are not all of one length.")
        level = list(chain.from_iterable(level))
    if set(map(type, level)) <= {float, int}:
        return np.array(level, float).reshape(shape)
    if any(map(_is_row, level)):
        raise ProgramError("request", "It mixes numbers and rows.")
    if any(isinstance(cell, (str, bytes)) for cell in level):
        raise TypeError
    return np.array(list(map(float, level))).reshape(shape)


def _is_row(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim > 0)
