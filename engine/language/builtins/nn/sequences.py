"""Layers for sequences: the recurrent cells, their loops, and attention with several heads."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...runtime.data import ClassObject, Datum, Instance
from ..definition import constructor
from ..joining import chunk, concatenate, stack, unbind
from ..layers import barrier, causal_barrier, opened
from ..products import linear
from ..site import Site
from .layers import LINEAR, filled, sizes, within
from .module import module_class

Weights = Sequence[Datum]
"""weight_ih, weight_hh, bias_ih, bias_hh"""
Cell = Callable[[Site, Instance, Weights, Datum, list[Datum]], list[Datum]]
"""From an input and the state to the next state, whose first part is h."""

_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_OF_A_LOOP = dict[str, Datum](
    num_layers=1, nonlinearity="tanh", bias=True, batch_first=False, dropout=0, bidirectional=False
)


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


def _draw(site: Site, layer: Instance, gates: int, inputs: int, suffix: str = "") -> None:
    hidden, has_bias = layer.attributes["hidden_size"], site.truth(layer.attributes["bias"])
    site.choice(layer.attributes["nonlinearity"], "nonlinearity", "tanh", "relu")
    shapes = [(gates * hidden, inputs), (gates * hidden, hidden), *[(gates * hidden,)] * 2 * has_bias]
    for name, shape in zip(_NAMES, shapes, strict=False):
        layer.attributes[name + suffix] = within(site, 1 / math.sqrt(hidden or 1), *shape)


def _ways(site: Site, layer: Instance) -> list[str]:
    return ["", "_reverse"][: 1 + site.truth(layer.attributes.get("bidirectional"))]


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

    def prepare(site: Site, layer: Instance) -> None:
        _draw(site, layer, gates, sizes(site, layer, "input_size hidden_size")[0])

    def forward(site: Site, layer: Instance, x: Datum, hx: Datum = None) -> Datum:
        state = _state(site, hx, parts, [*site.tensor(x).shape[:-1], layer.attributes["hidden_size"]])
        state = step(site, layer, layer.values(*_NAMES), x, state)
        return tuple(state) if parts > 1 else state[0]

    start = constructor(prepare, "input_size hidden_size", bias=True, nonlinearity="tanh")
    return module_class(f"{name}Cell", __init__=start, forward=forward)


def _loop_class(name: str, step: Cell, gates: int) -> ClassObject:
    parts = 2 if step is _lstm else 1

    def prepare(site: Site, layer: Instance) -> None:
        (inputs, hidden, depth), ways = (
            sizes(site, layer, "input_size hidden_size num_layers"),
            _ways(site, layer),
        )
        if depth > 1 and site.number(layer.attributes["dropout"]):
            raise site.lacks("Dropout between recurrent layers")
        for level in range(depth):
            for way in ways:
                _draw(site, layer, gates, hidden * len(ways) if level else inputs, f"_l{level}{way}")

    def forward(site: Site, layer: Instance, x: Datum, hx: Datum = None) -> Datum:
        hidden, depth, batch_first = layer.values("hidden_size", "num_layers", "batch_first")
        time = int(site.truth(batch_first) and site.tensor(x).ndim > 2)
        steps, ways = list(unbind(site, x, time)), _ways(site, layer)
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

    start = constructor(prepare, "input_size hidden_size", "nonlinearity", **_OF_A_LOOP)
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


def _heads(site: Site, layer: Instance) -> None:
    (width, heads), bias = sizes(site, layer, "embed_dim num_heads"), layer.attributes.pop("bias")
    if not heads or width % heads:
        raise site.error(f"A width of {width} does not split into {heads} heads.", code="shape")
    output = site.machine.invoke(LINEAR, [width, width, bias], site.span)
    if site.truth(bias):
        output.attributes["bias"] = filled(site, 0.0, (width,))
    layer.attributes |= {
        "in_proj_weight": within(site, math.sqrt(6 / (4 * width)), 3 * width, width),
        "in_proj_bias": filled(site, 0.0, (3 * width,)) if site.truth(bias) else None,
        "out_proj": output,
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
    time = int(site.truth(batch_first) and site.tensor(query).ndim > 2)
    biases = chunk(site, bias, 3) if bias else [None] * 3
    projections = zip("QKV", (query, key, value), chunk(site, weight, 3), biases, strict=True)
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
_HEADS = constructor(_heads, "embed_dim num_heads", "batch_first", dropout=0.0, bias=True, batch_first=False)

SEQUENCE_LAYERS = (
    *(make(name, *cell) for name, cell in _CELLS.items() for make in (_cell_class, _loop_class)),
    module_class("MultiheadAttention", __init__=_HEADS, forward=_attend),
)
