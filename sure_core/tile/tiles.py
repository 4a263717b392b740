"""Tiles: row-major blocks of memory with a valid region."""

from __future__ import annotations

from math import gcd
from operator import index
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sure_core.errors import LimitError, SpecError

__all__ = ["BLOCK_BYTES", "FLOAT", "HALF", "REPEAT_BYTES", "Layout", "Tile", "require_tile"]

BLOCK_BYTES = 32
REPEAT_BYTES = 8 * BLOCK_BYTES
HALF, FLOAT = np.dtype(np.float16), np.dtype(np.float32)
_MOST_ELEMENTS = 2**24  # refused before allocating; `taxpy` applies each target's own, far lower limit

# `Tile.empty` holds these bits: a signalling NaN, which no arithmetic produces.
# Looking for them notices every way of filling a tile, and a fill that stops short.
_UNWRITTEN: dict[np.dtype[Any], np.unsignedinteger[Any]] = {
    HALF: np.uint16(0x7DAD),
    FLOAT: np.uint32(0x7FADDEAD),
}


class Layout(NamedTuple):
    """Everything about a tile that the choice of instructions depends on."""

    rows: int
    columns: int
    dtype: np.dtype[Any]
    valid: tuple[int, int]
    static: bool

    @property
    def block(self) -> int:
        """The number of elements in a block."""
        return BLOCK_BYTES // self.dtype.itemsize

    @property
    def lanes(self) -> int:
        """The number of elements in a repeat."""
        return REPEAT_BYTES // self.dtype.itemsize

    @property
    def pitch(self) -> int:
        """The length of a row, in blocks."""
        return self.columns // self.block

    def __str__(self) -> str:
        valid = f"{self.valid[0]}×{self.valid[1]}{' static' * self.static}"
        return f"{self.rows}×{self.columns} {self.dtype}, valid {valid}"


def _extents(name: str, pair: Any) -> tuple[int, int]:
    try:
        rows, columns = map(index, pair)
    except (TypeError, ValueError):
        raise SpecError(f"{name} is {pair!r}", repair="Give two integers: (rows, columns).") from None
    if min(rows, columns) < 0:
        raise SpecError(f"{name} is {rows}×{columns}", repair="An extent cannot be negative.")
    return rows, columns


class Tile:
    """A 2-D NumPy array, shared and not copied, whose top-left `valid` rectangle takes part in instructions.

    `valid` defaults to the whole array. `static=True` says that the valid width is known at compile time,
    which can change the instructions issued but never the result. A row must fill whole 32-byte blocks.
    """

    def __init__(
        self,
        array: NDArray[Any],
        valid: tuple[int, int] | None = None,
        *,
        location: str = "Vec",
        static: bool = False,
    ) -> None:
        if not isinstance(array, np.ndarray) or array.ndim != 2 or not array.nbytes:
            found = f"shape {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__
            raise SpecError(f"a tile needs a 2-D NumPy array that is not empty; got {found}")
        if not array.flags.c_contiguous:
            raise SpecError(
                "the array is not contiguous and row-major",
                repair="Wrap the whole array and choose a corner with valid=, or use np.ascontiguousarray.",
            )
        rows, columns = array.shape
        if columns * array.itemsize % BLOCK_BYTES:
            padded = columns + -columns % (BLOCK_BYTES // gcd(BLOCK_BYTES, array.itemsize))
            raise SpecError(
                f"misaligned rows: {columns} {array.dtype} elements take {columns * array.itemsize} bytes, "
                f"which is not a multiple of {BLOCK_BYTES}",
                repair=f"Pad each row to {padded} elements and pass valid=({rows}, {columns}).",
            )
        m, n = (rows, columns) if valid is None else _extents("the valid shape", valid)
        if m > rows or n > columns:
            raise SpecError(
                f"the valid shape {m}×{n} does not fit in a {rows}×{columns} tile",
                repair="Shrink the valid region, or wrap a larger array.",
            )
        if static and not n:
            raise SpecError("a static valid width is 0", repair="Only a dynamic width may be empty.")
        self.location = location
        self._data = array
        self._region = np.asarray(array)[:m, :n]
        self._layout = Layout(rows, columns, array.dtype, (m, n), bool(static))
        self._may_be_unwritten = False

    @classmethod
    def empty(
        cls,
        shape: tuple[int, int],
        dtype: DTypeLike = np.float32,
        valid: tuple[int, int] | None = None,
        *,
        location: str = "Vec",
        static: bool = False,
    ) -> Tile:
        """A tile that cannot be read until `tload`, or a write to `data`, fills its valid region."""
        if dtype not in (HALF, FLOAT):
            raise SpecError(f"an empty tile cannot hold {dtype!r}", repair="Use np.float16 or np.float32.")
        rows, columns = _extents("the shape", shape)
        if rows * columns > _MOST_ELEMENTS:
            raise LimitError(f"a {rows}×{columns} tile fits no buffer", repair="Cut the data into tiles.")
        tile = cls(np.empty((rows, columns), dtype), valid, location=location, static=static)
        mark = _UNWRITTEN[tile.data.dtype]
        tile.data.view(mark.dtype).fill(mark)
        tile._may_be_unwritten = True
        return tile

    @property
    def data(self) -> NDArray[Any]:
        """The whole array."""
        return self._data

    @property
    def region(self) -> NDArray[Any]:
        """A view of the valid region."""
        return self._region

    @property
    def valid(self) -> tuple[int, int]:
        """The shape of the valid region."""
        return self._layout.valid

    @property
    def layout(self) -> Layout:
        """The tile's shape, type and valid region, without its contents."""
        return self._layout

    def __repr__(self) -> str:
        return f"Tile({self._layout}, in {self.location})"


def require_tile(name: str, tile: Tile, *, read: bool, written: bool) -> None:
    """Refuse an operand that is no tile, is read before it has been filled, or cannot be written."""
    if not isinstance(tile, Tile):
        raise SpecError(f"{name} is of type {type(tile).__name__}", repair="Wrap it: Tile(array).")
    if written and not tile._data.flags.writeable:
        raise SpecError(f"{name} wraps a read-only array", repair="Wrap a copy of it.")
    if read and tile._may_be_unwritten:
        mark = _UNWRITTEN[tile._data.dtype]
        unwritten = tile._region.view(mark.dtype) == mark
        if unwritten.any():
            row, column = np.argwhere(unwritten)[0]
            raise SpecError(
                f"{name} is not initialised: element ({row}, {column}) was never filled",
                repair=f"Fill its valid region first, with tload or with {name}.data[...] = values.",
            )
        tile._may_be_unwritten = False
