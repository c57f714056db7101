"""Python's own built-ins, and the methods of its lists and dicts."""

import math
from collections.abc import Iterable, Iterator
from functools import cmp_to_key, reduce
from itertools import product
from operator import length_hint
from typing import Any

from ..runtime.data import (
    ClassObject,
    Datum,
    Instance,
    Native,
    Opaque,
    Ranked,
    Stream,
    is_array,
    is_number,
    misuse,
)
from ..runtime.guards import SIZE
from ..runtime.tensor import PYTHON_TYPES, Kind, Library, Tensor, bare
from .definition import class_of, define, methods
from .site import Site

FORMATTED = Opaque("Formatted text can only be printed.", "For a dict key, write 'W' + str(i).")


def _range(site: Site, start: Datum, stop: Datum = None, step: Datum = 1) -> range:
    first, last = (0, start) if stop is None else (site.integer(start), stop)
    last, stride = site.integer(last, SIZE), site.integer(step, 1)
    if not stride:
        raise site.error("The step of a range cannot be 0.")
    return range(first, last, stride)


def length(site: Site, x: Datum) -> Datum:
    if type(x) is Instance and x.member("__len__"):
        return site.machine.containers.call_special(x, "__len__", [], site.span)
    sized: Any = x
    if not is_array(x) and type(x) not in (dict, str, Ranked):
        raise misuse(x, "a list or an array", site.span)
    return 2 if type(x) is Ranked else len(sized)


def _once(site: Site, items: Iterable[Datum], *sources: Iterable[Datum]) -> Datum:
    """An iterator, which is as long as the shortest of its sources."""
    return site.machine.containers.iterator(items, min(map(length_hint, sources), default=0), site.span)


def _iter(site: Site, items: Datum) -> Datum:
    source = site.machine.containers.iterate(items, site.span)
    return source if type(source) is Stream else _once(site, source, source)


def _zip(site: Site, *lists: Datum, strict: Datum = False) -> Datum:
    parts = [site.machine.containers.iterate(each, site.span) for each in lists]
    site.allocate_list(min(map(length_hint, parts), default=0), len(parts))
    return _once(site, zip(*parts, strict=site.truth(strict)), *parts)


def _enumerate(site: Site, items: Datum, start: Datum = 0) -> Datum:
    source = _iter(site, items)
    return _once(site, enumerate(source, site.integer(start)), source)


def _map(site: Site, function: Datum, items: Datum, *more: Datum) -> Datum:
    source = _zip(site, items, *more)
    return _once(site, (site.machine.invoke(function, each, site.span) for each in source), source)


def _product(site: Site, *lists: Datum) -> Datum:
    parts = list(map(site.listed, lists))
    site.allocate_list(math.prod(map(len, parts)), len(parts))
    return _iter(site, list(product(*parts)))


def _sorted(site: Site, items: Datum, *, key: Datum = None, reverse: Datum = False) -> list[Datum]:
    def compare(a: Datum, b: Datum) -> int:
        is_less = a[0] < b[0] if type(a[0]) is type(b[0]) is str else site.truth(site.apply("lt", a[0], b[0]))
        return -1 if is_less else 0

    listed = site.listed(items)
    keys = listed if key is None else [site.machine.invoke(key, [each], site.span) for each in listed]
    pairs = sorted(zip(keys, listed, strict=True), key=cmp_to_key(compare), reverse=site.truth(reverse))
    return [item for _, item in pairs]


def _str(site: Site, x: Datum = "") -> Datum:
    if is_number(x) and site.tensor(x).kind is Kind.INT and site.tensor(x).library is not Library.TORCH:
        return str(site.integer(x))
    return x if type(x) is str else FORMATTED


def _dict(site: Site, pairs: Datum = (), **entries: Datum) -> dict[Any, Datum]:
    made: dict[Any, Datum] = {}
    for pair in site.listed(list(pairs.items()) if isinstance(pairs, dict) else pairs):
        key, value = site.listed(pair)
        made[site.machine.containers.key(key, site.span)] = value
    return made | entries


def _is_instance(site: Site, x: Datum, kinds: Datum) -> bool:
    if type(kinds) is tuple:
        return any(_is_instance(site, x, each) for each in kinds)
    if type(kinds) is ClassObject:
        return type(x) is Instance and kinds in x.kind.lineage
    name = kinds.name if type(kinds) is Native else ""
    if name in ("list", "tuple", "dict", "str"):
        return type(x).__name__ == name
    if name in ("FloatTensor", "array"):
        return type(x) is Tensor and (x.library is Library.TORCH) == (name != "array")
    if name in ("int", "float", "bool"):
        kind = site.tensor(x).kind if is_number(x) and (type(x) is not Tensor or name == "float") else None
        is_torch = type(x) is Tensor and x.library is Library.TORCH
        return not is_torch and (name, kind) in {
            ("float", Kind.FLOAT),
            ("int", Kind.INT),
            ("int", Kind.BOOL),
            ("bool", Kind.BOOL),
        }
    raise site.lacks("Testing for this type")


def _type(site: Site, x: Datum) -> Datum:
    if type(x) is Instance:
        return x.kind
    if type(x) is Tensor and x.library and (x.ndim or x.library is Library.TORCH):
        return Native("FloatTensor" if x.library is Library.TORCH else "array")
    if type(x) in (list, tuple, dict, str):
        return Native(type(x).__name__)
    if is_number(x) and not site.tensor(x).library:
        return Native(PYTHON_TYPES[site.tensor(x).kind].__name__)
    return Opaque("This type can only be printed.", "Test it with isinstance.")


def _filter(site: Site, function: Datum, items: Datum) -> Datum:
    source, invoke = _iter(site, items), site.machine.invoke
    return _once(site, (each for each in source if site.truth(invoke(function, [each], site.span))))


def _reduce(site: Site, function: Datum, items: Datum, *initial: Datum) -> Datum:
    if not (listed := [*initial[:1], *site.listed(items)]):
        raise site.error("There is nothing to reduce.", "Give it a value to start from.")
    return reduce(lambda a, b: site.machine.invoke(function, [a, b], site.span), listed)


def _set(site: Site, items: Datum = ()) -> dict[Any, None]:
    """The keys of a dict stand for it. Python's order for texts changes from run to run, so any will do."""
    keys = [_key(site, each) for each in site.listed(items)]
    return dict.fromkeys(set(keys) if all(type(each) is int for each in keys) else keys)


def _ord(site: Site, letter: Datum) -> int:
    if type(letter) is not str or len(letter) != 1:
        raise misuse(letter, "one letter", site.span)
    return ord(letter)


PYTHON = (
    define("range", "Whole numbers from start up to, but not including, stop", _range, "xrange trange"),
    define("len", "The length of a list or an array", length),
    define("zip", "Lists taken in step", _zip),
    define("enumerate", "Each item with its position", _enumerate),
    define("reversed", "The items, last first", lambda site, items: _iter(site, site.listed(items)[::-1])),
    define("sorted", "The items in order", _sorted),
    define("map", "A function of each item", _map),
    define("list", "The items as a list", lambda site, items=(): site.listed(items)),
    define("tuple", "The items as a tuple", lambda site, items=(): tuple(site.listed(items)), "Size"),
    define("dict", "A dict of these entries", _dict, "OrderedDict"),
    define("set", "The different ones among the items", _set),
    define("iter", "The items, to be taken one by one", _iter),
    define("next", "The first item that is left",
           lambda site, items: site.machine.containers.take_next(items, site.span)),
    define("ord", "The number of a letter", _ord),
    define("print", "Nothing: printing is passed over", lambda site, *values, **options: None),
    define("slice", "A slice, as in x[start:stop]", lambda site, start, *rest: slice(bare(start), *rest[:2])),
    define("str", "A whole number as text, for a dict's key", _str),
    define("isinstance", "Whether x is of a class", _is_instance),
    define("type", "The class of x, to compare with another", _type),
    define("filter", "The items of which a function is true", _filter),
    define("ndindex", "Every index of a shape",
           lambda site, *sizes: _product(site, *map(range, site.shape(sizes)))),
)  # fmt: skip

PRODUCT = define("product", "", _product)
"""From `itertools`."""

REDUCE = define("reduce", "", _reduce)
"""From `functools`."""


def _remember(site: Site, made: Instance, function: Datum, /, *given: Datum, **named: Datum) -> None:
    made.attributes |= {"func": function, "args": given, "keywords": named}
    made.is_declared = True


def _complete(site: Site, made: Instance, /, *given: Datum, **named: Datum) -> Datum:
    function, first, keywords = made.values("func", "args", "keywords")
    return site.machine.invoke(
        function, [*site.listed(first), *given], site.span, **_dict(site, keywords) | named
    )


PARTIAL = class_of("partial", __init__=_remember, __call__=_complete)
"""From `functools`."""


def _extend(site: Site, items: list[Datum], more: Datum) -> None:
    added = site.listed(more)
    site.machine.arithmetic.budget.allow([len(items) + len(added)], site.span)
    items += added


def _insert(site: Site, items: list[Datum], position: Datum, item: Datum) -> None:
    site.allocate_list(len(items) + 1)
    items.insert(site.integer(position), item)


def _reverse(site: Site, items: list[Datum]) -> None:
    items[:] = site.listed(items)[::-1]


def _update(site: Site, entries: dict[Any, Datum], pairs: Datum = (), **more: Datum) -> None:
    entries |= _dict(site, pairs, **more)
    site.allocate_list(len(entries))


def _key(site: Site, key: Datum) -> Any:
    return site.machine.containers.key(key, site.span)


def _places(site: Site, items: Datum, wanted: Datum) -> Iterator[int]:
    for at, each in enumerate(site.listed(items)):
        if is_number(each) and is_number(wanted):
            is_same = site.truth(site.apply("eq", each, wanted))
        else:
            is_same = each is wanted or _key(site, each) == _key(site, wanted)
        if is_same:
            yield at


def _index(site: Site, items: Datum, item: Datum) -> int:
    if (at := next(_places(site, items, item), None)) is None:
        raise site.error("This is not among the items.", code="index")
    return at


def _remove(site: Site, items: list[Datum], item: Datum) -> None:
    del items[_index(site, items, item)]


TUPLE_METHODS = methods(index=_index, count=lambda site, items, item: len(list(_places(site, items, item))))
LIST_METHODS = TUPLE_METHODS | methods(
    remove=_remove,
    append=lambda site, items, item: _extend(site, items, [item]),
    extend=_extend,
    insert=_insert,
    reverse=_reverse,
    pop=lambda site, items, position=-1: items.pop(site.integer(position)),
    copy=lambda site, items: site.listed(items),
    clear=lambda site, items: items.clear(),
)
DICT_METHODS = methods(
    get=lambda site, entries, key, default=None: entries.get(_key(site, key), default),
    pop=lambda site, entries, key, default=None: entries.pop(_key(site, key), default),
    setdefault=lambda site, entries, key, default=None: entries.setdefault(_key(site, key), default),
    keys=lambda site, entries: site.listed(entries),
    values=lambda site, entries: site.listed(list(entries.values())),
    items=lambda site, entries: site.listed(list(entries.items())),
    add=lambda site, entries, key: _update(site, entries, [(key, None)]),
    copy=_dict,
    update=_update,
)


def formatted(site: Site, template: str, fields: list[Datum], marks: tuple[str, ...]) -> Datum:
    """Text is filled in only as far as a dict's key needs: with counters and texts."""
    parts = [template]
    for mark in marks:
        parts = [piece for part in parts for piece in part.split(mark)]
    texts: list[Any] = [_str(site, each) if type(bare(each)) in (int, str) else FORMATTED for each in fields]
    if len(parts) != len(fields) + 1 or FORMATTED in texts or marks[0][0] in "".join(parts):
        return FORMATTED
    site.allocate_list(len(template) + sum(map(len, texts)))
    return "".join(part + text for part, text in zip(parts, [*texts, ""], strict=True))
