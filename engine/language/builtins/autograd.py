"""`torch.autograd` beyond `grad`: Jacobians, hooks, and functions with a `backward` of their own."""

from collections.abc import Iterable

import numpy as np

from ...arrays.cells import cells_of, ids_of, nodes_in
from ...arrays.shapes import Cells
from ...operations import STOPS
from ..runtime.data import ClassObject, Datum, Instance
from ..runtime.leaves import is_tracked
from ..runtime.tensor import Kind, Library, Tensor
from .definition import Action, define, methods
from .derivatives import as_asked, differentiate
from .site import Application, Site

_TRIAL_SIZES = (1e-9, -1e9)
"""Of the gradients that a `backward` is tried on. One that clips them or drops a sign fails at one."""


def _parts(value: Datum) -> tuple[Datum, ...]:
    return value if type(value) is tuple else (value,)


def fresh(site: Site, x: Datum) -> Tensor:
    """New nodes with the same numbers, so that no other use of x is differentiated."""
    nodes = site.machine.arithmetic.recorder.nodes(site.cells(x), site.span)
    return site.tensor(site.apply("mul", site.make(nodes), 1))


def jacobian(site: Site, value: Datum, point: Datum) -> Datum:
    if type(value) is tuple:
        return tuple(jacobian(site, each, point) for each in value)
    if type(point) is tuple:
        return tuple(jacobian(site, value, each) for each in point)
    cells = site.cells(value)
    site.allocate(shape := cells.shape + point.shape)
    rows = [site.cells(differentiate(site, each, point)) for each in site.tensor(value).items()]
    return site.make(np.reshape(rows, shape))


def _of_order(order: int) -> Action:
    def action(
        site: Site, func: Datum, inputs: Datum, create_graph: Datum = False, *, vectorize: Datum = False
    ) -> Datum:
        with site.machine.arithmetic.gradients(are_on=True):
            points = tuple(fresh(site, each) for each in _parts(inputs))
            value = site.machine.invoke(func, points, site.span)
            if order == 2:
                if site.cells(value).size != 1:
                    raise site.error("A Hessian is of a function that gives one number.", code="shape")
                value = site.tensor(value).item()
            for _ in range(order):
                value = jacobian(site, value, points if type(inputs) is tuple else points[0])
        return as_asked(site, value, create_graph)

    return action


def _register_hook(site: Site, x: Datum, hook: Datum) -> Instance:
    gradients, tensor = site.machine.gradients, site.tensor(x)
    gradients.watch(tensor)
    (hooks := gradients.hooks.setdefault(tensor, [])).append(hook)

    def remove(site: Site, handle: Instance) -> None:
        hooks[:] = [each for each in hooks if each is not hook]

    return Instance(ClassObject("RemovableHandle", members=dict[str, Datum](methods(remove=remove))))


def _save(site: Site, context: Instance, *tensors: Datum) -> None:
    context.attributes["saved_tensors"] = tensors


_CONTEXT = ClassObject("ctx", members={"saved_tensors": ()} | methods(save_for_backward=_save))


def _apply(site: Site, function: Instance, *given: Datum) -> Datum:
    """The graph is that of `forward`, which is right as long as `backward` is its derivative."""
    machine, recorder = site.machine, site.machine.arithmetic.recorder
    forward, backward, setup = map(function.member, ("forward", "backward", "setup_context"))
    if not forward or not backward:
        raise site.error(f"{function.kind.name} needs both a forward and a backward.")
    needs = tuple(type(each) is Tensor and is_tracked(each, machine.guards.inputs) for each in given)
    arguments = [fresh(site, each) if need else each for each, need in zip(given, needs, strict=True)]
    points = {at: site.cells(each).copy() for at, each in enumerate(arguments) if needs[at]}
    context, start = Instance(_CONTEXT, {"needs_input_grad": needs}), recorder.runs.stop
    outer, machine.arithmetic.sees_through = machine.arithmetic.sees_through, True
    try:
        result = machine.invoke(forward, arguments if setup else [context, *arguments], site.span)
    finally:
        machine.arithmetic.sees_through = outer
    if setup:
        machine.invoke(setup, [context, tuple(arguments), result], site.span)
    outputs = [site.cells(each).copy() for each in _parts(result)]
    made = recorder.runs.flags(np.arange(start, recorder.runs.stop))
    used = recorder.runs.read_by(made & ~recorder.runs.where(STOPS)) | recorder.runs.flags(_nodes(outputs))
    outside = np.flatnonzero(used & ~made & ~recorder.runs.flags(_nodes(points.values())))
    if any(entry.requires_grad for entry in machine.guards.inputs.behind(outside)):
        raise site.lacks("A forward that reads a parameter from outside", "Pass it to apply as an argument.")
    is_swept, refusal = bool(points) and machine.arithmetic.no_grad_since is None, None
    for size in _TRIAL_SIZES if is_swept else ():
        with recorder.off_the_record():
            seeds = [size * np.cos(np.arange(each.size)).reshape(each.shape) for each in outputs]
            total: Datum = 0
            for cells, seed in zip(outputs, seeds, strict=True):
                weighted = site.apply("mul", site.make(cells), site.make(seed))
                total = site.apply("add", total, site.reduce("sum", weighted))
            slopes = {
                at: site.numbers(differentiate(site, total, site.make(cells))) for at, cells in points.items()
            }
            upstream = [Tensor(cells_of(each), Kind.FLOAT, Library.TORCH) for each in seeds]
            with machine.unlogged():
                claimed = _parts(machine.invoke(backward, [context, *upstream], site.span))
            if not all(at < len(claimed) and _agrees(site, claimed[at], slopes[at], size) for at in slopes):
                message = f"The backward of {function.kind.name} does not give the derivative of its forward."
                hint = (
                    "If that is meant, write it with detach: x + (f(x) - x).detach() passes straight through."
                )
                refusal = site.error(message, hint, "unsupported")
                # Nobody slips in the derivative of a step or of the identity: another gradient is meant.
                is_meant = all(not each.any() or np.array_equal(each, seeds[0]) for each in slopes.values())
                if is_meant or machine.applications is None:
                    raise refusal
    if is_swept and machine.applications is not None:
        nodes = {at: ids_of(cells) for at, cells in points.items()}
        machine.applications.append(
            Application(backward, context, nodes, list(map(ids_of, outputs)), site.span, refusal)
        )
    return result


def _nodes(arrays: Iterable[Cells]) -> list[int]:
    return [id_ for each in arrays for id_ in nodes_in(each).tolist()]


def _agrees(site: Site, claimed: Datum, slopes: Datum, size: float) -> bool:
    """PyTorch sums a gradient over the axes along which its argument was broadcast."""
    numbers = np.zeros(slopes.shape) if claimed is None else site.numbers(claimed)
    numbers = numbers.sum(tuple(range(numbers.ndim - slopes.ndim)))
    if numbers.ndim != slopes.ndim:
        return False
    numbers = numbers.sum(tuple(at for at, length in enumerate(slopes.shape) if length == 1), keepdims=True)
    return numbers.shape == slopes.shape and np.allclose(numbers / size, slopes / size, equal_nan=True)


FUNCTION = ClassObject("Function", members=dict[str, Datum](methods(apply=_apply)))

AUTOGRAD: dict[str, Datum] = {
    "torch.autograd.Function": FUNCTION,
    "torch.autograd.function.Function": FUNCTION,
    "torch.autograd.functional.jacobian": define("jacobian", "", _of_order(1)),
    "torch.autograd.functional.hessian": define("hessian", "", _of_order(2)),
}
"""By their whole paths."""

HOOKS = methods(
    register_hook=_register_hook, retain_grad=lambda site, x: site.machine.gradients.retain(site.tensor(x))
)
