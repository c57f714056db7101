"""The `backsweep` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from pydantic import ValidationError

from .serve import CannotServeError, serve
from .settings import Settings


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="backsweep", description="Watch backpropagation, one edge at a time."
    )
    parser.add_argument("--version", action="version", version=version("backsweep"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serving = commands.add_parser("serve", help="start the server and open the page")
    serving.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    serving.add_argument("--port", type=int, help="default: 8000")
    serving.add_argument("--no-browser", action="store_true", help="do not open the page")
    serving.set_defaults(command=_serve)
    options = parser.parse_args(arguments)
    try:
        return options.command(options)
    except KeyboardInterrupt:
        return 130


def _serve(options: argparse.Namespace) -> int:
    given = {
        name: value
        for name, value in vars(options).items()
        if name in Settings.model_fields and value is not None
    }
    try:
        serve(Settings(**given), open_browser=not options.no_browser)
    except ValidationError as error:
        first = error.errors()[0]
        print(f"backsweep: {'.'.join(map(str, first['loc']))}: {first['msg']}", file=sys.stderr)
        return 2
    except CannotServeError as error:
        print(f"backsweep: {error}", file=sys.stderr)
        return 1
    return 0
