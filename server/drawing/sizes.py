"""How large a box is. That depends on its names and never on its numbers, so boxes keep still."""

from .schema import Box

HEIGHT = 92
ARRAY_HEIGHT = 124
LITERAL_HEIGHT = 36
ROW_HEIGHT = 24
_LETTER = 10.0
_DIGIT = 10.5
_SHORT_STUB = 52
"""Room for x, w₁ and v₁₂ alike, so that formulas of one shape share a layout."""


def title_width(box: Box) -> float:
    stem, subscript, superscript = box["name"]["parts"]
    return _LETTER * (len(stem) + 0.7 * (len(subscript) + len(superscript))) + 4


def stub_width(box: Box) -> float:
    return max(_SHORT_STUB, round(title_width(box) + 24))


def box_size(box: Box, digits: int) -> tuple[float, float]:
    if box["kind"] == "constant" and not box["shape"]:
        return round(30 + _DIGIT * digits), LITERAL_HEIGHT
    title = title_width(box) + _LETTER * len(box["label"]) + 26
    shape = 52 + _LETTER * len("×".join(map(str, box["shape"])))
    numbers = max(100, shape) if box["shape"] else 84 + _DIGIT * digits
    if box.get("listed"):
        numbers = 2 * (48 + _LETTER * digits)
    height = ARRAY_HEIGHT if box["shape"] else HEIGHT
    return round(max(title, numbers)), height + ROW_HEIGHT * ("right" in box)
