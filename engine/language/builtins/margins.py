"""PyTorch's losses with a margin, and the distance that one of them takes."""

import numpy as np

from ...arrays.table.classes import one_hot
from ..runtime.data import Datum, Native
from .definition import methods
from .losses import reduced
from .site import Site


def _hinge(site: Site, x: Datum) -> Datum:
    """PyTorch clamps, which at 0 passes the gradient on."""
    return site.apply("where", site.apply("lt", x, 0), 0.0, x)


def _where_alike(site: Site, target: Datum, alike: Datum, unlike: Datum) -> Datum:
    if not np.isin(site.indices(target), (-1, 1)).all():
        raise site.error("Each target of this loss is 1 or -1.")
    return site.apply("where", site.apply("eq", target, 1), alike, unlike)


def _distance(
    site: Site, x1: Datum, x2: Datum, p: Datum = 2.0, eps: Datum = 1e-6, keepdim: Datum = False
) -> Datum:
    gap = site.apply("add", site.apply("sub", x1, x2), eps)
    return site.machine.invoke(Native("norm", "torch"), [gap], site.span, p=p, dim=-1, keepdim=keepdim)


def _ranking(
    site: Site, input1: Datum, input2: Datum, target: Datum, margin: Datum = 0.0, *, reduction: Datum = "mean"
) -> Datum:
    lead = site.apply("mul", target, site.apply("sub", input1, input2))
    return reduced(site, _hinge(site, site.apply("sub", margin, lead)), reduction)


def _hinge_embedding(
    site: Site, x: Datum, target: Datum, margin: Datum = 1.0, *, reduction: Datum = "mean"
) -> Datum:
    # PyTorch adds both terms where a target is neither 1 nor -1, and tutorials do pass it such targets.
    far = site.apply("where", site.apply("ne", target, 1), _hinge(site, site.apply("sub", margin, x)), 0.0)
    return reduced(
        site, site.apply("add", far, site.apply("where", site.apply("ne", target, -1), x, 0.0)), reduction
    )


def _cosine_embedding(
    site: Site, input1: Datum, input2: Datum, target: Datum, margin: Datum = 0.0, *, reduction: Datum = "mean"
) -> Datum:
    cosine = site.machine.invoke(Native("cosine_similarity", "torch"), [input1, input2], site.span, dim=-1)
    unlike = _hinge(site, site.apply("sub", cosine, margin))
    return reduced(site, _where_alike(site, target, site.apply("sub", 1, cosine), unlike), reduction)


def _triplet(
    site: Site,
    anchor: Datum,
    positive: Datum,
    negative: Datum,
    margin: Datum = 1.0,
    p: Datum = 2.0,
    eps: Datum = 1e-6,
    *,
    reduction: Datum = "mean",
) -> Datum:
    near, far = (_distance(site, anchor, each, p, eps) for each in (positive, negative))
    return reduced(site, _hinge(site, site.apply("add", site.apply("sub", near, far), margin)), reduction)


def _soft_margin(site: Site, x: Datum, target: Datum, *, reduction: Datum = "mean") -> Datum:
    return reduced(site, site.apply("softplus", site.apply("neg", site.apply("mul", target, x))), reduction)


def _multi_margin(
    site: Site, x: Datum, target: Datum, p: Datum = 1, margin: Datum = 1.0, *, reduction: Datum = "mean"
) -> Datum:
    shape, classes = site.tensor(x).shape, site.indices(target)
    if len(shape) != 2 or classes.shape != shape[:1]:
        raise site.error("This loss takes a row of scores for each class in the target.", code="shape")
    others = site.make(1 - one_hot(classes, shape[1]))
    own = site.rearrange(x, lambda cells: cells[np.arange(shape[0]), classes, None])
    short = site.apply("relu", site.apply("add", site.apply("sub", x, own), margin))
    short = short if site.integer(p, 1) == 1 else site.apply("pow", short, p)
    return reduced(site, site.reduce("mean", site.apply("mul", short, others), 1), reduction)


MARGINS = methods(
    pairwise_distance=_distance,
    margin_ranking_loss=_ranking,
    hinge_embedding_loss=_hinge_embedding,
    cosine_embedding_loss=_cosine_embedding,
    triplet_margin_loss=_triplet,
    soft_margin_loss=_soft_margin,
    multi_margin_loss=_multi_margin,
)
