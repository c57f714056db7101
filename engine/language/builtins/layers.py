"""A network's layers as functions, with PyTorch's arguments. Each is a row of the array table."""

import math
from typing import Any

import numpy as np

from ...arrays import ShapeError
from ...arrays.cells import holds_nodes, ids_of
from ...arrays.shapes import broadcast_shape
from ...arrays.table import ARRAY_OPERATIONS
from ..runtime.data import Datum, Opaque, is_number
from ..runtime.tensor import Kind, Tensor
from ..runtime.writing import forget
from .definition import Action, Definition, define
from .randomness import keeping
from .reducing import vector_norm
from .site import Site


def _sizes(site: Site, given: Datum) -> Any:
    if isinstance(given, str):
        return given
    return site.integer(given, 1) if is_number(given) else site.integers([given], 1)


def convolution(
    site: Site,
    x: Datum,
    weight: Datum,
    bias: Datum = None,
    stride: Datum = 1,
    padding: Datum = 0,
    dilation: Datum = 1,
    groups: Datum = 1,
) -> Datum:
    sizes = {"stride": stride, "padding": padding, "dilation": dilation}
    options = {key: _sizes(site, each) for key, each in sizes.items()} | {"groups": site.integer(groups, 1)}
    name = "conv1d" if site.name.lower() == "conv1d" else "conv2d"
    if site.is_torch or not site.tensor(x).ndim == site.tensor(weight).ndim == int(name[4]):
        return site.row(name, x, weight, bias, **options)
    # On a blackboard an image and a kernel have no channels.
    x, weight = (
        site.rearrange(x, lambda cells: cells[None]),
        site.rearrange(weight, lambda cells: cells[None, None]),
    )
    bias = bias if bias is None else site.rearrange(bias, np.ravel)
    recorder = site.machine.arithmetic.recorder
    result = site.row(name, x, weight, bias, **options)
    if holds_nodes(result.cells):
        recorder.groups[-1].cells = ids_of(result.cells[0])
    recorder.passes_name(result, plane := result[0])
    return plane


def _pooled(
    site: Site, x: Datum, kernel_size: Datum, stride: Datum, padding: Datum, ceil_mode: Datum
) -> Datum:
    if site.truth(ceil_mode):
        raise site.lacks("ceil_mode", "Pad the input instead.")
    options = {"kernel_size": kernel_size or 0, "stride": stride, "padding": padding}
    return site.row(
        site.name, x, **{key: _sizes(site, each) for key, each in options.items() if each is not None}
    )


def _max_pool(
    site: Site,
    x: Datum,
    kernel_size: Datum,
    stride: Datum = None,
    padding: Datum = 0,
    dilation: Datum = 1,
    ceil_mode: Datum = False,
) -> Datum:
    if set(site.integers([dilation], 1)) != {1}:
        raise site.lacks("Pooling with a dilation")
    return _pooled(site, x, kernel_size, stride, padding, ceil_mode)


def _avg_pool(
    site: Site,
    x: Datum,
    kernel_size: Datum,
    stride: Datum = None,
    padding: Datum = 0,
    ceil_mode: Datum = False,
    count_include_pad: Datum = True,
) -> Datum:
    if not site.truth(count_include_pad) and any(site.integers([padding])):
        raise site.lacks("An average that leaves out the padding")
    return _pooled(site, x, kernel_size, stride, padding, ceil_mode)


def _adaptive(site: Site, x: Datum, output_size: Datum) -> Datum:
    name, axes = site.name.removeprefix("adaptive_"), int(site.name[-2])
    image, wanted = site.tensor(x).shape[-axes:], np.broadcast_to(site.shape([output_size]), axes).tolist()
    if any(size < 1 or length % size for length, size in zip(image, wanted, strict=True)):
        raise site.lacks(f"Pooling shape {image} to {tuple(wanted)}, which does not divide it,")
    return site.row(
        name, x, kernel_size=tuple(length // size for length, size in zip(image, wanted, strict=True))
    )


def batch_norm(
    site: Site,
    x: Datum,
    running_mean: Datum,
    running_var: Datum,
    weight: Datum = None,
    bias: Datum = None,
    training: Datum = False,
    momentum: Datum = 0.1,
    eps: Datum = 1e-5,
) -> Datum:
    if site.truth(training):
        why = Opaque(
            "The running statistics that batch norm gathers are not kept.",
            "Stay in training mode.",
            site.span,
        )
        for each in (running_mean, running_var):
            if type(each) is Tensor:
                forget(each, why)
        return site.row("batch_norm", x, weight, bias, eps=site.number(eps))
    spread = (-1, *[1] * (site.tensor(x).ndim - 2))
    mean, variance = (
        site.rearrange(each, lambda cells: cells.reshape(spread)) for each in (running_mean, running_var)
    )
    y = site.apply("div", site.apply("sub", x, mean), site.apply("sqrt", site.apply("add", variance, eps)))
    for name, each in (("mul", weight), ("add", bias)):
        y = (
            y
            if each is None
            else site.apply(name, y, site.rearrange(each, lambda cells: cells.reshape(spread)))
        )
    return y


def _axes(site: Site, x: Datum, normalized_shape: Datum) -> int:
    shape, last = site.tensor(x).shape, site.shape([normalized_shape])
    if shape[len(shape) - len(last) :] != last:
        raise ShapeError(f"An array of shape {shape} does not end in the normalized shape {last}.")
    return len(last)


def layer_norm(
    site: Site, x: Datum, normalized_shape: Datum, weight: Datum = None, bias: Datum = None, eps: Datum = 1e-5
) -> Datum:
    return site.row(
        "layer_norm", x, weight, bias, axes=_axes(site, x, normalized_shape), eps=site.number(eps)
    )


def rms_norm(site: Site, x: Datum, normalized_shape: Datum, weight: Datum = None, eps: Datum = None) -> Datum:
    least = 2.0**-52 if site.machine.doubles_by_default else 2.0**-23
    return site.row(
        "rms_norm",
        x,
        weight,
        axes=_axes(site, x, normalized_shape),
        eps=least if eps is None else site.number(eps),
    )


def embedding(site: Site, x: Datum, weight: Datum, padding_idx: Datum = None) -> Datum:
    if padding_idx is not None:  # That row is read, but learns nothing.
        table = site.rearrange(weight, np.copy)
        table.cells[site.integer(padding_idx)] = site.cells(
            site.apply("detach", table[site.integer(padding_idx)])
        )
        weight = table
    return site.row("embedding", weight, indices=site.indices(x))


def dropout(site: Site, x: Datum, p: Datum = 0.5, training: Datum = True) -> Datum:
    chance, tensor = site.number(p), site.tensor(x)
    if not site.truth(training) or not chance:
        return x
    if site.is_torch and not tensor.is_in_order:
        site.warn("random", "PyTorch draws this mask in the order of its memory, so it may drop other cells.")
    mask = site.tensor(
        keeping(site, tensor.shape, 1 - chance) if chance != 1 else site.make(np.zeros(tensor.shape))
    )
    if holds_nodes(tensor.cells) and tensor.ndim:
        recorder = site.machine.arithmetic.recorder
        mask.cells = recorder.nodes(mask.cells, site.span)
        recorder.groups[-1].name = "mask"
    return site.row("dropout", x, mask, p=chance)


def barrier(site: Site, mask: Datum, *, true_is_open: bool) -> Datum:
    """What is added to the scores: −∞ where a token may not look."""
    if mask is None or site.tensor(mask).kind is not Kind.BOOL:
        return mask
    return site.make(np.where(site.mask(mask) == true_is_open, 0.0, -math.inf))


def attention(
    site: Site,
    query: Datum,
    key: Datum,
    value: Datum,
    attn_mask: Datum = None,
    dropout_p: Datum = 0.0,
    is_causal: Datum = False,
    *,
    scale: Datum = None,
) -> Datum:
    if site.number(dropout_p):
        raise site.lacks(
            "Dropout within attention", "Set it to 0, or write out softmax(Q @ K.mT / sqrt(d)) @ V."
        )
    mask, factor = barrier(site, attn_mask, true_is_open=True), None if scale is None else site.number(scale)
    return site.row("attention", query, key, value, mask, is_causal=site.truth(is_causal), scale=factor)


def _normalize(site: Site, x: Datum, p: Datum = 2, axis: Datum = 1, eps: Datum = 1e-12) -> Datum:
    return site.apply("div", x, site.apply("clamp", vector_norm(site, x, p, axis, True), eps, math.inf))


def _cosine_similarity(site: Site, x1: Datum, x2: Datum, axis: Datum = 1, eps: Datum = 1e-8) -> Datum:
    shape = broadcast_shape(site.tensor(x1).shape, site.tensor(x2).shape)
    spread = (site.rearrange(each, lambda cells: np.broadcast_to(cells, shape)) for each in (x1, x2))
    return site.reduce(
        "sum", site.apply("mul", *(_normalize(site, each, 2, axis, eps) for each in spread)), axis
    )


def _layer(name: str, action: Action, **variants: Action) -> Definition:
    row = ARRAY_OPERATIONS[name]
    return define(name, row.summary, action, " ".join(row.aliases), **variants)


LAYERS = (
    *(_layer(f"conv{axes}d", convolution) for axes in (1, 2)),
    *(_layer(f"max_pool{axes}d", _max_pool) for axes in (1, 2)),
    *(_layer(f"avg_pool{axes}d", _avg_pool) for axes in (1, 2)),
    *(define(f"adaptive_{kind}_pool{axes}d", "Pooling to a given size",
             _adaptive) for kind in ("max", "avg") for axes in (1, 2)),
    _layer("batch_norm", lambda site, x, weight=None, bias=None, eps=1e-5:
           batch_norm(site, x, None, None, weight, bias, True, eps=eps), torch=batch_norm),
    _layer("layer_norm", lambda site, x, weight=None, bias=None, eps=1e-5:
           layer_norm(site, x, site.tensor(x).shape[-1:], weight, bias, eps), torch=layer_norm),
    _layer("rms_norm", lambda site, x, weight=None, eps=None:
           rms_norm(site, x, site.tensor(x).shape[-1:], weight, eps), torch=rms_norm),
    _layer("embedding", lambda site, weight, indices: embedding(site, indices, weight), torch=embedding),
    _layer("dropout", dropout),
    _layer("attention", attention),
    define("normalize", "Scaled to length 1 along an axis", _normalize),
    define("cosine_similarity", "The cosine of the angle between vectors", _cosine_similarity),
)  # fmt: skip
