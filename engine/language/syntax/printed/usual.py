"""What books mean by a function that they define elsewhere, for a text that does not."""

import re
from typing import NamedTuple


class Usual(NamedTuple):
    names: str
    """A pattern."""
    parameters: tuple[str, ...]
    formula: str
    called: str
    is_probability: bool = False
    """Whether it is meant only where the formula wants a number between 0 and 1."""

    def definition(self, name: str) -> str:
        return f"{name}({', '.join(self.parameters)}) = {self.formula}"


_SCRIPTS = r"\d*(?:[_^].*)?"
_ACTIVATIONS = rf"(?:[fghFGH]|phi|[pP]si|act|[aA]ctivation|Sublayer|MLP|FFN){_SCRIPTS}"
_USUAL = (
    Usual("Phi", ("z",), "(1 + erf(z/sqrt(2)))/2", "the normal distribution function"),
    Usual(f"(?:R|Omega){_SCRIPTS}", ("z",), "sum(z^2)", "the sum of squares"),
    Usual("h_theta", ("z",), r"sigmoid(\theta^\top z)", "logistic regression", is_probability=True),
    Usual("h_theta", ("z",), r"\theta^\top z", "linear regression"),
    Usual(f"sigm?|sigma{_SCRIPTS}", ("z",), "sigmoid(z)", "sigmoid"),
    Usual(_ACTIVATIONS, ("z",), "sigmoid(z)", "sigmoid", is_probability=True),
    Usual(_ACTIVATIONS, ("z",), "tanh(z)", "tanh"),
    Usual(f"(?:[lL]|[lL]oss|[cC]ost){_SCRIPTS}", ("u", "v"), "sum((u - v)^2)", "the squared error"),
    Usual("KL|D_KL", ("u", "v"), "sum(u * log(u/v))", "the Kullback–Leibler divergence"),
    Usual("sim", ("u", "v"), "dot(u, v)/(norm(u) * norm(v))", "the cosine similarity"),
    Usual("d|dist", ("u", "v"), "norm(u - v)", "the Euclidean distance"),
    Usual("LayerNorm|LN", ("z",), "(z - mean(z))/sqrt(var(z) + 1e-5)", "layer normalization with no gain"),
    Usual(
        "BatchNorm|BN",
        ("z",),
        "(z - mean(z, axis=0))/sqrt(var(z, axis=0) + 1e-5)",
        "batch normalization with no gain",
    ),
    Usual("CE", ("u", "v"), "-sum(u * log(v))", "the cross-entropy of a target u and a prediction v"),
    Usual("RMSNorm", ("z",), "z/sqrt(mean(z^2) + 1e-5)", "RMS normalization with no gain"),
    Usual(
        "N",
        ("z", "u", "v"),
        "exp(-(z - u)^2/(2 * v))/sqrt(2 * pi * v)",
        "the normal density with mean u and variance v",
    ),
)


def usual_meaning(name: str, arguments: int, *, wants_probability: bool) -> Usual | None:
    fitting = (each for each in _USUAL if len(each.parameters) == arguments)
    likely = (each for each in fitting if wants_probability or not each.is_probability)
    return next((each for each in likely if re.fullmatch(each.names, name)), None)
