"""The language: mathematics as people write it, and Python as people paste it.

    text ──lexer──▶ tokens ──parser──▶ tree ──interpreter──▶ Program
                                        └────typesetting───▶ reading

The parser is `expressions`, `brackets`, `operands` and `parser`, each standing on the one before.
So is the interpreter: `evaluator`, `caller` and `interpreter`. `library` has the built-ins.
"""

from .budget import collector_paused
from .calls import Builtin
from .files import decode
from .library import BUILTINS
from .reading import Line, read
from .running import run
from .script import default_output_name
from .spelling import canonical

__all__ = [
    "BUILTINS",
    "Builtin",
    "Line",
    "canonical",
    "collector_paused",
    "decode",
    "default_output_name",
    "read",
    "run",
]
