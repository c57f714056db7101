"""Functions that are made of functions, as in JAX, autograd and `torch.func`."""

from functools import partial

import numpy as np

from ...arrays.cells import ids_of
from ..runtime.data import ClassObject, Closure, Datum, Derivative, Instance
from ..runtime.derivatives import EndsInGradient
from ..runtime.leaves import declare
from ..runtime.tensor import Kind, Tensor, datum_of
from ..syntax.dialect import Dialect
from .autograd import fresh, jacobian
from .definition import Action, Definition, define, methods
from .derivatives import differentiate
from .joining import stack
from .site import Site
from .trees import is_branch, is_no_array, mapped


def _positions(site: Site, chosen: int | tuple[int, ...], count: int) -> tuple[int, ...]:
    positions = chosen if isinstance(chosen, tuple) else (chosen,)
    if not positions or not all(0 <= at < count for at in positions):
        raise site.error("A derivative needs a point to be taken at.", "Give it one, as in grad(f)(x).")
    return positions


def call_derivative(site: Site, derivative: Derivative, keywords: dict[str, Datum]) -> Datum:
    """`grad(f)(x)`."""
    machine, recorder, given = site.machine, site.machine.arithmetic.recorder, list(site.arguments)
    positions = _positions(site, derivative.positions, len(given))
    asked = machine.derivatives.ask(site.span)
    if asked.is_swept:
        raise _swept(site, derivative.function, positions, keywords)
    each_array = partial(
        mapped, site, opens=is_no_array if machine.dialect >= Dialect.NUMPY else lambda x: type(x) is dict
    )

    def as_nodes(at: int, part: Datum) -> Datum:
        point = machine.arithmetic.tensor(part, site.spans[at])
        return datum_of(recorder.nodes(point.cells, site.spans[at]), Kind.FLOAT, point.library)

    def copied(point: Datum) -> Datum:
        """So that the function's other uses of the same value are not differentiated."""
        copy = site.apply("mul", point, 1)
        asked.copies += site.nodes(copy)
        return copy

    def gradient(point: Datum) -> Datum:
        found = differentiate(site, value, point)
        asked.answer.update(site.nodes(found))
        return found

    points = [each_array(partial(as_nodes, at), given[at]) for at in positions]
    mark = recorder.mark()
    for at, point in zip(positions, points, strict=True):
        given[at] = mapped(site, copied, point)
    value = machine.invoke(derivative.function, given, site.span, **keywords)
    if derivative.is_cellwise and site.tensor(value).ndim:
        value = site.reduce("sum", value)
    gradients = tuple(mapped(site, gradient, given[at]) for at in positions)
    asked.output += site.nodes(value)
    result = gradients if isinstance(derivative.positions, tuple) else gradients[0]
    if derivative.with_value:
        asked.answer.update(asked.output)
        result = value, result
    if is_branch(result):
        recorder.group(mark, "call", "grad", site.span)
    elif group := recorder.group(mark, "function", "grad", site.span, site.cells(result)):
        group.operands = (ids_of(site.cells(points[0])),)
        recorder.awaits_name(group, result)
    return result


def _swept(
    site: Site, function: Datum, positions: tuple[int, ...], keywords: dict[str, Datum]
) -> EndsInGradient:
    """The function's own value. A point that is written as numbers becomes an input."""
    inputs, given, inner = site.machine.guards.inputs, list(site.arguments), function
    while type(inner) is Derivative:
        inner = inner.function
    names = [each.name for each in inner.function.parameters] if type(inner) is Closure else []
    for at in positions:
        name = names[at] if at < len(names) else "x"
        while name in inputs:
            name += "_0"
        given[at] = declare(inputs, name, given[at], site.spans[at], site.spans[at], True)
    value = site.machine.invoke(function, given, site.span, **keywords)
    name = function.function.name if type(function) is Closure else "lambda"
    return EndsInGradient(value, None if name == "lambda" else name, site.span)


def _function(name: str, action: Action, **kept: Datum) -> Instance:
    """What calls `action` with the `kept` values, and then its own arguments."""

    def call(site: Site, _: Instance, *arguments: Datum, **keywords: Datum) -> Datum:
        site.library = site.machine.home
        return action(site, *kept.values(), *arguments, **keywords)

    return Instance(ClassObject(name, members=dict[str, Datum](methods(__call__=call))))


def _jacobian_at(site: Site, function: Datum, chosen: Datum, order: int, *arguments: Datum) -> Datum:
    given, positions = list(arguments), _positions(site, chosen, len(arguments))
    for at in positions:
        given[at] = fresh(site, given[at])
    point = tuple(given[at] for at in positions) if type(chosen) is tuple else given[chosen]
    value = site.machine.invoke(function, given, site.span)
    for _ in range(order):
        value = jacobian(site, value, point)
    return value


def _jacobian_of(order: int) -> Action:
    return lambda site, f, argnums=0: _function(
        site.name, _jacobian_at, function=f, chosen=site.axis(argnums), order=order
    )


def _summed(site: Site, terms: Datum, axes: range) -> Datum:
    return site.reduce("sum", terms, tuple(axes)) if axes else terms


def _jvp(site: Site, f: Datum, primals: Datum, tangents: Datum) -> Datum:
    points, moves = [fresh(site, each) for each in site.listed(primals)], site.listed(tangents)
    if [each.shape for each in points] != [site.tensor(each).shape for each in moves]:
        raise site.error("Each tangent needs the shape of its primal.", "Write jvp(f, (x,), (v,)).", "shape")
    value, total = site.machine.invoke(f, points, site.span), 0
    for point, move in zip(points, moves, strict=True):
        terms = site.apply("mul", jacobian(site, site.tensor(value), point), move)
        total = site.apply("add", total, _summed(site, terms, range(-point.ndim, 0)))
    return value, total


def _pull_back(site: Site, value: Datum, points: list[Tensor], cotangent: Datum) -> Datum:
    if site.tensor(cotangent).shape != (shape := site.tensor(value).shape):
        raise site.error(f"The cotangent needs the result's shape, {shape}.", "Reshape it.", "shape")
    # By way of the Jacobian, since the cotangent may depend on the points too.
    weights = [site.make(site.cells(cotangent).reshape(shape + (1,) * x.ndim)) for x in points]
    terms = (site.apply("mul", w, jacobian(site, value, x)) for w, x in zip(weights, points, strict=True))
    return tuple(_summed(site, each, range(len(shape))) for each in terms)


def _vjp(site: Site, f: Datum, *primals: Datum) -> Datum:
    points = [fresh(site, each) for each in primals]
    value = site.machine.invoke(f, points, site.span)
    return value, _function("vjp", _pull_back, value=value, points=points)


def _slices(site: Site, x: Datum, axis: int) -> list[Datum]:
    if not -(rank := site.tensor(x).ndim) <= axis < rank:
        return []
    return site.listed(site.rearrange(x, partial(np.moveaxis, source=axis, destination=0)))


def _map_over(site: Site, function: Datum, in_axes: Datum, out_axis: int, *arguments: Datum) -> Datum:
    axes = site.listed(in_axes) if is_branch(in_axes) else [in_axes] * len(arguments)
    if len(axes) != len(arguments):
        raise site.error(f"vmap has {len(axes)} axes for {len(arguments)} arguments.", "Give one for each.")
    slices = {
        at: _slices(site, arguments[at], axis)
        for at, axis in enumerate(map(site.one_axis, axes))
        if axis is not None
    }
    sizes = set(map(len, slices.values()))
    if len(sizes) != 1 or 0 in sizes:
        hint = "For an argument that is not mapped, put None in in_axes."
        raise site.error("vmap needs axes of one length to map over.", hint, "shape")
    results = [
        site.machine.invoke(
            function,
            [slices[at][row] if at in slices else each for at, each in enumerate(arguments)],
            site.span,
        )
        for row in range(min(sizes))
    ]
    return mapped(site, lambda *parts: stack(site, list(parts), out_axis), *results)


def _vmap(site: Site, f: Datum, in_axes: Datum = 0, out_axes: Datum = 0) -> Instance:
    return _function("vmap", _map_over, function=f, in_axes=in_axes, out_axis=site.integer(out_axes))


def _tree_map(site: Site, f: Datum, tree: Datum, *rest: Datum) -> Datum:
    return mapped(site, lambda *leaves: site.machine.invoke(f, leaves, site.span), tree, *rest)


_SHARED = {
    "jacfwd": _jacobian_of(1),
    "jacrev": _jacobian_of(1),
    "hessian": _jacobian_of(2),
    "jvp": _jvp,
    "vjp": _vjp,
    "vmap": _vmap,
}

TRANSFORMS: dict[str, Definition] = {
    **{
        f"{home}.{name}": define(name, "", each)
        for home in ("jax", "torch.func")
        for name, each in _SHARED.items()
    },
    **dict.fromkeys(("jax.jacobian", "autograd.jacobian"), define("jacobian", "", _jacobian_of(1))),
    "autograd.hessian": define("hessian", "", _jacobian_of(2)),
    "torch.vmap": define("vmap", "", _vmap),
    "jax.jit": define("jit", "", lambda site, f, static_argnums=None, static_argnames=None: f),
    **dict.fromkeys(
        ("jax.tree_map", "jax.tree.map", "jax.tree_util.tree_map"), define("tree_map", "", _tree_map)
    ),
}
"""By their whole paths."""
