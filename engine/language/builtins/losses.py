"""The losses, with PyTorch's weights and options. Without any, each is one row of the array table."""

import math

import numpy as np

from ...arrays.cells import cells_of
from ...arrays.shapes import broadcast_shape
from ...arrays.table import ARRAY_OPERATIONS
from ...arrays.table.classes import one_hot
from ..runtime.data import SCALARS, Datum, misuse
from ..runtime.tensor import Kind, bare
from .definition import Action, Definition, define
from .site import Site

_IGNORED = -100
"""PyTorch's `ignore_index`, unless it is told another."""
_LEAST_VARIANCE = float(np.float32(1e-12))


def _how(site: Site, reduction: Datum) -> str:
    if not isinstance(reduction, str) or reduction not in ("mean", "sum", "none"):
        raise site.error('reduction is "mean", "sum" or "none".')
    return reduction


def reduced(site: Site, losses: Datum, reduction: Datum) -> Datum:
    how = _how(site, reduction)
    return losses if how == "none" or not site.tensor(losses).ndim else site.reduce(how, losses)


def _compared(site: Site, name: str, operands: list[Datum], reduction: Datum, weight: Datum = None) -> Datum:
    first, second = (site.tensor(each).shape for each in operands[:2])
    if first and second and broadcast_shape(first, second) not in (first, second):
        message = f"Shapes {first} and {second} differ, so every prediction meets every target. Reshape one."
        site.warn("broadcast", message)
    if weight is None:
        return site.row(name, *operands, reduction=_how(site, reduction))
    return reduced(site, site.apply("mul", site.row(name, *operands, reduction="none"), weight), reduction)


def _paired(name: str) -> Action:
    return lambda site, prediction, target, reduction="mean": _compared(
        site, name, [prediction, target], reduction
    )


def _huber(
    site: Site, prediction: Datum, target: Datum, delta: Datum = 1.0, reduction: Datum = "mean"
) -> Datum:
    return _compared(site, "huber", [prediction, target, delta], reduction)


def _smooth_l1(
    site: Site, prediction: Datum, target: Datum, reduction: Datum = "mean", beta: Datum = 1.0
) -> Datum:
    if bare(beta) == 0:
        return _compared(site, "l1_loss", [prediction, target], reduction)
    return site.apply("div", _huber(site, prediction, target, beta, reduction), beta)


def _bce(
    site: Site, prediction: Datum, target: Datum, reduction: Datum = "mean", *, weight: Datum = None
) -> Datum:
    if site.is_torch:
        _require_one_shape(site, prediction, target)
        p, t = site.numbers(prediction), site.numbers(target)
        site.machine.guards.inputs.has_hidden_uses = True  # These numbers decide which graph is made.
        if ((p < 0) | (p > 1) | (t < 0) | (t > 1)).any():
            hint = "For scores that no sigmoid has squashed, use binary_cross_entropy_with_logits."
            raise site.raises(RuntimeError, "predictions and targets must lie between 0 and 1", hint)
        if (p * (1 - p) < _LEAST_VARIANCE).any():
            losses = _floored_bce(site, prediction, target)
            return reduced(site, losses if weight is None else site.apply("mul", losses, weight), reduction)
    return _compared(site, "bce", [prediction, target], reduction, weight)


def _floored_bce(site: Site, prediction: Datum, target: Datum) -> Datum:
    """PyTorch stops the logarithms at −100, and apart from that it bounds the slope (p − t) / p(1 − p)."""
    p = site.apply("detach", prediction)
    q = site.apply("sub", 1, p)
    hit, miss = (site.apply("log", site.apply("max", each, math.exp(-100))) for each in (p, q))
    value = site.apply("sub", site.apply("mul", target, site.apply("sub", miss, hit)), miss)
    variance = site.apply("max", site.apply("mul", p, q), _LEAST_VARIANCE)
    slope = site.apply("div", site.apply("sub", p, target), variance)
    return site.apply("add", value, site.apply("mul", slope, site.apply("sub", prediction, p)))


def _require_one_shape(site: Site, prediction: Datum, target: Datum) -> None:
    first, second = (site.tensor(each).shape for each in (prediction, target))
    if site.is_torch and first != second:
        why = f"the predictions have shape {first}, and the targets {second}"
        raise site.raises(ValueError, why, "Reshape one, with squeeze or unsqueeze.")


def _bce_with_logits(
    site: Site,
    logit: Datum,
    target: Datum,
    reduction: Datum = "mean",
    *,
    weight: Datum = None,
    pos_weight: Datum = None,
) -> Datum:
    _require_one_shape(site, logit, target)
    if pos_weight is None:
        return _compared(site, "bce_with_logits", [logit, target], reduction, weight)
    missed = site.apply(
        "mul", site.apply("mul", pos_weight, target), site.apply("softplus", site.apply("neg", logit))
    )
    losses = site.apply(
        "add", missed, site.apply("mul", site.apply("sub", 1, target), site.apply("softplus", logit))
    )
    return reduced(site, losses if weight is None else site.apply("mul", losses, weight), reduction)


def _kl_div(
    site: Site, log_probabilities: Datum, target: Datum, reduction: Datum = "mean", log_target: Datum = False
) -> Datum:
    if site.truth(log_target):
        logs, target = target, site.apply("exp", target)
    else:
        logs = site.apply("log", site.apply("where", site.apply("eq", target, 0), 1.0, target))
    losses = site.apply("mul", target, site.apply("sub", logs, log_probabilities))
    if isinstance(reduction, str) and reduction == "batchmean":
        return site.apply("div", site.reduce("sum", losses), (site.tensor(log_probabilities).shape or [1])[0])
    return reduced(site, losses, reduction)


def _classes_last(site: Site, x: Datum) -> Datum:
    """PyTorch has the classes along the second axis."""
    if site.is_torch and site.tensor(x).ndim > 2:
        return site.rearrange(x, lambda cells: np.moveaxis(cells, 1, -1))
    return x


def _classified(
    site: Site,
    name: str,
    scores: Datum,
    target: Datum,
    reduction: Datum,
    weight: Datum,
    ignore_index: Datum,
    **option: Datum,
) -> Datum:
    """A loss whose target is an array like the scores, or else a class for each row."""
    option = {key: bare(each) for key, each in option.items()}
    for each in option.values():
        if type(each) not in SCALARS:
            raise misuse(each, "a number", site.span)
    how, shape = _how(site, reduction), site.tensor(scores).shape
    takes_target = name != "nll_loss"
    if takes_target and site.tensor(target).shape == shape:
        scores, target = _classes_last(site, scores), _classes_last(site, target)
        if weight is None:
            return site.row(name, scores, target, reduction=how, **option)
        return reduced(site, _weighted(site, scores, target, weight, option["label_smoothing"]), how)
    scores, classes = _classes_last(site, scores), site.indices(target)
    classes = classes.reshape(()) if len(shape) == 1 and classes.shape == (1,) else classes
    counted = classes != site.integer(ignore_index)
    operands = [None] * takes_target
    if weight is None and counted.all():
        return site.row(name, scores, *operands, classes=classes, reduction=how, **option)
    ARRAY_OPERATIONS[name].shape(site.tensor(scores).shape, None, classes=classes, reduction=how)
    rows, classes = site.rearrange(scores, lambda cells: cells[counted]), classes[counted]
    if weight is None:
        losses = site.row(name, rows, *operands, classes=classes, reduction="none", **option)
        total = len(classes)
    else:
        wanted = one_hot(classes, site.tensor(rows).shape[-1])
        weights = site.rearrange(weight, lambda cells: cells[classes])
        if takes_target:
            losses = _weighted(site, rows, site.make(wanted), weight, option["label_smoothing"])
        else:
            losses = site.apply("mul", site.row(name, rows, classes=classes, reduction="none"), weights)
        total = site.reduce("sum", weights) if how == "mean" else 1
    if how != "none":
        summed = site.reduce("sum", losses)
        return summed if how == "sum" else site.apply("div", summed, total)
    spread = cells_of(np.zeros(counted.shape))
    spread[counted] = site.cells(losses)
    return site.make(spread, Kind.FLOAT)


def _weighted(site: Site, scores: Datum, wanted: Datum, weight: Datum, smoothing: Datum) -> Datum:
    if smoothing != 0:
        share = site.apply("div", smoothing, site.tensor(scores).shape[-1])
        wanted = site.apply("add", site.apply("mul", wanted, site.apply("sub", 1, smoothing)), share)
    return site.row("cross_entropy", scores, site.apply("mul", wanted, weight), reduction="none")


def _cross_entropy(
    site: Site,
    logits: Datum,
    target: Datum,
    label_smoothing: Datum = 0.0,
    reduction: Datum = "mean",
    *,
    weight: Datum = None,
    ignore_index: Datum = _IGNORED,
) -> Datum:
    smoothing = {"label_smoothing": label_smoothing}
    return _classified(site, "cross_entropy", logits, target, reduction, weight, ignore_index, **smoothing)


def _nll_loss(
    site: Site,
    log_probabilities: Datum,
    target: Datum,
    reduction: Datum = "mean",
    *,
    weight: Datum = None,
    ignore_index: Datum = _IGNORED,
) -> Datum:
    return _classified(site, "nll_loss", log_probabilities, target, reduction, weight, ignore_index)


def _focal_loss(
    site: Site, logits: Datum, target: Datum, gamma: Datum = 2.0, reduction: Datum = "mean"
) -> Datum:
    return _classified(site, "focal_loss", logits, target, reduction, None, _IGNORED, gamma=gamma)


OLD_REDUCTION = "size_average reduce reduction"
_CLASSES = "weight size_average ignore_index reduce reduction"

LOSS_CLASSES = {
    "MSELoss": ("mse", OLD_REDUCTION),
    "L1Loss": ("l1_loss", OLD_REDUCTION),
    "SmoothL1Loss": ("smooth_l1_loss", f"{OLD_REDUCTION} beta"),
    "HuberLoss": ("huber", "reduction delta"),
    "BCELoss": ("bce", f"weight {OLD_REDUCTION}"),
    "BCEWithLogitsLoss": ("bce_with_logits", f"weight {OLD_REDUCTION} pos_weight"),
    "CrossEntropyLoss": ("cross_entropy", f"{_CLASSES} label_smoothing"),
    "NLLLoss": ("nll_loss", _CLASSES),
    "KLDivLoss": ("kl_div", f"{OLD_REDUCTION} log_target"),
}
"""Each of PyTorch's classes, with its function and the options that both take by position."""

_CLASS_NAMES = {function: name for name, (function, _) in LOSS_CLASSES.items()}
_ORDERS = {function: f"input target {options}" for function, options in LOSS_CLASSES.values()}
_ORDERS["focal_loss"] = "input target gamma reduction"


def _loss(name: str, action: Action) -> Definition:
    row = ARRAY_OPERATIONS[name]
    aliases = " ".join([*row.aliases, _CLASS_NAMES.get(name, "")])
    return define(name, row.summary, action, aliases, torch=_ORDERS[name])


LOSSES = (
    _loss("mse", _paired("mse")),
    _loss("l1_loss", _paired("l1_loss")),
    _loss("huber", _huber),
    define("smooth_l1_loss", "huber, divided by beta", _smooth_l1, torch=_ORDERS["smooth_l1_loss"]),
    _loss("bce", _bce),
    _loss("bce_with_logits", _bce_with_logits),
    _loss("cross_entropy", _cross_entropy),
    _loss("nll_loss", _nll_loss),
    _loss("focal_loss", _focal_loss),
    define("kl_div", "target (log target − log_probabilities)", _kl_div, torch=_ORDERS["kl_div"]),
)
