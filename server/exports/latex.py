"""Any text as ASCII that pdfLaTeX sets with its base fonts, and that does nothing but show."""

import unicodedata

from ...engine.notation import GREEK
from ..drawing.schema import Name

# OT1 fonts have other glyphs at the places of most of these, so they come from the math fonts.
_SYMBOLS = {
    "\\": r"\backslash", "{": r"\{", "}": r"\}", "<": "<", ">": ">", "|": "|", "^": r"\wedge", "~": r"\sim",
    "−": "-", "×": r"\times", "÷": r"\div", "·": r"\cdot", "√": r"\surd", "∞": r"\infty", "∂": r"\partial",
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "…": r"\ldots", "–": "-", '"': "''", "`": r"\grave{}",
}  # fmt: skip
_LETTERS = {"ß": r"\ss", "æ": r"\ae", "Æ": r"\AE", "ø": r"\o", "Ø": r"\O", "œ": r"\oe", "Œ": r"\OE"}
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip


def text(given: str) -> str:
    """For text mode. A character that the fonts lack is set as its code point."""
    pieces: list[str] = []
    for character in unicodedata.normalize("NFC", given):
        base, *marks = unicodedata.normalize("NFD", character)
        if character in _ACCENTS and pieces:
            marks = [character]
        elif marks and all(mark in _ACCENTS for mark in marks):
            pieces.append(_character(base))
        else:
            pieces.append(_character(character))
            continue
        for mark in marks:
            pieces[-1] = _accented(pieces[-1], mark)
    return "".join(pieces)


def name(given: Name) -> str:
    """In italics, with its subscript and its superscript."""
    stem, subscript, superscript = given["parts"]
    scripts = "".join(
        rf"{sign}{{\textrm{{{text(part)}}}}}" for sign, part in (("_", subscript), ("^", superscript)) if part
    )
    return rf"$\textrm{{\itshape {text(stem)}\/}}{scripts}$"


def _accented(piece: str, mark: str) -> str:
    if piece.startswith(r"\ensuremath") and (
        accent := {"^": "hat", "~": "tilde", "=": "bar"}.get(_ACCENTS[mark])
    ):
        return rf"\ensuremath{{\{accent}{{{piece}}}}}"
    return rf"\{_ACCENTS[mark]}{{{piece}}}"


def _character(character: str) -> str:
    if math := _SYMBOLS.get(character) or _greek(character):
        return rf"\ensuremath{{{{{math}}}}}"
    if character in "#$%&_":
        return "\\" + character
    if character in _LETTERS:
        return f"{{{_LETTERS[character]}}}"
    if " " <= character <= "~":
        return character
    return rf"{{\upshape\scriptsize[U+{ord(character):04X}]}}"


def _greek(character: str) -> str | None:
    return next((f"\\{name}" for name, letter in GREEK.items() if letter == character), None)
