"""Millions of numbers as text, with no Python object for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

__all__ = ["format_rows", "tensor_json"]

_ROWS_AT_ONCE = 2**14


def format_rows(template: str, columns: Sequence[NDArray[Any]], between: str = "") -> Iterator[bytes]:
    """The template once for each row, with a number in full for each `%`. Whole numbers have no `.0`."""
    opening, *gaps, closing = template.encode().split(b"%")
    gaps.append(closing + between.encode() + opening)
    markers = [gaps.index(gap) + 1 for gap in gaps]  # control characters, which no text holds
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        numbers = np.stack([column[start : start + _ROWS_AT_ONCE] for column in columns], axis=1).ravel()
        text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
        if numbers.dtype.kind == "f":
            text = text.replace(b".0,", b",")
            if words := [str(number).encode() for number in numbers[~np.isfinite(numbers)].tolist()]:
                text = text.replace(b"null", b"%s") % tuple(words)
        marked = np.frombuffer(text, np.uint8).copy()
        marked[np.flatnonzero(marked == ord(","))] = np.tile(markers, len(numbers) // len(columns))
        text = marked[:-1].tobytes()
        for marker in set(markers):
            text = text.replace(bytes([marker]), gaps[marker - 1])
        yield between.encode() * (start > 0) + opening + text + closing


def tensor_json(tensor: NDArray[Any], written: NDArray[np.bool_]) -> bytes:
    """Nested lists, with null for an unwritten element and a string for one that is not finite."""
    special = written & ~np.isfinite(tensor)
    if tensor.size and not special.any():
        return orjson.dumps(tensor, option=orjson.OPT_SERIALIZE_NUMPY)  # NaN becomes null
    elements = tensor.astype(object)
    elements[special] = [str(number) for number in tensor[special].tolist()]
    return orjson.dumps(elements.tolist())
