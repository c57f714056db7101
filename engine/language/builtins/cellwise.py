"""Built-ins that work cell by cell: the rows of the operation table, and functions put together from them."""

import math

import numpy as np

from ...operations import OPERATIONS
from ...row import Operation
from ..runtime.data import PLAIN, Datum, Native, is_number
from ..runtime.guards import SIZE
from ..runtime.tensor import Kind
from .definition import Action, Definition, define, taking
from .selecting import nonzero
from .site import Site


def _row(op: Operation) -> Action:
    def action(site: Site, *operands: Datum, **named: Datum) -> Datum:
        return site.apply(op.name, *operands, *(named[name] for name in op.parameters if name in named))

    return taking(action, op.parameters, dict.fromkeys(op.parameters[op.arity[0] :]))


def _chain(*names: str) -> Action:
    """Functions of one operand, the innermost first."""

    def action(site: Site, x: Datum) -> Datum:
        for name in names:
            x = site.apply("div", 1, x) if name == "reciprocal" else site.apply(name, x)
        return x

    return action


def _scaled(name: str) -> Action:
    def action(site: Site, a: Datum, b: Datum, *, alpha: Datum = None) -> Datum:
        is_scaled = alpha is not None and max(site.tensor(each).kind for each in (a, b)) is not Kind.BOOL
        return site.apply(name, a, site.apply("mul", alpha, b) if is_scaled else b)

    return action


def _divide(site: Site, a: Datum, b: Datum, *, rounding_mode: Datum = None) -> Datum:
    if rounding_mode is None:
        return site.apply("div", a, b)
    kind = max(site.tensor(a).kind, site.tensor(b).kind)
    mode = site.choice(rounding_mode, "rounding_mode", "floor", "trunc")
    return site.cast(site.apply(mode, site.apply("div", a, b)), kind)


def _log(site: Site, x: Datum, base: Datum = None) -> Datum:
    natural = site.apply("log", x)
    return natural if base is None else site.apply("div", natural, site.apply("log", base))


def _round(site: Site, x: Datum, decimals: Datum = None) -> Datum:
    if decimals is None:
        return site.apply("round", x)
    places = site.integer(decimals)
    if type(x) in PLAIN and not site.library:
        return round(x, max(-400, min(places, 400)))
    scale = site.apply("pow", 10.0, places)
    return site.apply("div", site.apply("round", site.apply("mul", x, scale)), scale)


def _clamp(site: Site, x: Datum, min: Datum = None, max: Datum = None) -> Datum:
    if min is None and max is None:
        raise site.error("clamp needs a min, a max or both.", "Write clamp(x, 0, 1).")
    result = site.apply("clamp", x, -math.inf if min is None else min, math.inf if max is None else max)
    is_whole = all(site.tensor(each).kind < Kind.FLOAT for each in (x, min, max) if each is not None)
    if is_whole and site.tensor(result) is result:
        result.kind = Kind.INT  # The infinite bound is ours.
    return result


def _where(site: Site, condition: Datum, a: Datum = None, b: Datum = None) -> Datum:
    if a is None and b is None and site.library:
        return nonzero(site, condition, as_tuple=True)
    if a is None or b is None:
        raise site.error("where takes (condition, a, b).")
    # PyTorch's method is a.where(condition, b).
    return site.apply("where", *((a, condition, b) if site.module == "method" else (condition, a, b)))


def _softplus(site: Site, x: Datum, beta: Datum = None, threshold: Datum = None) -> Datum:
    scaled = x if beta is None else site.apply("mul", x, beta)
    smooth = site.apply("softplus", scaled)
    smooth = smooth if beta is None else site.apply("div", smooth, beta)
    return (
        smooth if threshold is None else site.apply("where", site.apply("gt", scaled, threshold), x, smooth)
    )


def _gelu(site: Site, x: Datum, approximate: Datum = "none") -> Datum:
    is_tanh = approximate is True or (
        approximate and site.choice(approximate, "approximate", "none", "tanh") == "tanh"
    )
    if not is_tanh:
        return site.apply("gelu", x)
    inner = site.apply("add", x, site.apply("mul", 0.044715, site.apply("pow", x, 3)))
    gate = site.apply("add", 1, site.apply("tanh", site.apply("mul", math.sqrt(2 / math.pi), inner)))
    return site.apply("mul", site.apply("mul", 0.5, x), gate)


def _hardtanh(site: Site, x: Datum, min_val: Datum = -1.0, max_val: Datum = 1.0) -> Datum:
    """Unlike clamp, it is flat on its bounds too."""
    inside = site.apply("mul", site.apply("gt", x, min_val), site.apply("lt", x, max_val))
    return site.apply("where", inside, x, site.apply("clamp", site.apply("detach", x), min_val, max_val))


def truths(site: Site, x: Datum) -> Datum:
    return x if site.tensor(x).kind is Kind.BOOL else site.apply("ne", x, 0)


def _logical(name: str) -> Action:
    return lambda site, a, b: site.apply(name, truths(site, a), truths(site, b))


def is_close(site: Site, a: Datum, b: Datum, rtol: Datum = 1e-5, atol: Datum = 1e-8) -> Datum:
    allowed = site.apply("add", atol, site.apply("mul", rtol, site.apply("abs", b)))
    near = site.apply("le", site.apply("abs", site.apply("sub", a, b)), allowed)
    return site.apply("where", _is_finite(site, b), near, site.apply("eq", a, b))


def _is_finite(site: Site, x: Datum) -> Datum:
    return site.apply("lt", site.apply("abs", x), math.inf)


def _fmod(site: Site, a: Datum, b: Datum) -> Datum:
    return site.apply("sub", a, site.apply("mul", b, _divide(site, a, b, rounding_mode="trunc")))


def _factorial(site: Site, n: Datum) -> Datum:
    whole = site.integer(n, SIZE)
    if whole < 0:
        raise site.error("factorial needs a whole number that is 0 or more.")
    # 171! overflows, and the fold says so.
    return site.apply("mul", float(math.factorial(min(whole, 170))), 1 if whole <= 170 else whole)


def _python_round(site: Site, x: Datum, decimals: Datum = None) -> Datum:
    """Python's own gives an integer."""
    rounded = _round(site, x, decimals)
    is_finite = is_number(rounded) and math.isfinite(site.numbers(rounded).item())
    return site.cast(rounded, Kind.INT) if decimals is None and is_finite and site.tensor(x) is x else rounded


def _eye(site: Site, n: Datum) -> Datum:
    return site.make(np.eye(site.shape([n, n])[0]))


_SPECIAL: dict[str, Definition] = {
    each.name: each
    for each in (
        define("add", "", _row(OPERATIONS["add"]), torch=_scaled("add")),
        define("sub", "", _row(OPERATIONS["sub"]), torch=_scaled("sub")),
        define("div", "", _row(OPERATIONS["div"]), "true_divide", torch=_divide),
        define("mod", "", _row(OPERATIONS["mod"]), math=None),
        define("log", "", _log, numpy="x out", torch="x"),
        define("round", "", _python_round, "around", numpy=_round, torch=_round),
        define("clamp", "", _clamp),
        define("where", "", _where),
        define("sigmoid", "", _row(OPERATIONS["sigmoid"]), "sigma"),
        define("softplus", "", _softplus),
        define("gelu", "", _gelu, jax=lambda site, x, approximate=True: _gelu(site, x, approximate)),
        define("relu", "", _row(OPERATIONS["relu"]), torch="x inplace"),
        define("silu", "", _row(OPERATIONS["silu"]), torch="x inplace"),
        define(
            "leaky_relu", "", _row(OPERATIONS["leaky_relu"]), "LeakyReLU", torch="x negative_slope inplace"
        ),
        define("elu", "", _row(OPERATIONS["elu"]), torch="x alpha inplace"),
        define(
            "detach",
            "",
            lambda site, x: (
                site.machine.arithmetic.detached(x, site.span) if site.library else site.apply("detach", x)
            ),
        ),
        define("identity", "", _row(OPERATIONS["identity"]), numpy=_eye),
        define("lt", "", _row(OPERATIONS["lt"]), "less"),
        define("le", "", _row(OPERATIONS["le"]), "less_equal"),
        define("gt", "", _row(OPERATIONS["gt"]), "greater"),
        define("ge", "", _row(OPERATIONS["ge"]), "greater_equal"),
        define("ne", "", _row(OPERATIONS["ne"]), "not_equal"),
    )
}
"""Rows that take more than their operands, or that the libraries have other names for."""


def definition_of(op: Operation) -> Definition:
    special = _SPECIAL.get(op.name) or define(op.name, "", _row(op))
    return Definition(op.name, op.summary, special.action, op.aliases + special.aliases, special.variants)


CELLWISE = (
    define("maximum", "The larger, cell by cell", lambda site, a, b: site.apply("max", a, b)),
    define("minimum", "The smaller, cell by cell", lambda site, a, b: site.apply("min", a, b)),
    define("clamp_min", "x, but at least min", lambda site, x, min: _clamp(site, x, min)),
    define("clamp_max", "x, but at most max", lambda site, x, max: _clamp(site, x, None, max)),
    define("logaddexp", "log(eᵃ + eᵇ), cell by cell", lambda site, a, b: site.apply("logsumexp", a, b)),
    define("reciprocal", "1 / x", _chain("reciprocal"),
           numpy=lambda site, x: site.cast(site.apply("div", 1, x), site.tensor(x).kind)),
    define("rsqrt", "1 / sqrt(x)", _chain("sqrt", "reciprocal")),
    define("sec", "1 / cos(x)", _chain("cos", "reciprocal")),
    define("csc", "1 / sin(x)", _chain("sin", "reciprocal")),
    define("cot", "1 / tan(x)", _chain("tan", "reciprocal")),
    define("sech", "1 / cosh(x)", _chain("cosh", "reciprocal")),
    define("csch", "1 / sinh(x)", _chain("sinh", "reciprocal")),
    define("coth", "1 / tanh(x)", _chain("tanh", "reciprocal")),
    define("exp2", "2 to the power x", lambda site, x: site.apply("pow", 2.0, x)),
    define("erfc", "1 − erf(x)", lambda site, x: site.apply("sub", 1, site.apply("erf", x))),
    define("radians", "Degrees as radians", lambda site, x: site.apply("mul", x, math.pi / 180), "deg2rad"),
    define("degrees", "Radians as degrees", lambda site, x: site.apply("mul", x, 180 / math.pi), "rad2deg"),
    define("fmod", "The remainder of a ÷ b, with the sign of a", _fmod),
    define("hypot", "sqrt(a² + b²)", lambda site, a, b:
           site.apply("sqrt", site.apply("add", site.apply("square", a), site.apply("square", b)))),
    define("lerp", "a + weight (b − a)", lambda site, a, b, weight:
           site.apply("add", a, site.apply("mul", weight, site.apply("sub", b, a)))),
    define("logit", "log(x / (1 − x))", lambda site, x:
           site.apply("log", site.apply("div", x, site.apply("sub", 1, x)))),
    define("logsigmoid", "log(sigmoid(x)), without overflow", _chain("neg", "softplus", "neg"),
           "log_sigmoid"),
    define("softsign", "x / (1 + |x|)", lambda site, x:
           site.apply("div", x, site.apply("add", 1, site.apply("abs", x)))),
    define("mish", "x tanh(softplus(x))",
           lambda site, x: site.apply("mul", x, _chain("softplus", "tanh")(site, x))),
    define("selu", "elu, scaled to keep a variance of 1", lambda site, x:
           site.apply("mul", 1.0507009873554805, site.apply("elu", x, 1.6732632423543772))),
    define("hardtanh", "x, held between −1 and 1", _hardtanh),
    define("relu6", "x, held between 0 and 6", lambda site, x: _hardtanh(site, x, 0.0, 6.0)),
    define("factorial", "1 × 2 × … × n", _factorial),
    define("logical_and", "1 where both are true", _logical("mul")),
    define("logical_or", "1 where either is true", _logical("max")),
    define("logical_xor", "1 where just one is true", _logical("ne")),
    define("logical_not", "1 where x is 0", lambda site, x: site.apply("eq", x, 0)),
    define("isnan", "1 where x is NaN", lambda site, x: site.apply("ne", x, x)),
    define("isinf", "1 where x is infinite",
           lambda site, x: site.apply("eq", site.apply("abs", x), math.inf)),
    define("isfinite", "1 where x is neither", _is_finite),
    define("isclose", "1 where a is within atol + rtol |b| of b", is_close,
           math=lambda site, a, b, *, rel_tol=1e-9, abs_tol=0.0: is_close(site, a, b, rel_tol, abs_tol)),
)  # fmt: skip


def _in_place(name: str) -> Definition:
    def action(site: Site, x: Datum, *given: Datum, **named: Datum) -> Datum:
        return site.write(x, site.machine.invoke(Native(name, "torch"), [x, *given], site.span, **named))

    return define(f"{name}_", "", action)


IN_PLACE = {
    f"{package}.{name}_": _in_place(name)
    for package, names in (
        ("torch.nn.functional", "relu leaky_relu elu selu hardtanh"),
        ("torch", "relu selu sigmoid tanh exp log sqrt square abs neg sin cos clamp clamp_min clamp_max"),
    )
    for name in names.split()
}
"""By their whole paths."""
