"""TeX for names, numbers and operations, with no more brackets than a reader needs."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# How tightly a piece of TeX holds together, loosest first.
COMPARISON, SUM, SIGNED, PRODUCT, POWER, CALL, ATOM = range(7)

GREEK = {
    name: unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {spelled}")
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
        "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    )
    for spelled in [name.upper().replace("LAMBDA", "LAMDA")]
}
"""The letters that TeX has a command for, by that command's name."""

_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}


class Tex(NamedTuple):
    """A piece of TeX and how tightly it holds together."""

    text: str
    level: int = ATOM

    def within(self, level: int) -> str:
        """The text, bracketed if it holds together less tightly than `level`."""
        return self.text if self.level >= level else bracket(self.text)


class Form(NamedTuple):
    """How an operation is typeset. In `template`, `#1` is the first operand."""

    template: str
    level: int = CALL
    needs: tuple[int, ...] = ()
    """The level each operand needs to go without brackets."""

    def fill(self, operands: Sequence[Tex]) -> Tex:
        needs = self.needs or [COMPARISON] * len(operands)
        parts = [operand.within(need) for operand, need in zip(operands, needs, strict=True)]
        return Tex(re.sub(r"#(\d)", lambda slot: parts[int(slot[1]) - 1], self.template), self.level)


def infix(sign: str, level: int) -> Form:
    """An operator that groups to the left. A signed right operand is bracketed: a − (−b)."""
    return Form(f"#1 {sign} #2", level, (level, max(level + 1, PRODUCT * (level == SUM))))


def bracket(text: str) -> str:
    """Round brackets that grow only around something tall."""
    return rf"\left({text}\right)" if r"\frac" in text else f"({text})"


def call(name: str, operands: Sequence[Tex]) -> Tex:
    """A function by name: tanh(x)."""
    arguments = bracket(", ".join(operand.text for operand in operands))
    return Tex(rf"\operatorname{{{escape(name)}}}{arguments}", CALL)


def product(left: Tex, right: Tex) -> Tex:
    """Factors side by side where that cannot be misread, and with a dot where it could."""
    first, second = left.within(SIGNED), right.within(PRODUCT + 1)
    wordy = re.search(r"\\mathit\{[^{}]*\}(\{\})?(_\{.*\})?$", first) or second.startswith(r"\mathit")
    numeric = second[0].isdigit() or second.startswith(r"\frac")
    looks_like_a_call = second.startswith(("(", r"\left(")) and not re.search(r"[\d)]$", first)
    sign = r" \cdot " if wordy or numeric or looks_like_a_call else r"\,"
    return Tex(first + sign + second, SIGNED if left.level == SIGNED else PRODUCT)


def escape(text: str) -> str:
    """User text as TeX that shows it and does nothing else."""
    return re.sub(r"[\\^~{}$&#_%]", lambda found: _ESCAPES.get(found[0], "\\" + found[0]), text)


def name_tex(name: str) -> Tex:
    """A variable as a textbook would set it: `w1` is w₁, `y_hat` is ŷ and `beta` is β."""
    if accented := re.fullmatch(r"([^\W_]+)_(hat|bar|tilde)(?:_([^\W_]+))?", name):
        stem, accent, index = accented.groups()
        return Tex(rf"\{accent}{{{_word(stem)}}}" + (f"_{{{_word(index)}}}" if index else ""))
    if indexed := re.fullmatch(r"([^\W_]+)_([^\W_]{1,4})", name):
        return Tex(f"{_word(indexed[1])}_{{{_word(indexed[2])}}}")
    if numbered := re.fullmatch(r"([^\W\d_]+)(\d+)", name):
        # The empty group draws nothing, and keeps `w1` apart from `w_1` when it is read back.
        return Tex(f"{_word(numbered[1])}{{}}_{{{numbered[2]}}}")
    return Tex(_word(name))


def _word(word: str) -> str:
    if word in GREEK:
        return "\\" + word
    return word if word.isalnum() and (len(word) == 1 or word.isdigit()) else rf"\mathit{{{escape(word)}}}"


def number_tex(number: float, digits: int | None = None) -> Tex:
    """A number, exactly or to so many significant digits."""
    if math.isnan(number):
        return Tex(r"\mathrm{NaN}")
    if number < 0:
        return Tex("-" + number_tex(-number, digits).text, SIGNED)
    if math.isinf(number):
        return Tex(r"\infty")
    written = repr(abs(float(number))) if digits is None else f"{abs(number):.{digits}g}"
    mantissa, _, exponent = written.removesuffix(".0").partition("e")
    return Tex(rf"{mantissa} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else Tex(mantissa)
