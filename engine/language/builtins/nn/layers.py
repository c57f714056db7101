"""PyTorch's layers as classes. Those with weights draw them as PyTorch does, and in the same order."""

import math
from dataclasses import replace

import numpy as np

from ....arrays.cells import cells_of
from ....arrays.table.windows import each_axis
from ...runtime.data import ClassObject, Datum, Instance, Native, Opaque
from ...runtime.tensor import Kind, Library, Tensor
from .. import layers
from ..definition import Action
from ..losses import LOSS_CLASSES, OLD_REDUCTION
from ..products import linear
from ..randomness import normal, uniform
from ..site import Site
from .module import declare_late, module_class


def parameter(site: Site, made: Datum) -> Tensor:
    tensor = site.tensor(made)
    tensor.is_leaf = tensor.is_parameter = True
    return tensor


def within(site: Site, bound: float, *shape: int) -> Tensor:
    return parameter(site, uniform(site, -bound, bound, shape))


def filled(site: Site, number: float, shape: tuple[int, ...]) -> Tensor:
    return parameter(site, site.make(np.full(shape, number)))


def _weights(site: Site, shape: tuple[int, ...], bias: Datum, outputs: int) -> dict[str, Datum]:
    """Both are uniform within 1/√(inputs of one unit)."""
    bound = 1 / math.sqrt(math.prod(shape[1:]) or 1)
    weight = within(site, bound, *shape)
    return {"weight": weight, "bias": within(site, bound, outputs) if site.truth(bias) else None}


def _linear(site: Site, layer: Instance, in_features: Datum, out_features: Datum, bias: Datum = True) -> None:
    shape = site.shape([out_features, in_features])
    layer.attributes |= _weights(site, shape, bias, shape[0])
    layer.attributes |= {"in_features": shape[1], "out_features": shape[0]}


def _lazy_linear(site: Site, layer: Instance, out_features: Datum, bias: Datum = True) -> None:
    """Its parameters exist already, so that an optimizer can be given them."""
    why = Opaque("A lazy layer has no weights before its first call.", "Call the network first.", site.span)
    for name, is_wanted in {"weight": True, "bias": site.truth(bias)}.items():
        waiting = Tensor(cells_of([]), library=Library.TORCH, is_parameter=True, unknown=why)
        layer.attributes[name] = waiting if is_wanted else None
    layer.attributes["out_features"] = site.shape([out_features])[0]


def _first_call(site: Site, layer: Instance, x: Datum) -> Datum:
    """As in PyTorch, the layer turns into a `Linear`."""
    waiting = dict(zip(("weight", "bias"), layer.values("weight", "bias"), strict=True))
    width = (site.tensor(x).shape or (1,))[-1]
    _linear(site, layer, width, layer.attributes.get("out_features"), waiting["bias"] is not None)
    for name, each in waiting.items():
        if type(each) is Tensor:
            each.cells, each.is_leaf, each.unknown = layer.attributes[name].cells, True, None
            layer.attributes[name] = each
            declare_late(site, layer, name)
    layer.kind = LINEAR
    return linear(site, x, *layer.values("weight", "bias"))


def _prelu(site: Site, layer: Instance, num_parameters: Datum = 1, init: Datum = 0.25) -> None:
    layer.attributes["weight"] = filled(site, site.number(init), site.shape([num_parameters]))


def _leaked(site: Site, layer: Instance, x: Datum) -> Datum:
    slopes = layers.per_channel(site, layer.attributes.get("weight"), x)
    return site.apply("where", site.apply("gt", x, 0), x, site.apply("mul", slopes, x))


def _built_in(layer: Instance) -> str:
    """The name of PyTorch's class, which the program's own may derive from."""
    return layer.kind.lineage[-2:][0].name


def _kernel(site: Site, layer: Instance, sizes: list[Datum], bias: Datum, **options: Datum) -> None:
    """`sizes` are the channels in and out, the groups and the kernel."""
    name = _built_in(layer)
    inputs, outputs, parts = site.shape(sizes[:3])
    kernel = each_axis(site.integers(sizes[3:], 3), int(name[-2]), "kernel's size")
    if not parts or inputs % parts or outputs % parts:
        raise site.raises(ValueError, f"{inputs} and {outputs} channels do not split into {parts} groups")
    channels = (inputs, outputs // parts) if "Transpose" in name else (outputs, inputs // parts)
    layer.attributes |= _weights(site, site.shape([*channels, *kernel]), bias, outputs) | options
    layer.attributes |= {
        "in_channels": inputs,
        "out_channels": outputs,
        "kernel_size": kernel,
        "groups": parts,
    }


def _convolution(
    site: Site,
    layer: Instance,
    in_channels: Datum,
    out_channels: Datum,
    kernel_size: Datum,
    stride: Datum = 1,
    padding: Datum = 0,
    dilation: Datum = 1,
    groups: Datum = 1,
    bias: Datum = True,
) -> None:
    sizes = [in_channels, out_channels, groups, kernel_size]
    _kernel(site, layer, sizes, bias, stride=stride, padding=padding, dilation=dilation)


def _transposed(
    site: Site,
    layer: Instance,
    in_channels: Datum,
    out_channels: Datum,
    kernel_size: Datum,
    stride: Datum = 1,
    padding: Datum = 0,
    output_padding: Datum = 0,
    groups: Datum = 1,
    bias: Datum = True,
    dilation: Datum = 1,
) -> None:
    _convolution(site, layer, in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias)
    layer.attributes["output_padding"] = output_padding


def _embedding(
    site: Site, layer: Instance, num_embeddings: Datum, embedding_dim: Datum, padding_idx: Datum = None
) -> None:
    weight = parameter(site, normal(site, size=(num_embeddings, embedding_dim)))
    if padding_idx is not None:
        weight.cells[site.integer(padding_idx)] = 0.0
    layer.attributes |= {"weight": weight, "padding_idx": padding_idx, "embedding_dim": weight.shape[1]}


def _batch_norm(
    site: Site,
    layer: Instance,
    num_features: Datum,
    eps: Datum = 1e-5,
    momentum: Datum = 0.1,
    affine: Datum = True,
    track_running_stats: Datum = True,
) -> None:
    shape, tracks = site.shape([num_features]), site.truth(track_running_stats)
    starts = {"running_mean": np.zeros(shape), "running_var": np.ones(shape), "num_batches_tracked": 0}
    layer.attributes |= _gain(site, shape, affine) | {"eps": eps, "momentum": momentum}
    for name, start in starts.items():
        layer.attributes[name] = (
            site.make(start, Kind.FLOAT if np.ndim(start) else Kind.INT) if tracks else None
        )
        layer.buffers[name] = True


def _batch_normed(site: Site, layer: Instance, x: Datum) -> Datum:
    mean, variance, weight, bias = layer.values("running_mean", "running_var", "weight", "bias")
    name, shape = _built_in(layer), site.tensor(x).shape
    if len(shape) not in ((4,) if name == "BatchNorm2d" else (2, 3)):
        raise site.raises(ValueError, f"{name} does not take an input of shape {shape}")
    training, count, momentum, eps = layer.values("training", "num_batches_tracked", "momentum", "eps")
    if count is not None and site.truth(training):
        site.overwrite(count, site.numbers(count) + 1)
        momentum = 1 / site.number(count) if momentum is None else momentum
    return layers.batch_norm(site, x, mean, variance, weight, bias, training or count is None, momentum, eps)


def _gain(site: Site, shape: tuple[int, ...], affine: Datum, bias: Datum = True) -> dict[str, Datum]:
    learns = site.truth(affine)
    return {
        "weight": filled(site, 1.0, shape) if learns else None,
        "bias": filled(site, 0.0, shape) if learns and site.truth(bias) else None,
    }


def _group_norm(
    site: Site,
    layer: Instance,
    num_groups: Datum,
    num_channels: Datum,
    eps: Datum = 1e-5,
    affine: Datum = True,
) -> None:
    layer.attributes |= _gain(site, site.shape([num_channels]), affine) | {
        "num_groups": num_groups,
        "eps": eps,
    }


def _layer_norm(
    site: Site,
    layer: Instance,
    normalized_shape: Datum,
    eps: Datum = 1e-5,
    elementwise_affine: Datum = True,
    bias: Datum = True,
) -> None:
    shape = site.shape([normalized_shape])
    layer.attributes |= _gain(site, shape, elementwise_affine, bias) | {"normalized_shape": shape, "eps": eps}


def _dropout(site: Site, layer: Instance, p: Datum = 0.5, inplace: Datum = False) -> None:
    layer.attributes |= {"p": p, "inplace": inplace}


def _dropped(site: Site, layer: Instance, x: Datum) -> Datum:
    result = layers.dropout(site, x, *layer.values("p", "training"))
    return site.write(x, result) if site.truth(layer.attributes.get("inplace")) else result


def _layer(name: str, start: Action, function: Action, attributes: str) -> ClassObject:
    """Its forward pass hands the input, and then these attributes, to the function."""

    def forward(site: Site, layer: Instance, x: Datum) -> Datum:
        return function(replace(site, name=name.lower()), x, *layer.values(*attributes.split()))

    return module_class(name, __init__=start, forward=forward)


def _rms_norm(
    site: Site, layer: Instance, normalized_shape: Datum, eps: Datum = None, elementwise_affine: Datum = True
) -> None:
    _layer_norm(site, layer, normalized_shape, eps, elementwise_affine, bias=False)


LINEAR = _layer("Linear", _linear, linear, "weight bias")

WITH_WEIGHTS = (
    LINEAR,
    module_class("LazyLinear", LINEAR, __init__=_lazy_linear, forward=_first_call),
    module_class("PReLU", __init__=_prelu, forward=_leaked),
    *(_layer(f"Conv{axes}d", _convolution, layers.convolution,
             "weight bias stride padding dilation groups") for axes in (1, 2)),
    *(_layer(f"ConvTranspose{axes}d", _transposed, layers.transposed_convolution,
             "weight bias stride padding output_padding groups dilation") for axes in (1, 2)),
    _layer("Embedding", _embedding, layers.embedding, "weight padding_idx"),
    *(module_class(f"BatchNorm{axes}d", __init__=_batch_norm, forward=_batch_normed) for axes in (1, 2)),
    _layer("GroupNorm", _group_norm, layers.group_norm, "num_groups weight bias eps"),
    _layer("LayerNorm", _layer_norm, layers.layer_norm, "normalized_shape weight bias eps"),
    _layer("RMSNorm", _rms_norm, layers.rms_norm, "normalized_shape weight eps"),
    module_class("Dropout", __init__=_dropout, forward=_dropped),
)  # fmt: skip


def _functional(name: str, function: str, order: str, defaults: dict[str, Datum]) -> ClassObject:
    """A layer without weights keeps its arguments, and hands them to the function."""

    def start(site: Site, layer: Instance, *given: Datum, **named: Datum) -> None:
        if len(given) > len(order.split()):
            raise site.error(f"{name} takes ({', '.join(order.split())}), and its input in a second call.")
        layer.attributes |= defaults | dict(zip(order.split(), given, strict=False)) | named

    def forward(site: Site, layer: Instance, *inputs: Datum) -> Datum:
        options = {key: each for key, each in layer.attributes.items() if key != "training"}
        return site.machine.invoke(Native(function, "torch"), inputs, site.span, **options)

    return module_class(name, __init__=start, forward=forward)


_FUNCTIONS = {
    **{name: (name.lower(), "") for name in ("Tanh", "Sigmoid", "LogSigmoid", "Softsign")},
    **{name: (name.lower(), "inplace") for name in ("ReLU", "ReLU6", "SiLU", "SELU", "Mish")},
    **{f"MaxPool{axes}d": (f"max_pool{axes}d", "kernel_size stride padding dilation") for axes in (1, 2)},
    **{f"AvgPool{axes}d": (f"avg_pool{axes}d",
                           "kernel_size stride padding ceil_mode count_include_pad") for axes in (1, 2)},
    **{f"Adaptive{kind}Pool{axes}d": (f"adaptive_{kind.lower()}_pool{axes}d", "output_size")
       for kind in ("Max", "Avg") for axes in (1, 2)},
    "LeakyReLU": ("leaky_relu", "negative_slope inplace"),
    "ELU": ("elu", "alpha inplace"),
    "GELU": ("gelu", "approximate"),
    "Softplus": ("softplus", "beta threshold"),
    "Hardtanh": ("hardtanh", "min_val max_val inplace"),
    "Softmax": ("softmax", "dim"),
    "LogSoftmax": ("log_softmax", "dim"),
    "Flatten": ("flatten", "start_dim end_dim"),
    "Unflatten": ("unflatten", "dim sizes"),
    "CosineSimilarity": ("cosine_similarity", "dim eps"),
    **LOSS_CLASSES,
    **{name: (f"torch.nn.functional.{function}", order) for name, function, order in (
        ("PairwiseDistance", "pairwise_distance", "p eps keepdim"),
        ("MarginRankingLoss", "margin_ranking_loss", f"margin {OLD_REDUCTION}"),
        ("HingeEmbeddingLoss", "hinge_embedding_loss", f"margin {OLD_REDUCTION}"),
        ("CosineEmbeddingLoss", "cosine_embedding_loss", f"margin {OLD_REDUCTION}"),
        ("TripletMarginLoss", "triplet_margin_loss", f"margin p eps swap {OLD_REDUCTION}"),
        ("SoftMarginLoss", "soft_margin_loss", OLD_REDUCTION),
        ("MultiMarginLoss", "multi_margin_loss", f"p margin weight {OLD_REDUCTION}"),
    )},
}  # fmt: skip
"""Each class's function, and its positional arguments."""

WITHOUT_WEIGHTS = tuple(
    _functional(name, function, order, {"start_dim": 1} if name == "Flatten" else {})
    for name, (function, order) in _FUNCTIONS.items()
)
