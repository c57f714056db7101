"""`copy.deepcopy`, with which a program makes a target network or keeps its best weights."""

from copy import deepcopy
from dataclasses import replace

from ..runtime.data import Datum, Instance, Method, RandomSource, is_number
from ..runtime.leaves import is_tracked
from ..runtime.tensor import Tensor
from .definition import define
from .site import Site


def _deep_copy(site: Site, x: Datum) -> Datum:
    copies: dict[int, Datum] = {}

    def copy(part: Datum) -> Datum:
        """What is held in two places is copied once, and a container may hold itself."""
        site.allocate_list(1)
        if id(part) in copies:
            return copies[id(part)]
        if type(part) is list:
            made = copies[id(part)] = []
            made += map(copy, part)
        elif type(part) is dict:
            made = copies[id(part)] = {}
            made |= {copy(key): copy(each) for key, each in part.items()}
        elif type(part) is Instance:
            # The copy of what has inputs has its own, under the name that it is given.
            is_declared = part.is_declared and not part.name
            made = copies[id(part)] = Instance(part.kind, {}, is_declared, buffers=dict(part.buffers))
            made.attributes = copy(part.attributes)
        elif type(part) is tuple:
            made = tuple(map(copy, part))
        elif type(part) is Method:
            made = replace(part, owner=copy(part.owner))
        elif type(part) is Tensor or is_number(part):
            made = copies[id(part)] = _numbers(site, part)
        else:
            made = copies[id(part)] = deepcopy(part) if type(part) is RandomSource else part
        return made

    return copy(x)


def _numbers(site: Site, x: Datum) -> Datum:
    tensor, inputs = site.tensor(x), site.machine.guards.inputs
    if tensor.is_leaf or tensor.is_parameter:
        inputs.has_hidden_uses |= bool(tensor.name)
        cells = site.cells(site.make(site.numbers(x)))
        return Tensor(cells, tensor.kind, tensor.library, None, tensor.is_leaf, tensor.is_parameter)
    if is_tracked(tensor, inputs):
        raise site.lacks("A deep copy of what was computed from a leaf", "Use .clone() or .detach().clone().")
    return site.rearrange(x, lambda cells: cells, copies=True) if tensor is x else x


DEEP_COPY = define("deepcopy", "", _deep_copy)
