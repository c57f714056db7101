"""Layers for sequences: the recurrent cells, their loops, and attention with several heads."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...runtime.data import ClassObject, Datum, Instance
from ..joining import chunk, concatenate, stack, unbind
from ..layers import barrier, causal_barrier, opened
from ..products import linear
from ..site import Site
from .layers import LINEAR, filled, within
from .module import module_class

Weights = Sequence[Datum]
"""weight_ih, weight_hh, bias_ih, bias_hh"""
Cell = Callable[[Site, Instance, Weights, Datum, list[Datum]], list[Datum]]
"""From an input and the state to the next state, whose first part is h."""

_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def _named(site: Site, name: str, value: Datum) -> Datum:
    site.machine.arithmetic.recorder.name(value, name)
    return value


def _sides(site: Site, weights: Weights, x: Datum, h: Datum) -> tuple[Datum, Datum]:
    return linear(site, x, weights[0], weights[2]), linear(site, h, weights[1], weights[3])


def _simple(site: Site, layer: Instance, weights: Weights, x: Datum, state: list[Datum]) -> list[Datum]:
    return [
        site.apply(layer.attributes["nonlinearity"], site.apply("add", *_sides(site, weights, x, state[0])))
    ]


def _gru(site: Site, layer: Instance, weights: Weights, x: Datum, state: list[Datum]) -> list[Datum]:
    new, old = (chunk(site, each, 3, -1) for each in _sides(site, weights, x, state[0]))
    reset = _named(site, "r", site.apply("sigmoid", site.apply("add", new[0], old[0])))
    update = _named(site, "z", site.apply("sigmoid", site.apply("add", new[1], old[1])))
    fresh = _named(site, "n", site.apply("tanh", site.apply("add", new[2], site.apply("mul", reset, old[2]))))
    return [site.apply("add", fresh, site.apply("mul", update, site.apply("sub", state[0], fresh)))]


def _lstm(site: Site, layer: Instance, weights: Weights, x: Datum, state: list[Datum]) -> list[Datum]:
    gates = chunk(site, _named(site, "gates", site.apply("add", *_sides(site, weights, x, state[0]))), 4, -1)
    i, f, g, o = (
        _named(site, name, site.apply("tanh" if name == "g" else "sigmoid", gate))
        for name, gate in zip("ifgo", gates, strict=True)
    )
    c = site.apply("add", site.apply("mul", f, state[1]), site.apply("mul", i, g))
    return [site.apply("mul", o, site.apply("tanh", c)), c]


def _draw(
    site: Site, layer: Instance, gates: int, inputs: int, hidden: int, bias: Datum, suffix: str = ""
) -> None:
    shapes = [(gates * hidden, inputs), (gates * hidden, hidden), *[(gates * hidden,)] * 2 * site.truth(bias)]
    for name, shape in zip(_NAMES, shapes, strict=False):
        layer.attributes[name + suffix] = within(site, 1 / math.sqrt(hidden or 1), *shape)


def _state(site: Site, given: Datum, parts: int, shape: Sequence[int]) -> list[Datum]:
    if given is None:
        return [site.make(np.zeros(site.shape([tuple(shape)]))) for _ in range(parts)]
    state = [given] if parts == 1 else site.listed(given)
    if [site.tensor(each).shape for each in state] != [tuple(shape)] * parts:
        raise site.error(
            f"The state must be {'a pair' if parts > 1 else 'an array'} of shape {tuple(shape)}.",
            code="shape",
        )
    return state


def _cell_class(name: str, step: Cell, gates: int) -> ClassObject:
    parts = 2 if step is _lstm else 1

    def start(
        site: Site,
        layer: Instance,
        input_size: Datum,
        hidden_size: Datum,
        bias: Datum = True,
        nonlinearity: Datum = "tanh",
    ) -> None:
        inputs, hidden = site.shape([input_size, hidden_size])
        _draw(site, layer, gates, inputs, hidden, bias)
        layer.attributes |= {
            "hidden_size": hidden,
            "nonlinearity": site.choice(nonlinearity, "nonlinearity", "tanh", "relu"),
        }

    def forward(site: Site, layer: Instance, x: Datum, hx: Datum = None) -> Datum:
        state = _state(site, hx, parts, [*site.tensor(x).shape[:-1], layer.attributes["hidden_size"]])
        state = step(site, layer, layer.values(*_NAMES), x, state)
        return tuple(state) if parts > 1 else state[0]

    return module_class(f"{name}Cell", __init__=start, forward=forward)


def _loop_class(name: str, step: Cell, gates: int) -> ClassObject:
    parts = 2 if step is _lstm else 1

    def start(
        site: Site,
        layer: Instance,
        input_size: Datum,
        hidden_size: Datum,
        num_layers: Datum = 1,
        *,
        nonlinearity: Datum = "tanh",
        bias: Datum = True,
        batch_first: Datum = False,
        dropout: Datum = 0,
        bidirectional: Datum = False,
    ) -> None:
        inputs, hidden, depth = site.shape([input_size, hidden_size, num_layers])
        if depth > 1 and site.number(dropout):
            raise site.lacks("Dropout between recurrent layers")
        ways = ["", "_reverse"][: 1 + site.truth(bidirectional)]
        for level in range(depth):
            for way in ways:
                width = hidden * len(ways) if level else inputs
                _draw(site, layer, gates, width, hidden, bias, f"_l{level}{way}")
        layer.attributes |= {
            "hidden_size": hidden,
            "num_layers": depth,
            "batch_first": site.truth(batch_first),
            "bidirectional": len(ways) > 1,
            "nonlinearity": site.choice(nonlinearity, "nonlinearity", "tanh", "relu"),
        }

    def forward(site: Site, layer: Instance, x: Datum, hx: Datum = None) -> Datum:
        hidden, depth, batch_first, both = layer.values(
            "hidden_size", "num_layers", "batch_first", "bidirectional"
        )
        time = int(batch_first and site.tensor(x).ndim > 2)
        steps, ways = list(unbind(site, x, time)), ["", "_reverse"][: 1 + both]
        first = _state(site, hx, parts, [depth * len(ways), *site.tensor(steps[0]).shape[:-1], hidden])
        last: list[list[Datum]] = []
        for level in range(depth):
            runs: list[list[Datum]] = []
            for way in ways:
                weights, turn = layer.values(*(f"{each}_l{level}{way}" for each in _NAMES)), -1 if way else 1
                states = _run(site, layer, step, weights, steps[::turn], [each[len(last)] for each in first])
                last.append(states[-1])
                runs.append([state[0] for state in states][::turn])
            steps = [concatenate(site, pair, -1) for pair in zip(*runs, strict=True)]
        final = [stack(site, each) for each in zip(*last, strict=True)]
        # PyTorch's memory has time first, and a dropout draws in that order.
        output = site.rearrange(stack(site, steps), lambda cells: np.moveaxis(cells, 0, time))
        return output, tuple(final) if parts > 1 else final[0]

    return module_class(name, __init__=start, forward=forward)


def _run(
    site: Site, layer: Instance, step: Cell, weights: Weights, inputs: list[Datum], state: list[Datum]
) -> list[list[Datum]]:
    """The state after each input, drawn as a loop."""
    recorder, states = site.machine.arithmetic.recorder, list[list[Datum]]()
    start = recorder.mark()
    for time, x in enumerate(inputs):
        mark = recorder.mark()
        state = [
            _named(site, *pair) for pair in zip("hc", step(site, layer, weights, x, state), strict=False)
        ]
        states.append(state)
        recorder.group(mark, "pass", f"t = {time}", site.span)
    recorder.group(start, "loop", "for t", site.span)
    return states


def _heads(
    site: Site,
    layer: Instance,
    embed_dim: Datum,
    num_heads: Datum,
    dropout: Datum = 0.0,
    bias: Datum = True,
    *,
    batch_first: Datum = False,
) -> None:
    width, heads = site.shape([embed_dim, num_heads])
    if not heads or width % heads:
        raise site.error(f"A width of {width} does not split into {heads} heads.", code="shape")
    output = site.machine.invoke(LINEAR, [width, width, bias], site.span)
    if site.truth(bias):
        output.attributes["bias"] = filled(site, 0.0, (width,))
    layer.attributes |= {
        "in_proj_weight": within(site, math.sqrt(6 / (4 * width)), 3 * width, width),
        "in_proj_bias": filled(site, 0.0, (3 * width,)) if site.truth(bias) else None,
        "out_proj": output,
        "num_heads": heads,
        "dropout": dropout,
        "batch_first": site.truth(batch_first),
    }


def _attend(
    site: Site,
    layer: Instance,
    query: Datum,
    key: Datum,
    value: Datum,
    key_padding_mask: Datum = None,
    need_weights: Datum = True,
    attn_mask: Datum = None,
    average_attn_weights: Datum = True,
    is_causal: Datum = False,
) -> Datum:
    if site.truth(is_causal) and attn_mask is None:
        hint = "Pass torch.ones(n, n).triu(1).bool() as the mask."
        raise site.raises(
            RuntimeError, "is_causal only says that the mask is causal, and there is none", hint
        )
    weight, bias, output, heads, batch_first = layer.values(
        "in_proj_weight", "in_proj_bias", "out_proj", "num_heads", "batch_first"
    )
    if layer.values("training")[0] and site.number(layer.attributes["dropout"]):
        raise site.lacks("Dropout within attention", "Set it to 0.")
    time = int(batch_first and site.tensor(query).ndim > 2)
    projections = zip(
        "QKV",
        (query, key, value),
        chunk(site, weight, 3),
        chunk(site, bias, 3) if bias else [None] * 3,
        strict=True,
    )
    q, k, v = (
        site.rearrange(
            _named(site, name, linear(site, *given)),
            lambda x: np.moveaxis(x.reshape(*x.shape[:-1], heads, -1), time, -2),
        )
        for name, *given in projections
    )
    scores = site.apply(
        "div", site.row("matmul", q, site.rearrange(k, lambda x: x.mT)), math.sqrt(q.shape[-1])
    )
    mask, is_fused = barrier(site, attn_mask, true_is_open=False), not site.truth(need_weights)
    if is_fused and site.truth(is_causal) and key_padding_mask is None:
        mask = causal_barrier(site, q, k)  # PyTorch takes the hint, and does not look at the mask.
    elif mask is not None and site.tensor(mask).ndim > 2:
        mask = site.reshape(mask, *scores.shape)
    if (padding := barrier(site, key_padding_mask, true_is_open=False)) is not None:
        padding = site.rearrange(padding, lambda x: x[..., None, None, :])
        mask = padding if mask is None else site.apply("add", mask, padding)
    mask, seeing = opened(site, mask) if is_fused else (mask, None)
    scores = _named(site, "scores", scores if mask is None else site.apply("add", scores, mask))
    weights = _named(site, "weights", site.row("softmax", scores, axis=-1))
    weights = weights if seeing is None else site.apply("mul", weights, seeing)
    mixed = site.rearrange(
        site.row("matmul", weights, v), lambda x: np.moveaxis(x, -2, time).reshape(site.tensor(query).shape)
    )
    shown = None
    if not is_fused:
        shown = site.reduce("mean", weights, -3) if site.truth(average_attn_weights) else weights
    return site.machine.invoke(output, [mixed], site.span), shown


_CELLS: dict[str, tuple[Cell, int]] = {"RNN": (_simple, 1), "GRU": (_gru, 3), "LSTM": (_lstm, 4)}

SEQUENCE_LAYERS = (
    *(make(name, *cell) for name, cell in _CELLS.items() for make in (_cell_class, _loop_class)),
    module_class("MultiheadAttention", __init__=_heads, forward=_attend),
)
