"""`torch.distributions`: the densities and samples that autoencoders and policy gradients start with."""

import math

import numpy as np

from ..runtime.data import ClassObject, Datum, Instance
from .definition import Action, define, methods, properties
from .randomness import bernoulli, multinomial, normal
from .site import Site

_LOG_ROOT_OF_TWO_PI = math.log(2 * math.pi) / 2


def _keep(site: Site, distribution: Instance, **parameters: Datum) -> None:
    """Its parameters are the program's own values, so they make no further inputs."""
    distribution.attributes |= parameters
    distribution.is_declared = True


def _spread(site: Site, x: Datum, shape: tuple[int, ...]) -> Datum:
    if (tensor := site.tensor(x)).shape == shape:
        return tensor
    site.allocate(shape)
    return site.broadcast(x, shape)


def _drawn_shape(site: Site, sample_shape: Datum, parameter: Datum) -> tuple[int, ...]:
    return (*site.shape([sample_shape]), *site.tensor(parameter).shape)


def _start_normal(site: Site, it: Instance, loc: Datum, scale: Datum, validate_args: Datum = None) -> None:
    shape = np.broadcast_shapes(site.tensor(loc).shape, site.tensor(scale).shape)
    loc, scale = (_spread(site, each, shape) for each in (loc, scale))
    if validate_args is not False and (site.numbers(scale) <= 0).any():
        raise site.raises(ValueError, "the scale of a Normal must be above 0", "Take its exp or softplus.")
    _keep(site, it, loc=loc, scale=scale, mean=loc, stddev=scale)


def _rsample(site: Site, it: Instance, sample_shape: Datum = ()) -> Datum:
    loc, scale = it.values("loc", "scale")
    noise = normal(site, size=_drawn_shape(site, sample_shape, loc))
    return site.apply("add", loc, site.apply("mul", noise, scale))


def _sample_normal(site: Site, it: Instance, sample_shape: Datum = ()) -> Datum:
    loc, scale = it.values("loc", "scale")
    return normal(site, loc, scale, _drawn_shape(site, sample_shape, loc))


def _half_square(site: Site, gap: Datum, scale: Datum) -> Datum:
    return site.apply("div", site.apply("pow", site.apply("div", gap, scale), 2), 2)


def _normal_log_prob(site: Site, it: Instance, value: Datum) -> Datum:
    loc, scale = it.values("loc", "scale")
    peak = site.apply("sub", -_LOG_ROOT_OF_TWO_PI, site.apply("log", scale))
    return site.apply("sub", peak, _half_square(site, site.apply("sub", value, loc), scale))


def _normal_entropy(site: Site, it: Instance) -> Datum:
    return site.apply("add", 0.5 + _LOG_ROOT_OF_TWO_PI, site.apply("log", it.attributes.get("scale")))


def _normal_divergence(site: Site, p: Instance, q: Instance) -> Datum:
    (loc, scale), (other_loc, other_scale) = (each.values("loc", "scale") for each in (p, q))
    squares = (_half_square(site, each, other_scale) for each in (scale, site.apply("sub", loc, other_loc)))
    log_ratio = site.apply("log", site.apply("div", other_scale, scale))
    return site.apply("sub", site.apply("add", log_ratio, site.apply("add", *squares)), 0.5)


def _start_discrete(
    site: Site, it: Instance, probs: Datum = None, logits: Datum = None, validate_args: Datum = None
) -> None:
    if (probs is None) == (logits is None):
        raise site.error(f"{it.kind.name} takes either probs or logits.")
    given = site.tensor(logits if probs is None else probs)
    most = math.inf if _CATEGORICAL in it.kind.lineage else 1
    numbers = site.numbers(given)
    if logits is None and validate_args is not False and ((numbers < 0) | (numbers > most)).any():
        raise site.raises(ValueError, "these are no probabilities", "If they are logits, write logits=….")
    if _CATEGORICAL in it.kind.lineage:
        if not given.ndim:
            raise site.error("Categorical takes a number for each class.", code="shape")
        given = (
            site.row("log_softmax", given, axis=-1)
            if probs is None
            else site.apply("div", given, site.reduce("sum", given, -1, True))
        )
    _keep(site, it, **{"logits" if probs is None else "probs": given})


def _probs(site: Site, it: Instance) -> Datum:
    if "probs" not in it.attributes:
        squash = "exp" if _CATEGORICAL in it.kind.lineage else "sigmoid"
        with site.machine.arithmetic.gradients(are_on=True):  # It is kept, and may be used outside no_grad.
            it.attributes["probs"] = site.apply(squash, it.attributes.get("logits"))
    return it.attributes["probs"]


def _logits(site: Site, it: Instance) -> Datum:
    """PyTorch keeps a probability one rounding step away from 0 and 1."""
    if "logits" not in it.attributes:
        with site.machine.arithmetic.gradients(are_on=True):
            p = site.apply(
                "clamp", it.attributes.get("probs"), site.machine.epsilon, 1 - site.machine.epsilon
            )
            odds = p if _CATEGORICAL in it.kind.lineage else site.apply("div", p, site.apply("sub", 1, p))
            it.attributes["logits"] = site.apply("log", odds)
    return it.attributes["logits"]


def _coin_log_prob(site: Site, it: Instance, value: Datum) -> Datum:
    logits = _logits(site, it)
    return site.apply("sub", site.apply("mul", value, logits), site.apply("softplus", logits))


def _sample_coin(site: Site, it: Instance, sample_shape: Datum = ()) -> Datum:
    probs = _probs(site, it)
    return bernoulli(site, _spread(site, probs, _drawn_shape(site, sample_shape, probs)))


def _class_log_prob(site: Site, it: Instance, value: Datum) -> Datum:
    logits, classes = _logits(site, it), site.indices(value)
    *batch, count = site.tensor(logits).shape
    if classes.size and not 0 <= classes.min() <= classes.max() < count:
        raise site.error(f"Each class must be from 0 to {count - 1}.", code="index")
    shape = np.broadcast_shapes(classes.shape, tuple(batch))
    places = np.broadcast_to(classes, shape)[..., None]
    return site.rearrange(
        _spread(site, logits, (*shape, count)), lambda cells: np.take_along_axis(cells, places, -1)[..., 0]
    )


def _sample_class(site: Site, it: Instance, sample_shape: Datum = ()) -> Datum:
    probs = _probs(site, it)
    *batch, classes = site.tensor(probs).shape
    shape = site.shape([sample_shape])
    drawn = multinomial(site, site.reshape(probs, -1, classes), math.prod(shape), True)
    return site.rearrange(drawn, lambda cells: cells.T.reshape((*shape, *batch)), copies=True)


def _expected(site: Site, it: Instance, x: Datum) -> Datum:
    """A class that is masked out adds nothing, though its logit is −∞."""
    probs = _probs(site, it)
    possible = site.apply("where", site.apply("eq", probs, 0), 0.0, x)
    return site.reduce("sum", site.apply("mul", probs, possible), -1)


def _class_divergence(site: Site, p: Instance, q: Instance) -> Datum:
    return _expected(site, p, site.apply("sub", _logits(site, p), _logits(site, q)))


def _distribution(name: str, derived: dict[str, Action], **members: Action) -> ClassObject:
    return ClassObject(name, members=dict[str, Datum](methods(**members) | properties(**derived)))


_NORMAL = _distribution(
    "Normal",
    {"variance": lambda site, it: site.apply("pow", it.attributes.get("scale"), 2)},
    __init__=_start_normal,
    sample=_sample_normal,
    rsample=_rsample,
    log_prob=_normal_log_prob,
    entropy=_normal_entropy,
)
_BERNOULLI = _distribution(
    "Bernoulli",
    {"probs": _probs, "logits": _logits, "mean": _probs},
    __init__=_start_discrete,
    sample=_sample_coin,
    log_prob=_coin_log_prob,
    entropy=lambda site, it: site.apply("neg", _coin_log_prob(site, it, _probs(site, it))),
)
_CATEGORICAL = _distribution(
    "Categorical",
    {"probs": _probs, "logits": _logits},
    __init__=_start_discrete,
    sample=_sample_class,
    log_prob=_class_log_prob,
    entropy=lambda site, it: site.apply("neg", _expected(site, it, _logits(site, it))),
)

_DIVERGENCES = {_NORMAL: _normal_divergence, _CATEGORICAL: _class_divergence}


def _kl_divergence(site: Site, p: Datum, q: Datum) -> Datum:
    if not (type(p) is type(q) is Instance and p.kind is q.kind and p.kind in _DIVERGENCES):
        hint = "Give it two Normals or two Categoricals, or write the formula."
        raise site.lacks("The divergence of these two", hint)
    return _DIVERGENCES[p.kind](site, p, q)


_BY_FILE: dict[str, Datum] = {
    **{each.name.lower(): each for each in (_NORMAL, _BERNOULLI, _CATEGORICAL)},
    "kl": define("kl_divergence", "", _kl_divergence),
}

DISTRIBUTIONS: dict[str, Datum] = {
    f"torch.distributions.{within}{each.name}": each
    for file, each in _BY_FILE.items()
    for within in ("", f"{file}.")
}
"""By their whole paths."""
