"""NumPy's ways to visit each cell, which checks by finite differences use."""

import numpy as np

from ..runtime.data import Datum, Instance
from ..runtime.tensor import Library
from .definition import class_of, constructor, define
from .site import Site


def _places(site: Site, x: Datum) -> list[tuple[int, ...]]:
    site.allocate_list(*(shape := site.tensor(x).shape))
    return list(np.ndindex(shape))


def _enumerate(site: Site, x: Datum) -> list[Datum]:
    tensor = site.tensor(x)
    pairs = [(place, tensor.rearranged(tensor.cells[place])) for place in _places(site, x)]
    return site.machine.containers.iterator(pairs, len(pairs), site.span)


def _start(site: Site, walk: Instance, x: Datum, flags: Datum = (), op_flags: Datum = ()) -> None:
    if site.listed(flags) != ["multi_index"] or not site.tensor(x).is_in_order:
        raise site.lacks("This use of nditer", "Write for index in np.ndindex(x.shape).")
    walk.attributes["left"], walk.is_declared = _places(site, x)[::-1], True
    _advance(site, walk)


def _advance(site: Site, walk: Instance) -> None:
    is_left = type(walk.attributes.get("left")) is list and bool(walk.attributes["left"])
    walk.attributes |= {
        "finished": not is_left,
        "multi_index": walk.attributes["left"].pop() if is_left else None,
    }


def _on_each(site: Site, made: Instance, *arrays: Datum) -> Datum:
    """As in NumPy, the first result says which kind of number all are."""
    site.library, tensors = Library.NUMPY, list(map(site.tensor, arrays))
    shape = site.shape(np.broadcast_shapes(*(each.shape for each in tensors)))
    site.allocate_list(*shape)
    spread = [np.broadcast_to(each.cells, shape) for each in tensors]
    results: list[Datum] = []
    for place in np.ndindex(shape):
        cells = [tensor.rearranged(each[place]) for tensor, each in zip(tensors, spread, strict=True)]
        results.append(site.machine.invoke(made.attributes.get("pyfunc"), cells, site.span))
    whole, first = site.tensor(results), site.tensor(results[:1]).kind
    if first < whole.kind:
        site.warn(
            "integer", "The first result is an integer, so the others lose their fractions. Write 0.0 for 0."
        )
    return site.reshape(site.cast(whole, first), *shape)


WALKS: dict[str, Datum] = {
    "numpy.ndenumerate": define("ndenumerate", "", _enumerate),
    "numpy.nditer": class_of("nditer", __init__=_start, iternext=_advance),
    "numpy.vectorize": class_of(
        "vectorize", __init__=constructor(lambda site, it: None, "pyfunc"), __call__=_on_each
    ),
}
"""By their whole paths."""
