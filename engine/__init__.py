"""A scalar autodiff engine.

Start with `operations.py` (the table), `value.py` (nodes and their order) and `sweeps.py`.
"""

from .arrays import Array, ShapeError, arange, array, ones, zeros
from .graph import Graph, Node
from .higher import grad
from .losses import bce, bce_with_logits, cross_entropy, focal_loss, huber, log_softmax, mse, softmax
from .operations import OPERATIONS
from .value import Value

__all__ = [
    "OPERATIONS",
    "Array",
    "Graph",
    "Node",
    "ShapeError",
    "Value",
    "arange",
    "array",
    "bce",
    "bce_with_logits",
    "cross_entropy",
    "focal_loss",
    "grad",
    "huber",
    "log_softmax",
    "mse",
    "ones",
    "softmax",
    "zeros",
]
