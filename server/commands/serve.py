"""`backsweep serve`."""

import argparse

from .console import Commands, Exit, complain


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="start the server and open the page")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="default: 8000")
    parser.add_argument("--lessons", metavar="DIR", help="a folder of your own lesson files")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")
    parser.set_defaults(command=_run)


def _run(options: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from ..serve import CannotServeError, serve
    from ..settings import Settings

    given = {
        name: value
        for name, value in vars(options).items()
        if name in Settings.model_fields and value is not None
    }
    try:
        serve(Settings(**given), open_browser=not options.no_browser)
    except ValidationError as error:
        first = error.errors()[0]
        complain("error", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        return Exit.BAD_INPUT
    except CannotServeError as error:
        complain("error", str(error))
        return Exit.FAILED
    return Exit.OK
