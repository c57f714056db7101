"""A transformer's encoder layer, from the layers that it has in PyTorch and under their names."""

from ...runtime.data import Datum, Instance, Native
from ..definition import constructor
from ..site import Site
from .layers import WITH_WEIGHTS
from .module import module_class
from .sequences import SEQUENCE_LAYERS

_PARTS = {each.name: each for each in (*WITH_WEIGHTS, *SEQUENCE_LAYERS)}


def _prepare(site: Site, layer: Instance) -> None:
    given = layer.attributes
    width, inner, bias = given["d_model"], given["dim_feedforward"], given.pop("bias")

    def part(name: str, *arguments: Datum, **keywords: Datum) -> Datum:
        return site.machine.invoke(_PARTS[name], arguments, site.span, bias=bias, **keywords)

    if isinstance(activation := given.pop("activation"), str):
        activation = Native(site.choice(activation, "activation", "relu", "gelu"), "functional")
    layer.attributes |= {
        "self_attn": part("MultiheadAttention", width, given["nhead"], batch_first=given["batch_first"]),
        "linear1": part("Linear", width, inner),
        "linear2": part("Linear", inner, width),
        "norm1": part("LayerNorm", width, given["layer_norm_eps"]),
        "norm2": part("LayerNorm", width, given["layer_norm_eps"]),
        "activation": activation,
    }


def _encode(
    site: Site,
    layer: Instance,
    src: Datum,
    src_mask: Datum = None,
    src_key_padding_mask: Datum = None,
    is_causal: Datum = False,
) -> Datum:
    if layer.values("training")[0] and site.number(layer.attributes.get("dropout")):
        hint = "Make the layer with dropout=0 and a small dim_feedforward, such as 8."
        raise site.lacks("Dropout within a transformer's layer", hint)

    def call(name: str, *arguments: Datum) -> Datum:
        return site.machine.invoke(layer.attributes.get(name), arguments, site.span)

    def attend(x: Datum) -> Datum:
        return call("self_attn", x, x, x, src_key_padding_mask, False, src_mask, True, is_causal)[0]

    def feed_forward(x: Datum) -> Datum:
        return call("linear2", call("activation", call("linear1", x)))

    x = src
    for norm, block in (("norm1", attend), ("norm2", feed_forward)):
        if site.truth(layer.attributes.get("norm_first")):
            x = site.apply("add", x, block(call(norm, x)))
        else:
            x = call(norm, site.apply("add", x, block(x)))
    return x


_START = constructor(_prepare, "d_model nhead", dim_feedforward=2048, dropout=0.1, activation="relu",
                     layer_norm_eps=1e-5, batch_first=False, norm_first=False, bias=True)  # fmt: skip
ENCODER_LAYER = module_class("TransformerEncoderLayer", __init__=_START, forward=_encode)
