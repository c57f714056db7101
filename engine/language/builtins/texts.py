"""The methods of Python's texts, with which a program makes its vocabulary and its keys."""

from collections.abc import Callable
from typing import Any

from ..runtime.data import Datum, misuse
from .definition import Action, methods
from .python import FORMATTED, formatted
from .site import Site


def _as_in_python(method: Callable[..., Any]) -> Action:
    """Its arguments are texts, whole numbers or `None`."""

    def action(site: Site, text: str, *given: Datum) -> Datum:
        plain = [each if each is None or type(each) is str else site.integer(each) for each in given]
        longest = max((len(each) for each in plain if type(each) is str), default=1)
        site.allocate_list(len(text) + 1, longest if method is str.replace else 1)
        try:
            return method(text, *plain)
        except (TypeError, ValueError) as error:
            raise site.error(f"Python refuses this {site.name}: {error}.") from None

    return action


def _join(site: Site, text: str, items: Datum) -> Datum:
    parts = site.listed(items)
    if any(each is FORMATTED for each in parts):
        return FORMATTED
    for each in parts:
        if type(each) is not str:
            raise misuse(each, "a text", site.span)
    site.allocate_list(sum(map(len, parts)) + len(text) * len(parts))
    return text.join(parts)


_AS_IN_PYTHON = (
    *(str.lower, str.upper, str.strip, str.lstrip, str.rstrip, str.replace, str.split, str.splitlines),
    *(str.index, str.find, str.count, str.isalpha, str.isdigit, str.isspace),
)

TEXT_METHODS = methods(
    format=lambda site, template, *fields, **named: formatted(site, template, list(fields), ("{}", "{:d}")),
    startswith=lambda site, text, start: type(start) is str and text.startswith(start),
    endswith=lambda site, text, end: type(end) is str and text.endswith(end),
    join=_join,
    **{each.__name__: _as_in_python(each) for each in _AS_IN_PYTHON},
)
