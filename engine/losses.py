"""Outputs and losses on arrays, put together from rows of the operation table."""

from typing import Literal

import numpy as np

from .arrays import Operand, ShapeError, across, cells, elementwise, reduce, wrap
from .operations import OPERATIONS

Reduction = Literal["mean", "sum", "none"]


def _each(name: str, *operands: Operand) -> Operand:
    return elementwise(OPERATIONS[name], *operands)


def _along(name: str, operand: Operand, axis: int) -> Operand:
    return reduce(OPERATIONS[name], operand, axis, keepdims=True)


def _shifted(scores: Operand, axis: int) -> Operand:
    """Subtracting the largest score changes no probability, and keeps exp from overflowing."""
    return _each("sub", scores, _each("detach", _along("max", scores, axis)))


def _reduced(losses: Operand, reduction: Reduction) -> Operand:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f'reduction is "mean", "sum" or "none", not {reduction!r}.')
    return losses if reduction == "none" or not cells(losses).ndim else reduce(OPERATIONS[reduction], losses)


def softmax(scores: Operand, axis: int = -1) -> Operand:
    """Scores as probabilities that add up to 1 along `axis`."""
    powers = _each("exp", _shifted(scores, axis))
    return _each("div", powers, _along("sum", powers, axis))


def log_softmax(scores: Operand, axis: int = -1) -> Operand:
    """The logarithm of softmax, accurate even where the probability underflows."""
    shifted = _shifted(scores, axis)
    return _each("sub", shifted, _along("logsumexp", shifted, axis))


def mse(prediction: Operand, target: Operand, reduction: Reduction = "mean") -> Operand:
    """The mean of (prediction − target)², without a ½."""
    return _reduced(_each("squared_error", prediction, target), reduction)


def huber(
    prediction: Operand, target: Operand, delta: Operand = 1.0, reduction: Reduction = "mean"
) -> Operand:
    """½ error² within `delta` of the target, and linear beyond."""
    return _reduced(_each("huber", prediction, target, delta), reduction)


def bce(prediction: Operand, target: Operand, reduction: Reduction = "mean") -> Operand:
    """Binary cross-entropy of probabilities."""
    return _reduced(_each("bce", prediction, target), reduction)


def bce_with_logits(logit: Operand, target: Operand, reduction: Reduction = "mean") -> Operand:
    """Binary cross-entropy of sigmoid(logit), without overflow."""
    return _reduced(_each("bce_with_logits", logit, target), reduction)


def cross_entropy(
    logits: Operand, target: Operand, label_smoothing: Operand = 0.0, reduction: Reduction = "mean"
) -> Operand:
    """Cross-entropy of softmax(logits), averaged over rows.

    The target is a class per row, or probabilities in the shape of the logits.
    """
    scores, wanted = cells(logits), cells(target)
    if not scores.ndim or not scores.shape[-1] or wanted.shape not in (scores.shape, scores.shape[:-1]):
        raise ShapeError(
            f"Logits of shape {scores.shape} need one class per row, not a target of shape {wanted.shape}."
        )
    count = scores.shape[-1]
    probabilities = wrap(wanted) if wanted.shape == scores.shape else _one_hot(target, count)
    if cells(label_smoothing).dtype == object or label_smoothing:
        kept = _each("mul", probabilities, _each("sub", 1, label_smoothing))
        probabilities = _each("add", kept, _each("div", label_smoothing, count))
    operands = np.concatenate(list(cells([scores, probabilities])), axis=-1)
    return _reduced(across(OPERATIONS["cross_entropy"], operands), reduction)


def focal_loss(
    logits: Operand, target: Operand, gamma: Operand = 2.0, reduction: Reduction = "mean"
) -> Operand:
    """Cross-entropy times (1 − p)^gamma, where p is the probability given to the right answer.

    A target in the shape of the logits is binary; otherwise it is a class per row.
    """
    if cells(logits).shape == cells(target).shape:
        losses = bce_with_logits(logits, target, "none")
        # 1 − p for a target of 0 or 1, and their blend for one between.
        missed = _each("mul", target, _each("sigmoid", _each("neg", logits)))
        mistaken = _each("mul", _each("sub", 1, target), _each("sigmoid", logits))
        doubt = _each("add", missed, mistaken)
    else:
        losses = cross_entropy(logits, target, reduction="none")
        doubt = _each("neg", _each("expm1", _each("neg", losses)))
    return _reduced(_each("mul", _each("pow", doubt, gamma), losses), reduction)


def _one_hot(target: Operand, count: int) -> Operand:
    classes = cells(target)
    if classes.dtype == object:
        classes = np.asarray(wrap(classes).data)
    valid = np.isin(classes, np.arange(count))
    if not valid.all():
        raise IndexError(f"There is no class {classes[~valid].flat[0]:g}: classes run from 0 to {count - 1}.")
    return (classes[..., None] == np.arange(count)).astype(float)
