"""Which vector instructions cover a valid region, on each target."""

from __future__ import annotations

from typing import NamedTuple

from sure_core.tile.tiles import Layout

__all__ = ["Instruction", "Route", "choose_route"]

LARGEST_FIELD = 255  # of a repeat count, and of a repeat stride


class Instruction(NamedTuple):
    """One `vaxpy`. Pairs give dst first, then src0."""

    mode: str  #: "norm" or "count" on A2/A3, "predicate" on A5
    starts: tuple[int, int]  #: the first element of each tile, counted in row-major order
    repeats: int  #: how many run; in count mode the hardware derives this, and the argument passed is 0
    strides: tuple[int, int]  #: blocks from the start of one repeat to the start of the next
    mask: int  #: the lanes enabled in each repeat; in count mode, the elements in the whole instruction

    @property
    def elements(self) -> int:
        """How many elements it updates."""
        return self.mask if self.mode == "count" else self.mask * self.repeats


class Route(NamedTuple):
    """A way to cover the region. `correction` names the defect, if the library's own way had to be mended."""

    name: str
    reason: str
    instructions: list[Instruction]
    correction: str = ""


class _Region:
    """The valid region of two tiles, and the pieces that all routes are made of."""

    def __init__(self, dst: Layout, src: Layout) -> None:
        self.dst, self.src = dst, src
        self.height, self.width = dst.valid
        self.lanes = dst.lanes
        self.full, self.tail = divmod(self.width, self.lanes)
        self.wide = max(dst.pitch, src.pitch) > LARGEST_FIELD
        self.rows = range(self.height)
        self.bands = range(0, self.height, LARGEST_FIELD)
        self.columns = range(0, self.width, self.lanes)

    def _starts(self, row: int, column: int) -> tuple[int, int]:
        return row * self.dst.columns + column, row * self.src.columns + column

    def along(self, mode: str, row: int, column: int, repeats: int, mask: int) -> Instruction:
        """Repeats that follow one another in memory."""
        strides = self.lanes // self.dst.block, self.lanes // self.src.block
        return Instruction(mode, self._starts(row, column), repeats, strides, mask)

    def counted(self, row: int, count: int) -> Instruction:
        return self.along("count", row, 0, -(-count // self.lanes), count)

    def single(self, row: int, column: int, mode: str = "norm") -> Instruction:
        return self.along(mode, row, column, 1, min(self.lanes, self.width - column))

    def strip(self, row: int, column: int) -> Instruction:
        """One repeat for each row of a band."""
        repeats, mask = min(LARGEST_FIELD, self.height - row), min(self.lanes, self.width - column)
        return Instruction("norm", self._starts(row, column), repeats, (self.dst.pitch, self.src.pitch), mask)

    def by_counts(self) -> list[Instruction]:
        return [self.counted(row, self.width) for row in self.rows]

    def by_strips(self) -> list[Instruction]:
        return [self.strip(row, column) for row in self.bands for column in self.columns]

    def by_rows(self) -> list[Instruction]:
        """The full repeats of each row, then the tails."""
        heads = [
            self.along("norm", row, done * self.lanes, min(LARGEST_FIELD, self.full - done), self.lanes)
            for row in self.rows
            for done in range(0, self.full, LARGEST_FIELD)
        ]
        if not self.tail:
            return heads
        column = self.full * self.lanes
        if self.wide:
            return heads + [self.single(row, column) for row in self.rows]
        return heads + [self.strip(row, column) for row in self.bands]


def _flat(region: _Region) -> Route:
    dst, lanes, count = region.dst, region.lanes, region.height * region.width
    if (dst.columns > lanes and dst.columns % lanes) or dst.rows * dst.columns > LARGEST_FIELD * lanes:
        return Route("S1", "the region is one run of memory, given as a count", [region.counted(0, count)])
    full, tail = divmod(count, lanes)
    head = [region.along("norm", 0, 0, full, lanes)]  # issued even when it has no repeats
    rest = [region.along("norm", 0, full * lanes, 1, tail)] if tail else []
    return Route("S2", "the region is one run of memory, cut into repeats", head + rest)


def _same_type(region: _Region) -> Route:
    dst, lanes, tiles = region.dst, region.lanes, (region.dst, region.src)
    if all(t.static and t.columns == region.width for t in tiles) or all(t.rows == 1 for t in tiles):
        return _flat(region)
    if all(t.rows <= dst.columns // lanes for t in tiles):
        if region.tail:
            return Route("S3", "few long rows, each given as a count", region.by_counts())
        defect = "the library's repeat count overflows 8 bits" if region.full > LARGEST_FIELD else ""
        return Route("S4", "few long rows, each a whole number of repeats", region.by_rows(), defect)
    if dst.rows <= LARGEST_FIELD and not region.wide:
        return Route("S5", "strips, with one repeat for each row", region.by_strips())
    if dst.rows > lanes:
        return Route("S6", "too tall or wide for single strips: rows first, then tails", region.by_rows())
    defect = f"the library misses every column after the first {lanes}" if region.width > lanes else ""
    return Route("S7", "rows too far apart for a stride: one row at a time", region.by_rows(), defect)


def _widening(region: _Region) -> Route:
    if region.wide:
        return Route("W1", "rows too far apart for a stride, each given as a count", region.by_counts())
    if region.full > region.height:
        return Route("W1", "more full strips than rows, so each row is given as a count", region.by_counts())
    return Route("W2", "strips, with one repeat for each row", region.by_strips())


def choose_route(dst: Layout, src: Layout, target: str) -> Route:
    """The instructions that the target's library issues for these two tiles."""
    if 0 in dst.valid:
        return Route("none", "the valid region is empty", [])
    region = _Region(dst, src)
    if target == "a5":
        trips = [region.single(row, column, "predicate") for row in region.rows for column in region.columns]
        return Route("A5", "one register at a time along each row", trips)
    return _same_type(region) if dst.dtype == src.dtype else _widening(region)
