"""A `.sure` text, and places in it."""

from __future__ import annotations

import re

from lark import Token

from sure_core.errors import MAX_FILE_BYTES, LimitError, Position, SpecError

__all__ = ["NUMBER", "Source", "check_file_size", "position_in", "quoted"]

NUMBER = r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
_COMMENT = re.compile(r"/(?:/[^\n]*|\*.*?(?:\*/|(?P<unclosed>\Z)))", re.DOTALL)
_WORD = re.compile(r"[\w.]{1,41}|.", re.DOTALL)


def quoted(word: str) -> str:
    """A word as a message shows it: short, and with no control character."""
    return repr(word[:40] + "…" * (len(word) > 40))


def position_in(file: str, text: str, offset: int) -> Position:
    """The line and column of an offset."""
    return Position(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset), text)


def check_file_size(size: int, file: str) -> None:
    """Refuse a text that is too long."""
    if size > MAX_FILE_BYTES:
        cause = f"this file has {size:,} bytes; the limit is {MAX_FILE_BYTES // 2**20} MB"
        repair = "Give large tensors at run time, as in --data X=x.npy."
        raise LimitError(cause, Position(file, 1, 1, ""), repair)


class Source:
    """`text` is what the reader wrote. `code` has the same layout, with its comments blanked."""

    def __init__(self, text: str, file: str) -> None:
        check_file_size(len(text), file)
        self.file = file
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.code = _COMMENT.sub(self._blank, self.text).replace("−", "-")

    def _blank(self, comment: re.Match[str]) -> str:
        if comment["unclosed"] is not None:
            raise self.fault(comment.start(), "this comment is never closed", "End it with '*/'.")
        return "\n".join(" " * len(line) for line in comment[0].split("\n"))

    def at(self, place: Token | int) -> Position:
        """The position of a token, or of an offset in the text."""
        if isinstance(place, Token):
            return Position(self.file, place.line or 1, place.column or 1, self.text)
        return position_in(self.file, self.text, place)

    def found(self, offset: int) -> str:
        """What stands at an offset, for a message."""
        word = _WORD.match(self.code, offset)
        return quoted(word[0]) if word else "the end of the file"

    def fault(self, place: Token | int, cause: str, repair: str) -> SpecError:
        """An error to raise at a token or an offset."""
        return SpecError(cause, self.at(place), repair)

    def over_limit(self, place: Token | int, asked: str, limit: int, repair: str) -> LimitError:
        """An error to raise for a request past a limit."""
        return LimitError(f"{asked}; the limit is {limit:,}", self.at(place), repair)
