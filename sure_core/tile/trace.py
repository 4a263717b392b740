"""The record of one TAXPY: its vector instructions, and the elements under their lanes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sure_core.tile.routes import Instruction, Route, choose_route
from sure_core.tile.tiles import Layout

__all__ = ["Lanes", "Trace"]

_LINES_SHOWN = 8


class Lanes(NamedTuple):
    """An instruction spread out, with a row for each repeat and a column for each lane."""

    dst: NDArray[np.int64]  #: the element under the lane, counted in row-major order
    src0: NDArray[np.int64]
    enabled: NDArray[np.bool_]


class Trace:
    """A sequence of `Instruction`, worked out when first asked for. It prints as a table."""

    HEADER = "#", "mode", "from", "repeats", "strides", "mask"

    def __init__(self, dst: Layout, src0: Layout, scalar: np.floating[Any], target: str, rounding: str):
        self.dst, self.src0, self.scalar, self.target, self.rounding = dst, src0, scalar, target, rounding

    @cached_property
    def _route(self) -> Route:
        return choose_route(self.dst, self.src0, self.target)

    def __len__(self) -> int:
        return len(self._route.instructions)

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self._route.instructions)

    def __getitem__(self, number: int) -> Instruction:
        return self._route.instructions[number]

    @property
    def route(self) -> str:
        """S1 to S7 (same type) or W1 or W2 (widening) on A2/A3; "A5"; or "none" for an empty region."""
        return self._route.name

    @property
    def reason(self) -> str:
        """What the route does, in words."""
        return self._route.reason

    @property
    def corrected(self) -> str:
        """The library's defect that this sequence mends. Empty, and so false, if it is the library's own."""
        return self._route.correction

    @property
    def repeats(self) -> int:
        """The repeats run by all instructions, those implied by a count included."""
        return sum(instruction.repeats for instruction in self)

    @property
    def tail(self) -> int:
        """The lanes enabled in a partial repeat, or 0 if every repeat is full."""
        return max((instruction.mask % self.dst.lanes for instruction in self), default=0)

    @property
    def utilisation(self) -> float:
        """The share of lanes that are enabled, over all repeats."""
        return sum(instruction.elements for instruction in self) / max(1, self.repeats * self.dst.lanes)

    @property
    def operations(self) -> dict[str, int]:
        """Counts by kind. A5 also moves every operand through a register, and widens it there."""
        trips = len(self)
        if self.target != "a5":
            return {"vaxpy": trips}
        conversions = trips if self.dst.dtype != self.src0.dtype else 0
        return {"load": 2 * trips, "predicate": trips, "convert": conversions, "vaxpy": trips, "store": trips}

    def lanes(self, instruction: Instruction) -> Lanes:
        """Decode an instruction as the hardware would, from its starts, strides and mask alone."""
        repeat, lane = np.indices((instruction.repeats, self.dst.lanes), np.int64)
        dst, src0 = (
            start + repeat * stride * tile.block + lane
            for tile, start, stride in zip(
                (self.dst, self.src0), instruction.starts, instruction.strides, strict=True
            )
        )
        place = repeat * self.dst.lanes + lane if instruction.mode == "count" else lane
        return Lanes(dst, src0, place < instruction.mask)

    def touches(self) -> NDArray[np.int64]:
        """How many times each element of dst is written."""
        counts = np.zeros((self.dst.rows, self.dst.columns), np.int64)
        for lanes in map(self.lanes, self):
            np.add.at(counts.reshape(-1), lanes.dst[lanes.enabled], 1)
        return counts

    def rows(self) -> list[tuple[object, ...]]:
        """A row under `HEADER` for each instruction. A long trace keeps only its two ends."""
        rows: list[tuple[object, ...]] = [
            (number, mode, str(divmod(starts[0], self.dst.columns)), repeats, "{}/{}".format(*strides), mask)
            for number, (mode, starts, repeats, strides, mask) in enumerate(self, 1)
        ]
        if len(rows) > _LINES_SHOWN:
            rows[_LINES_SHOWN // 2 : 1 - _LINES_SHOWN // 2] = [("...", "", "", "", "", "")]
        return rows

    def __repr__(self) -> str:
        line = "{:>5}  {:<10}{:<12}{:>7}{:>9}{:>7}".format
        lines = [f"Route {self.route}: {self.reason}"]
        lines += [f"Corrected: {self.corrected}"] if self.corrected else []
        return "\n".join(lines + [line(*row).rstrip() for row in [self.HEADER, *self.rows()]])
