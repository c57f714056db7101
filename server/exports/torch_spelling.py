"""How PyTorch writes each row of the operation table.

A row is the PyTorch function that has its name or one of its aliases, unless it is listed here.
For a row that PyTorch lacks, the script puts in its tangent line, so a new row needs no entry.
"""

import re

from ...engine.row import Operation

OPERATORS = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}", "neg": "-{0}",
    "pow": "{0} ** {1}", "mod": "{0} % {1}", "squared_error": "({0} - {1}) ** 2",
    "lt": "({0} < {1}) * 1.0", "le": "({0} <= {1}) * 1.0", "gt": "({0} > {1}) * 1.0",
    "ge": "({0} >= {1}) * 1.0", "eq": "({0} == {1}) * 1.0", "ne": "({0} != {1}) * 1.0",
}  # fmt: skip
"""These take a plain number as well as a tensor."""

# By name, or by name and number of operands.
_EXCEPTIONS: dict[str | tuple[str, int], str] = {
    "floordiv": 'torch.div({0}, {1}, rounding_mode="floor")',
    "where": "torch.where({0} != 0, {1}, {2})",
    # From the default threshold of 20 on, PyTorch's slope is 1 where the true one is not yet.
    "softplus": "F.softplus({0}, threshold=40)",
    ("leaky_relu", 2): "torch.where({0} > 0, {0}, {1} * {0})",
    ("elu", 2): "torch.where({0} > 0, {0}, {1} * {0}.clamp(max=0).expm1())",
    ("max", 2): "torch.maximum({0}, {1})",
    ("min", 2): "torch.minimum({0}, {1})",
    "bce_with_logits": "F.binary_cross_entropy_with_logits("
    '*torch.broadcast_tensors({0}, {1}), reduction="none")',
}

REDUCTIONS = {
    "sum": "{0}.sum({dim})",
    "mean": "{0}.mean({dim})",
    "max": "{0}.amax({dim})",
    "min": "{0}.amin({dim})",
    "logsumexp": "{0}.logsumexp({dim})",
    "argmax": "{0}.argmax({dim}) * 1.0",
    "argmin": "{0}.argmin({dim}) * 1.0",
    "dot": "({0} * {1}).sum({dim})",
    "cross_entropy": "-({1} * {0}.log_softmax({dim})).sum({dim})",
}
"""For rows with any number of operands, which come stacked."""

DEFINITIONS = {
    "huber": """
def huber(prediction, target, delta=torch.tensor(1.0)):
    # F.huber_loss has no gradient for delta.
    error = (prediction - target).abs()
    inside = torch.minimum(error, delta)
    return inside * (error - inside / 2)
""",
    "bce": """
def bce(p, target):
    # F.binary_cross_entropy clips its logarithms, which changes the slope near 0 and 1.
    hit = torch.where((p == 0) & (target == 0), 1, p)
    miss = torch.where((p == 1) & (target == 1), 0, p)
    return -target * hit.log() - (1 - target) * (-miss).log1p()
""",
    "tangent_line": """
def tangent_line(value, *slopes):
    # Stands in for an operation that PyTorch lacks. It holds only at these inputs.
    return value + sum(slope * (x - x.detach()) for x, slope in slopes)
""",
}
"""Functions that a script defines for itself, if it uses them."""

_MODULES = {
    "torch": "abs acos acosh asin asinh atan atan2 atanh ceil clamp cos cosh detach digamma erf erfc erfinv "
    "exp exp2 expm1 floor frac hypot lgamma log log10 log1p log2 logaddexp logit reciprocal relu round "
    "rsqrt sigmoid sign sin sinc sinh sqrt square tan tanh trunc xlogy",
    "F": "celu elu gelu hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu6 selu silu softsign "
    "tanhshrink",
}
_FUNCTIONS = {
    name: f"{module}.{name}" for module, names in _MODULES.items() for name in re.findall(r"\w+", names)
}


def elementwise(op: Operation, count: int) -> str | None:
    """A template with a slot for each of so many operands, if PyTorch has the operation."""
    if found := OPERATORS.get(op.name) or _EXCEPTIONS.get((op.name, count)) or _EXCEPTIONS.get(op.name):
        return found
    known = (_FUNCTIONS[name] for name in (op.name, *op.aliases) if name in _FUNCTIONS)
    function = op.name if op.name in DEFINITIONS else next(known, None)
    return function and f"{function}({', '.join(f'{{{slot}}}' for slot in range(count))})"
