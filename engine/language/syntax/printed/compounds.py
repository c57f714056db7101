"""Names that print spells with several symbols: the step `Δw`, and the running average `E[g^2]_t`."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from ..spelling import SUBSCRIPTS, spell
from ..tokens import Token

_AVERAGE = re.compile(r"E \[ ((?:Delta)?[A-Za-z]+) \^ (?:2|\{ 2 \}) \] (_\S+) ")
# A page's flattened subscript, as in αt, and its flattened transpose are no factors.
_COEFFICIENT = re.compile(rf"[αβγηλ][α-ω]?(?![ijkntT])[α-ωA-Za-z](?:$|[_'{SUBSCRIPTS}])")


def join_compounds(tokens: list[Token], given: Collection[str]) -> list[Token]:
    names = {token.value for token in tokens if token.kind == "name"}
    tokens = _with_steps(tokens, given) if "Delta" in names else tokens
    return _with_averages(tokens) if "E" in names else tokens


def part_coefficients(tokens: list[Token], given: Collection[str]) -> list[Token]:
    """`ηλw` is a product, unless the text or the request gives a value to all of it."""
    if any(token.kind in ("def", "for") and token.text == token.kind for token in tokens):
        return tokens
    valued = {*given, *(token.value for token, after in pairwise(tokens) if after.kind == "=")}
    result: list[Token] = []
    for token in tokens:
        while token.kind == "name" and token.value not in valued and _COEFFICIENT.match(token.text):
            name = spell(token.text[0])
            result.append(replace(token, value=name, text=token.text[0], end=token.start + 1))
            token = replace(token, value=token.value[len(name) :], text=token.text[1:], start=token.start + 1)
        result.append(token)
    return result


def _with_steps(tokens: list[Token], given: Collection[str]) -> list[Token]:
    """A Δ that has a value, or that stands alone anywhere, is a factor like any other."""
    followers = [after for token, after in pairwise(tokens) if token.value == "Delta"]
    if "Delta" in given or any(each.kind != "name" or each.value[0] == "_" for each in followers):
        return tokens
    result: list[Token] = []
    for token in tokens:
        if result and result[-1].value == "Delta":
            sign = result.pop()
            token = replace(token, value=f"Delta{token.value}", text=sign.text + token.text, start=sign.start)
        result.append(token)
    return result


def _with_averages(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    at = 0
    while at < len(tokens):
        token, ahead = tokens[at], tokens[at : at + 9] if tokens[at].value == "E" else []
        length = 1
        if found := _AVERAGE.match("".join(f"{each.value or each.kind} " for each in ahead)):
            length, name = found[0].count(" "), f"avg{found[1].capitalize()}2{found[2]}"
            token = replace(token, value=name, text=name, end=ahead[length - 1].end)
        result.append(token)
        at += length
    return result
