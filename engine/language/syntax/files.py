"""The text of a program file."""

from ...problems import ProgramError


def decode(data: bytes) -> str:
    """UTF-8, with or without a byte order mark."""
    text = data.decode("utf-8-sig", "replace")
    # UTF-16 without a mark is valid UTF-8, but for its zeros. A notebook's output may hold a real U+FFFD.
    if text.count("\ufffd") > data.count("\ufffd".encode()) or "\0" in text:
        raise ProgramError("request", "The text's encoding is not UTF-8.", hint="Save it as UTF-8.")
    return text
