"""Matching a call's arguments to a built-in. Each is honoured or refused, and none is dropped."""

from collections.abc import Collection
from functools import lru_cache

from ..runtime.arithmetic import Located
from ..runtime.data import Datum, Native, NumberType, RandomSource, Stream
from ..runtime.leaves import ask_for_gradient
from ..runtime.tensor import Kind, Library, Tensor
from .converting import number_type, within_bounds
from .definition import Action, Definition, signature_of
from .site import Site

_SYNONYMS = {
    "dim": ("axis",), "dims": ("axis", "axes"), "axes": ("axis",), "keepdim": ("keepdims",),
    "input": ("x", "a", "prediction", "logit", "logits", "log_probabilities"), "a": ("x",), "other": ("b",),
    "object": ("data",), "tensors": ("arrays",), "tensor": ("x", "classes"), "exponent": ("b",),
    "a_min": ("min",), "a_max": ("max",), "ndigits": ("decimals",), "ord": ("p",), "steps": ("num",),
    "end": ("stop",), "size": ("shape",), "newshape": ("shape",), "mean": ("loc",), "std": ("scale",),
    "correction": ("ddof",), "diagonal": ("k",), "offset": ("k",), "shifts": ("shift",),
    "indices": ("index",),
    "dim0": ("first",), "dim1": ("second",), "axis1": ("first",), "axis2": ("second",), "N": ("n",),
    "M": ("m",), "in_dims": ("in_axes",), "out_dims": ("out_axes",), "argnum": ("argnums",),
}  # fmt: skip
"""The libraries' keywords, and ours that they stand for."""

_TAGS = {Library.NUMPY: "numpy", Library.TORCH: "torch"}
_WITHOUT_EFFECT = frozenset({"label", "device", "non_blocking", "pin_memory", "retain_graph", "sparse"})
"""Every number here is in one memory, and every graph is kept."""
_LAZY = frozenset({"iter", "next", "zip", "enumerate", "map", "filter", "tqdm", "append"})
"""Any other built-in takes all the items of an iterator at once."""


def call(definition: Definition, site: Site, keywords: dict[str, Datum]) -> Datum:
    if Stream in map(type, site.arguments) and definition.name not in _LAZY:
        site.arguments = [site.listed(each) if type(each) is Stream else each for each in site.arguments]
    action, arguments, keywords = _variant(definition, site, keywords)
    if not keywords and len(arguments) == 1 and not _misfit(action, 1):  # As tanh(x), with nothing to match.
        with Located(site.span):
            return action(site, *arguments)
    own = signature_of(action).parameters
    if "reduction" in own:
        keywords = _with_reduction(site, keywords)
    takes_any = any(each.kind == each.VAR_KEYWORD for each in own.values())
    keywords = {key if takes_any else _ours(key, own): value for key, value in keywords.items()}
    if not takes_any and "dtype" not in own and len(arguments) > 1 and _is_type(site, arguments[-1]):
        keywords["dtype"] = arguments.pop()
    general = {} if takes_any else {key: keywords.pop(key) for key in list(keywords) if key not in own}
    dtype = general.pop("dtype", None)
    wanted = None if dtype is None else number_type(site, dtype)
    site.wants_doubles = wanted and wanted.is_double
    if isinstance(general.get("generator"), RandomSource):
        site.source = general.pop("generator")
    asks, in_place, out = (general.pop(key, None) for key in ("requires_grad", "inplace", "out"))
    _check(definition, action, site, arguments, keywords, general)
    if wanted and definition.name in ("sum", "mean", "prod", "cumsum", "cumprod"):
        arguments[0] = site.cast(arguments[0], wanted.kind)  # These convert first, and then compute.
    with Located(site.span):
        result = action(site, *arguments, **keywords)
        if wanted and result is not None and site.tensor(result).kind is not wanted.kind:
            result = site.cast(result, wanted.kind)
    if wanted and result is not None:
        within_bounds(site, result, wanted)
    if out is not None or (in_place is not None and site.truth(in_place)):
        result = site.write(arguments[0] if out is None else out, result)
    if asks is not None and site.truth(asks):
        return _leaf(site, result)
    return result


@lru_cache(maxsize=4096)
def _misfit(action: Action, count: int, keywords: tuple[str, ...] = ()) -> str | None:
    """What is wrong with a call that has so many arguments, and these keywords."""
    try:
        signature_of(action).bind("site", *range(count), **dict.fromkeys(keywords))
    except TypeError as error:
        return _fault(error)
    return None


def _with_reduction(site: Site, keywords: dict[str, Datum]) -> dict[str, Datum]:
    """Older tutorials say how a loss is reduced with two switches, which PyTorch still puts first."""
    rest = dict(keywords)
    averages, reduces = rest.pop("size_average", None), rest.pop("reduce", None)
    if averages is None and reduces is None:
        return rest
    averages, reduces = (each is None or site.truth(each) for each in (averages, reduces))
    return rest | {"reduction": "none" if not reduces else "mean" if averages else "sum"}


def _leaf(site: Site, result: Datum) -> Tensor:
    leaf = site.tensor(result)
    leaf.kind = Kind.FLOAT
    ask_for_gradient(leaf, site.machine.guards.inputs, None, site.span)
    return leaf


def _variant(
    definition: Definition, site: Site, keywords: dict[str, Datum]
) -> tuple[Action, list[Datum], dict[str, Datum]]:
    if "dim" in keywords and definition.name in ("max", "min"):
        site.library = Library.TORCH  # Whatever the array is, this asks for PyTorch's pair.
    if not definition.variants:
        return definition.action, list(site.arguments), keywords
    tags = site.module, _TAGS.get(site.library, "")
    variant = next(
        (definition.variants[tag] for tag in tags if tag in definition.variants), definition.action
    )
    if variant is None:
        raise site.lacks(f"This library's {definition.name}")
    if not isinstance(variant, str):
        return variant, list(site.arguments), keywords
    first, *names = variant.split()
    if len(site.arguments) > 1 + len(names):
        raise site.error(
            f"{definition.name} takes ({', '.join([first, *names])}), but this call has too many arguments."
        )
    named = dict(zip(names, site.arguments[1:], strict=False))
    own = signature_of(definition.action).parameters
    for key in keywords:
        if _ours(key, own) in named:
            raise site.error(f"{definition.name} is given {key} twice.")
    return definition.action, list(site.arguments[:1]), named | keywords


def _ours(key: str, own: Collection[str]) -> str:
    return key if key in own else next((each for each in _SYNONYMS.get(key, ()) if each in own), key)


def _is_type(site: Site, value: Datum) -> bool:
    if type(value) is str:
        return site.name in ("array", "asarray", "zeros", "ones")
    return type(value) is NumberType or (type(value) is Native and value.name in ("int", "float", "bool"))


def _check(
    definition: Definition,
    action: Action,
    site: Site,
    arguments: list[Datum],
    keywords: dict[str, Datum],
    unknown: dict[str, Datum],
) -> None:
    unknown = {
        key: value for key, value in unknown.items() if value is not None and key not in _WITHOUT_EFFECT
    }
    fault = f"an unknown {next(iter(unknown))}=" if unknown else None
    fault = fault or _misfit(action, len(arguments), tuple(keywords))
    if fault:
        shown = ", ".join(
            "…" if each.kind == each.VAR_POSITIONAL else name
            for name, each in signature_of(action).parameters.items()
        )
        message = f"{definition.name} takes ({shown.partition(', ')[2]}), but this call has {fault}."
        # A library's own function may well have the argument that ours lacks.
        if unknown and site.library:
            raise site.error(message, "Leave it out, or write that step yourself.", "unsupported")
        raise site.error(message)


def _fault(error: TypeError) -> str:
    text = str(error)
    name = text.rpartition(" ")[2].strip("'")
    if text.startswith("missing"):
        return f"no {name}"
    if text.startswith("multiple"):
        return f"{name} twice"
    return f"an unknown {name}=" if "keyword" in text else "too many arguments"
