"""The numbers of a `data` statement, read an array at a time."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import MAX_RANK
from sure_core.language.source import NUMBER, Source, quoted

__all__ = ["read_numbers"]

# A sign may stand apart from its digits only where it cannot be taken for a subtraction.
_GAP = r"\s*+(?:[+-]\s++(?=[0-9.]))?+"
_WELL_FORMED = re.compile(rf"{_GAP}(?:\{{{_GAP}|(?:[+-]?{NUMBER}(?![^\s,}}])|\}})\s*+(?:,{_GAP})?+)*+")
_SPACED = bytes(c if chr(c) in "0123456789.eE+-" else ord(" ") for c in range(256))


def read_numbers(source: Source, start: int, end: int) -> NDArray[np.float64]:
    """One number as a 0-d array, or braces as an array with one axis for each level."""
    good = _WELL_FORMED.match(source.code, start, end)
    stop = good.end() if good else start
    raw = source.code[start:stop].encode("ascii", "replace")  # only white space can be outside ASCII
    characters, spaced = np.frombuffer(raw, np.uint8), raw.translate(_SPACED)
    if b"- " in spaced or b"+ " in spaced:
        spaced = re.sub(rb"([+-])( +)", rb"\2\1", spaced)
    in_number = np.frombuffer(b" " + spaced, np.uint8) != ord(" ")
    starts = in_number[1:] > in_number[:-1]
    marks = starts | (characters == ord("{")) | (characters == ord("}"))
    skeleton = np.where(starts, np.uint8(ord("n")), characters)[marks].tobytes()

    def offset(mask: NDArray[np.bool_], number: int) -> int:
        places = np.flatnonzero(mask)
        return start + int(places[number]) if number < len(places) else start + len(raw.rstrip())

    rank = len(skeleton) - len(skeleton.lstrip(b"{"))
    if rank > MAX_RANK:
        raise source.over_limit(start, f"these braces nest {rank:,} deep", MAX_RANK, "Write one flat list.")
    shape, regular = _first_rows(skeleton, rank)
    if stop < end and not skeleton.startswith(regular):
        word = re.split(r"(?<=.)[\s,}]", source.code[stop:end][:50])[0]
        repair = "Data holds plain numbers, as in { -2, 0.5, 1e-3 }, with commas or spaces between them."
        raise source.fault(stop, f"expected a number, but found {quoted(word)}", repair)
    if stop < end or skeleton != regular:
        shorter = min(len(skeleton), len(regular))
        differ = np.frombuffer(skeleton, np.uint8, shorter) != np.frombuffer(regular, np.uint8, shorter)
        place = offset(marks, int(differ.argmax()) if differ.any() else shorter)
        if skeleton.startswith(regular):
            repair = "End the statement with ';', and put a list of numbers between one pair of braces."
            raise source.fault(place, "expected ';' after the data", repair)
        if skeleton.count(b"{") > skeleton.count(b"}"):
            raise source.fault(start, "these braces are never closed", "Add the missing '}'.")
        raise source.fault(place, "this data is ragged", "Give every row the same length and depth.")
    values = np.fromstring(spaced, np.float64, sep=" ") if starts.any() else np.zeros(0)
    if not np.isfinite(values).all():
        place = offset(starts, int(np.isinf(values).argmax()))
        raise source.fault(place, "this number is too large", "Keep numbers below 1.7e308.")
    return values.reshape(shape)


def _first_rows(skeleton: bytes, rank: int) -> tuple[list[int], bytes]:
    """The shape that the first row at each level implies, and the skeleton that this shape has.

    A skeleton is the data with an `n` for each number and no spacing: `{{nn}{nn}}`.
    """
    shape: list[int] = []
    row = b"n"
    for level in reversed(range(rank)):
        closers = b"}" * (rank - level)
        length = skeleton.find(closers) + len(closers) if closers in skeleton else len(skeleton) + 1
        shape.insert(0, (length - level - 2) // len(row))
        row = b"{" + row * shape[0] + b"}"
    return shape, row
