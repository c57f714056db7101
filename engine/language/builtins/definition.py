"""What a built-in function is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple

from ..runtime.data import ClassObject, Datum, Instance

Action = Callable[..., Datum]
"""It takes the `Site`, then the program's arguments. Its signature lists all that it honours."""


class Builtin(NamedTuple):
    """A function that programs can call, as completion and the reference show it."""

    name: str
    parameters: tuple[str, ...]
    summary: str
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    summary: str
    action: Action
    aliases: tuple[str, ...]
    variants: Mapping[str, Action | str | None]
    """Where a library differs, by `numpy`, `torch` or a module's own tag: its action; or the order of its
    positional arguments, in the action's names; or `None`, if it means something else that we lack.
    """
    decorator: str = ""
    """`property`, for a member of a class that is called without brackets."""

    @cached_property
    def builtin(self) -> Builtin:
        own = list(signature_of(self.action).parameters.values())[1:]
        shown = [each for each in own if each.kind != each.VAR_KEYWORD]
        names = tuple("…" if each.kind == each.VAR_POSITIONAL else each.name for each in shown)
        return Builtin(self.name, names, self.summary, self.aliases)


def define(
    name: str, summary: str, action: Action, aliases: str = "", **variants: Action | str | None
) -> Definition:
    return Definition(name, summary, action, tuple(aliases.split()), variants)


def methods(**actions: Action) -> dict[str, Definition]:
    return {name: define(name, "", action) for name, action in actions.items()}


def properties(**actions: Action) -> dict[str, Definition]:
    return {name: replace(each, decorator="property") for name, each in methods(**actions).items()}


def class_of(name: str, base: ClassObject | None = None, /, **members: Action) -> ClassObject:
    return ClassObject(name, [base] if base else [], dict[str, Datum](methods(**members)))


def constructor(prepare: Action, names: str, by_name: str = "", **defaults: Datum) -> Action:
    """An `__init__` that keeps its arguments as attributes, as PyTorch's do, and then calls `prepare`.

    It takes `names` and then `defaults`, in that order. From `by_name` on, they cannot go by position.
    """
    order = [*names.split(), *defaults]

    def action(site: Any, it: Instance, *given: Datum, **named: Datum) -> None:
        it.attributes |= defaults | dict(zip(order, given, strict=False)) | named
        prepare(site, it)

    return taking(action, ["it", *order], defaults, by_name)


def taking(action: Action, names: Sequence[str], defaults: Mapping[str, Datum], by_name: str = "") -> Action:
    """Say which arguments an action takes after its site, where its own signature is open."""
    kind, parameters = Parameter.POSITIONAL_OR_KEYWORD, list[Parameter]()
    for name in ("site", *names):
        kind = Parameter.KEYWORD_ONLY if name == by_name else kind
        parameters.append(Parameter(name, kind, default=defaults.get(name, Parameter.empty)))
    vars(action)["__signature__"] = Signature(parameters)
    return action


def signature_of(action: Action) -> Signature:
    if "__signature__" not in vars(action):
        vars(action)["__signature__"] = signature(action)
    return vars(action)["__signature__"]
