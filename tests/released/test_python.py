"""The imports, arguments and flags that the docs show, as c4f1553 released them."""

import inspect
import re
from pkgutil import resolve_name

import pytest
from backsweep.server.cli import main


def parameters_of(thing, known):
    found = inspect.signature(thing).parameters.values() if callable(thing) else []
    # A new `*rest` takes only what was refused before.
    return [each.name for each in found if each.kind is not each.VAR_POSITIONAL or each.name in known]


def test_documented_names_import_and_take_the_same_arguments(released):
    for name, then in released("surface")["imports"].items():
        thing = resolve_name(name)
        assert (parameters_of(thing, then)[: len(then)] if then else []) == then, name


def test_classes_keep_their_attributes(released):
    for name, attributes in released("surface")["attributes"].items():
        kind = resolve_name(name)
        assert set(attributes) <= {*dir(kind), *getattr(kind, "__annotations__", ())}, name


@pytest.mark.parametrize("command", ["serve", "trace", "check", "export"])
def test_commands_keep_their_flags(command, released, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = re.findall(r"(?<![\w-])--?[a-z][-\w.]*\w|(?<![\w-])-[a-z]\b", capsys.readouterr().out)
    assert set(released("surface")["flags"][command]) <= set(flags)
