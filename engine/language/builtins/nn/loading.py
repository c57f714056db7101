"""`torch.utils.data`, for examples that the text itself holds."""

from ...runtime.data import ClassObject, Datum, Instance, Native, is_number
from ...runtime.tensor import Tensor
from ..definition import methods
from ..python import length
from ..randomness import source_of
from ..site import Site
from ..torch_random import TorchGenerator


def _hold(site: Site, dataset: Instance, first: Datum, *more: Datum) -> None:
    if any(length(site, each) != length(site, first) for each in more):
        raise site.error("These tensors differ in their number of rows.", code="shape")
    dataset.attributes["tensors"], dataset.is_declared = (first, *more), True


def _example(site: Site, dataset: Instance, index: Datum) -> Datum:
    return tuple(
        site.machine.containers.get(each, index, site.span) for each in dataset.attributes["tensors"]
    )


def _start(
    site: Site,
    loader: Instance,
    dataset: Datum,
    batch_size: Datum = 1,
    shuffle: Datum = False,
    *,
    drop_last: Datum = False,
    num_workers: Datum = 0,
) -> None:
    if (size := site.integer(batch_size, 1)) < 1:
        raise site.error("A batch has at least one example.")
    loader.attributes |= {"dataset": dataset, "batch_size": size}
    loader.attributes |= {"shuffle": site.truth(shuffle), "drop_last": site.truth(drop_last)}


def _starts(site: Site, loader: Instance) -> range:
    dataset, size, drops = loader.values("dataset", "batch_size", "drop_last")
    size = site.integer(size)
    return range(0, length(site, dataset) - (size - 1 if drops else 0), size)


def _batches(site: Site, loader: Instance) -> list[Datum]:
    """PyTorch draws a seed for its workers, and then one for the order if it shuffles."""
    dataset, shuffles = loader.values("dataset", "shuffle")
    count, starts = length(site, dataset), _starts(site, loader)
    site.allocate_list(count)
    seeds = source_of(site).state.integers(2 if shuffles else 1, 0, 2**32)
    order = TorchGenerator(int(seeds[1])).permutation(count) if shuffles else range(count)
    get = site.machine.containers.get
    return [
        _collated(site, [get(dataset, at, site.span) for at in order[start : start + starts.step]])
        for start in starts
    ]


def _collated(site: Site, examples: list[Datum]) -> Datum:
    first, get = examples[0], site.machine.containers.get
    site.allocate_list(len(examples))
    if type(first) in (list, tuple):
        return [_collated(site, [get(each, at, site.span) for each in examples]) for at in range(len(first))]
    if type(first) is dict:
        return {key: _collated(site, [get(each, key, site.span) for each in examples]) for key in first}
    if type(first) is not Tensor and not is_number(first):
        raise site.lacks("A batch of anything but numbers and arrays")
    return site.machine.invoke(Native("stack", "torch"), [examples], site.span)


_DATASET = ClassObject("Dataset")

LOADING = (
    _DATASET,
    ClassObject(
        "TensorDataset",
        [_DATASET],
        dict[str, Datum](
            methods(
                __init__=_hold,
                __getitem__=_example,
                __len__=lambda site, dataset: length(site, dataset.attributes["tensors"][0]),
            )
        ),
    ),
    ClassObject(
        "DataLoader",
        members=dict[str, Datum](
            methods(__init__=_start, __iter__=_batches, __len__=lambda site, it: len(_starts(site, it)))
        ),
    ),
)
