"""The parts of a drawing that no number changes, kept from one move of a slider to the next."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ...engine.edges import Edges
from ...engine.graph import Graph

Kept = TypeVar("Kept")

# A program at other inputs has other nodes but the same `Edges`, so what is kept lasts as long as they do.
_kept = WeakKeyDictionary[Edges, dict[str, tuple[object, Any]]]()


def kept(graph: Graph, what: str, settings: object, make: Callable[[], Kept]) -> Kept:
    """The last one made for this structure, if the settings were equal. It must not refer to the graph."""
    if not graph.is_variant:  # Most texts are drawn once, and keeping theirs would slow each by 4%.
        return make()
    known = _kept.setdefault(graph.edges, {})
    if what not in known or known[what][0] != settings:
        known[what] = settings, make()
    return known[what][1]
