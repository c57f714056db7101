"""PyTorch's calls that do a whole layer at once, in the steps that a student would write.

Each has the signature of the call that it stands for. Its variables name the boxes.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F  # noqa: N812

from ..captured import CaptureError

State = tuple[Tensor, ...]
Cell = Callable[..., State]


def _dropout(
    real: Callable[..., Tensor], x: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """The mask becomes an input."""
    if not (training and p):
        return x
    with torch._C.DisableTorchFunction():  # pyright: ignore
        mask = (real(torch.ones_like(x), p) != 0).to(x.dtype)
    return x * mask / (1 - p) if p < 1 else x * mask


def _broadcast(*tensors: Tensor) -> State:
    """The distributions start with this."""
    shape = torch.broadcast_shapes(*(each.shape for each in tensors))
    return tuple(each if each.shape == shape else each.expand(shape) for each in tensors)


def _prelu(input: Tensor, weight: Tensor) -> Tensor:
    """The slopes run along the second axis."""
    shape = (weight.numel(), *[1] * (input.ndim - 2)) if input.ndim else ()
    slopes = weight if weight.shape == shape else weight.reshape(shape)
    return torch.where(input > 0, input, slopes * input)


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> State:
    if enable_gqa:  # Several heads of queries share each head of keys and values.
        key, value = (each.repeat_interleave(query.shape[-3] // each.shape[-3], -3) for each in (key, value))
    scores = query @ key.transpose(-2, -1) * (1 / math.sqrt(query.shape[-1]) if scale is None else scale)
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is not None:
        is_truths = attn_mask.dtype == torch.bool
        scores = scores.masked_fill(~attn_mask, -math.inf) if is_truths else scores + attn_mask
    with torch._C.DisableTorchFunction():  # pyright: ignore
        is_blind = (scores == -math.inf).all(-1, keepdim=True)
    # A query that may look at no key gets zeros, where a plain softmax would give NaN.
    weights = (
        F.softmax(scores.masked_fill(is_blind, 0), -1) * ~is_blind
        if is_blind.any()
        else F.softmax(scores, -1)
    )
    weights = _dropout(F.dropout, weights, dropout_p)
    return weights @ value, weights


def _multi_head(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_weight: Tensor,
    out_bias: Tensor | None,
    **options: Any,
) -> State:
    if bias_k is not None or add_zero_attn:
        raise CaptureError("MultiheadAttention cannot be captured with add_bias_kv or add_zero_attn.")
    length, batch = len(query), query.shape[1] if query.ndim == 3 else 1

    def projected(x: Tensor, at: int) -> Tensor:
        rows, own = slice(at * width, (at + 1) * width), options.get(f"{'qkv'[at]}_proj_weight")
        x = F.linear(x, in_weight[rows] if own is None else own, None if in_bias is None else in_bias[rows])
        return x.reshape(len(x), batch, heads, -1).permute(1, 2, 0, 3)

    def barrier(mask: Tensor, *shape: int) -> Tensor:
        mask = torch.zeros(mask.shape).masked_fill(mask, -math.inf) if mask.dtype == torch.bool else mask
        return mask.reshape(shape) if shape else mask

    q, k, v = (projected(x, at) for at, x in enumerate((query, key, value)))
    mask, padding = options.get("attn_mask"), options.get("key_padding_mask")
    if mask is not None:
        mask = barrier(mask, batch, heads, length, -1) if mask.ndim == 3 else barrier(mask)
    if padding is not None:
        mask = barrier(padding, batch, 1, 1, -1) if mask is None else mask + barrier(padding, batch, 1, 1, -1)
    mixed, weights = _attention(q, k, v, mask, dropout_p * options.get("training", True))
    result = F.linear(mixed.permute(2, 0, 1, 3).reshape(*query.shape[:-1], width), out_weight, out_bias)
    averaged = weights.mean(1) if options.get("average_attn_weights", True) else weights
    return result, averaged if query.ndim == 3 else averaged[0]


def _plain_cell(activation: Callable[[Tensor], Tensor], from_x: Tensor, from_h: Tensor, _: State) -> State:
    h = activation(from_x + from_h)
    return (h,)


def _gru_cell(from_x: Tensor, from_h: Tensor, state: State) -> State:
    (x_r, x_z, x_n), (h_r, h_z, h_n) = from_x.chunk(3, -1), from_h.chunk(3, -1)
    r, z = torch.sigmoid(x_r + h_r), torch.sigmoid(x_z + h_z)
    n = torch.tanh(x_n + r * h_n)
    h = (1 - z) * n + z * state[0]
    return (h,)


def _lstm_cell(from_x: Tensor, from_h: Tensor, state: State) -> State:
    gates = from_x + from_h
    z_i, z_f, z_g, z_o = gates.chunk(4, -1)
    i, f, g, o = torch.sigmoid(z_i), torch.sigmoid(z_f), torch.tanh(z_g), torch.sigmoid(z_o)
    c = f * state[1] + i * g
    h = o * torch.tanh(c)
    return h, c


def _step(
    cell: Cell, x: Tensor, given: Any, w_x: Tensor, w_h: Tensor, b_x: Any = None, b_h: Any = None
) -> State:
    state = (given,) if isinstance(given, Tensor) else tuple(given)
    return cell(F.linear(x, w_x, b_x), F.linear(state[0], w_h, b_h), state)


def _recurrent(cell: Cell, x: Tensor, given: Any, weights: Sequence[Tensor], *options: Any) -> State:
    if isinstance(given, Tensor) and not given.is_floating_point():  # These are the sizes of its batches.
        raise CaptureError("A recurrent layer cannot be captured with a packed sequence.")
    has_bias, layers, dropout, training, both_ways, batch_first = options
    count, ways = 2 + 2 * has_bias, 1 + both_ways
    if len(weights) != count * ways * layers:
        raise CaptureError("A recurrent layer cannot be captured with proj_size.")
    start, ends = (given,) if isinstance(given, Tensor) else tuple(given), list[State]()
    steps = [x[:, t] if batch_first else x[t] for t in range(x.shape[batch_first])]
    for layer in range(layers):
        if layer and dropout and training:
            steps = list(_dropout(F.dropout, torch.stack(steps), dropout))
        outputs: list[list[Tensor]] = [[] for _ in steps]
        for at in range(layer * ways, (layer + 1) * ways):
            state = tuple(each[at] for each in start)
            for t in range(len(steps))[:: -1 if at % ways else 1]:
                state = _step(cell, steps[t], state, *weights[at * count : (at + 1) * count])
                outputs[t].append(state[0])
            ends.append(state)
        steps = [torch.cat(each, -1) if both_ways else each[0] for each in outputs]
    return torch.stack(steps, int(batch_first)), *(torch.stack(each) for each in zip(*ends, strict=True))


_CELLS: dict[str, Cell] = {
    "rnn_tanh": partial(_plain_cell, torch.tanh),
    "rnn_relu": partial(_plain_cell, torch.relu),
    "gru": _gru_cell,
    "lstm": _lstm_cell,
}

FUSED: dict[str, Callable[..., Any]] = {
    **{name: partial(_dropout, getattr(F, name)) for name in ("dropout", "dropout1d", "dropout2d")},
    **{name: partial(_recurrent, cell) for name, cell in _CELLS.items()},
    **{f"{name}_cell": partial(_step, cell) for name, cell in _CELLS.items()},
    "broadcast_tensors": _broadcast,
    "prelu": _prelu,
    "scaled_dot_product_attention": _attention,
    "multi_head_attention_forward": _multi_head,
}
