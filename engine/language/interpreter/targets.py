"""Whether a write to an expression can reach memory that has a name."""

from ..syntax import tree

_VIEWS = frozenset(
    {"detach", "numpy", "cpu", "view", "view_as", "reshape", "flatten", "ravel", "squeeze", "unsqueeze"}
    | {"t", "transpose", "permute", "diagonal", "narrow", "select"}
)


def is_place(part: tree.Expression) -> bool:
    """In `w.data[0]` it does, so that `.data` must be no copy. In `2*w.data` it does not."""
    match part:
        case tree.Attribute(owner=inner) | tree.Index(owner=inner) | tree.Bracketed(inner=inner):
            return is_place(inner)
        case tree.Call(callee=tree.Attribute(name=name, owner=inner)) if name in _VIEWS or name.endswith("_"):
            return is_place(inner)
        case tree.Call():  # It may hand out what an object holds, as `net.parameters()` does.
            return not any(
                isinstance(each, tree.Attribute) and each.name in ("data", "detach") for each in part.walk()
            )
        case _:
            return isinstance(part, tree.Identifier)
