"""The integer points of a domain, held as runs along one direction, never one by one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import MAX_INTEGER, LimitError
from sure_core.polyhedra.affine import Point, Row, dot, units

__all__ = ["CHUNK", "Integers", "Loops", "Point", "Points", "apply_rows", "chunks", "ragged_range"]

Integers = NDArray[np.signedinteger[Any]]

CHUNK = 2**15  # temporaries of this length stay in the cache, and never cost a page fault
_FEW = 512  # up to this many points or runs, the number of array calls matters more than their length


def chunks(length: int, size: int | None = None) -> Iterator[slice]:
    """Slices that cover `range(length)`, each of `size` or else `CHUNK`."""
    size = size or CHUNK
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def ragged_range(starts: Integers, lengths: Integers, step: int = 1) -> Integers:
    """`start, start + step, ...` for each start and length, joined end to end."""
    joined: Integers = (starts - step * (lengths.cumsum() - lengths)).repeat(lengths.astype(np.intp))
    if step:
        joined += step * np.arange(len(joined), dtype=np.int64)
    return joined


def _farthest(columns: Integers) -> int:
    return int(abs(columns).max(initial=1))


def _check_reach(row: Row, columns: Integers, farthest: int) -> None:
    """Refuse a form that could overflow at these points. The first test is a quick bound on the second."""
    if sum(map(abs, row[0])) * farthest + abs(row[1]) > MAX_INTEGER:
        reach = abs(columns).max(axis=1, initial=1).tolist()
        if dot(map(abs, row[0]), reach) + abs(row[1]) > MAX_INTEGER:
            raise LimitError("a coordinate or a step passes the limit of 2^61", repair="Use smaller numbers.")


def _apply(row: Row, columns: Integers) -> Any:
    return np.array(row[0], np.int64) @ columns + row[1]


def apply_rows(rows: Sequence[Row], columns: Integers) -> Integers:
    """Each row's form at each point, as [rows, points], given the points as [rank, points]."""
    farthest = _farthest(columns)
    for row in rows:
        _check_reach(row, columns, farthest)
    matrix = np.array([(*slopes, offset) for slopes, offset in rows], np.int64).reshape(-1, len(columns) + 1)
    values: Integers = matrix[:, :-1] @ columns + matrix[:, -1:]
    return values


class Loops(NamedTuple):
    """Nested loops, outermost first. Each counts a form of the indices, and `steps` adds one to it alone."""

    counters: tuple[Point, ...]
    steps: tuple[Point, ...]


class Points:
    """Runs of points, in the order of `loops`: run r is `first[:, r]` and `lengths[r] - 1` steps from it."""

    def __init__(self, first: Integers, lengths: Integers, loops: Loops) -> None:
        self.first, self.lengths, self.loops, self.step = first, lengths, loops, loops.steps[-1]
        self._stops = lengths.cumsum()
        self._count = int(self._stops[-1]) if len(lengths) else 0

    def __len__(self) -> int:
        return self._count

    @cached_property
    def ends(self) -> Integers:
        """Ends of runs, as [rank, ends], among which every affine form has its extremes.

        Where there are many runs, one that lies midway between its neighbours is left out.
        """
        first, lengths = self.first, self.lengths
        if len(lengths) > _FEW:
            kept = np.zeros(len(lengths), bool)
            kept[0] = kept[-1] = True
            for row in *first, lengths:
                for part in chunks(len(row) - 2):
                    kept[1:][part] |= row[part] + row[2:][part] != 2 * row[1:][part]
            first, lengths = first[:, kept], lengths[kept]
        return np.concatenate([first, self.advance(first, lengths - 1)], axis=1)

    def advance(self, columns: Integers, turns: Integers) -> Integers:
        """Points, given as [rank, points], each moved some steps along its run."""
        moved: Integers = columns + np.array(self.step, np.int64)[:, None] * turns
        return moved

    @cached_property
    def box(self) -> tuple[Point, Point]:
        """The least and the greatest of each coordinate. The set must not be empty."""
        return tuple(self.ends.min(axis=1).tolist()), tuple(self.ends.max(axis=1).tolist())

    def extremes(self, row: Row) -> tuple[int, int]:
        """The least and the greatest value of a form. The set must not be empty."""
        if sum(map(bool, row[0])) <= 1:
            low, high = dot(row[0], self.box[0]), dot(row[0], self.box[1])
            return min(low, high) + row[1], max(low, high) + row[1]
        _check_reach(row, self.ends, self._farthest)
        values = _apply(row, self.ends)
        return int(values.min()), int(values.max())

    @cached_property
    def _farthest(self) -> int:
        return _farthest(self.ends)

    @cached_property
    def _listed(self) -> Integers:
        return self.take(np.arange(self._count, dtype=np.int64))

    def apply(self, row: Row, part: slice | None = None) -> Integers:
        """A form's value at every point, or at one of the `chunks` of the points."""
        if not self._count:
            return np.empty(0, np.int64)
        _check_reach(row, self.ends, self._farthest)
        if self._count <= _FEW:
            return cast(Integers, _apply(row, self._listed[:, part or slice(None)]))
        first, lengths, step = self.first, self.lengths, dot(row[0], self.step)
        if part and part.stop - part.start < self._count:
            head, tail = self._stops.searchsorted([part.start, part.stop - 1], "right").tolist()
            starts, lengths = _apply(row, first[:, head : tail + 1]), lengths[head : tail + 1].copy()
            skipped = part.start - (self._stops[head] - lengths[0])
            starts[0] += step * skipped
            lengths[0] -= skipped
            lengths[-1] -= self._stops[tail] - part.stop
            return ragged_range(starts, lengths, step)
        return ragged_range(_apply(row, first), lengths, step)

    def coordinate(self, axis: int, part: slice | None = None) -> Integers:
        """One coordinate of every point, or of a chunk of them."""
        return self.apply((units(len(self.step))[axis], 0), part)

    def coordinates(self) -> Integers:
        """Every point, as [points, rank]."""
        if self._count <= _FEW:
            return self._listed.T.copy()
        return np.stack([self.coordinate(axis) for axis in range(len(self.step))], axis=1)

    def take(self, positions: Integers) -> Integers:
        """Some of the points, as [rank, positions]."""
        runs = self._stops.searchsorted(positions, "right")
        turns = positions - (self._stops.take(runs) - self.lengths.take(runs))
        return self.advance(self.first.take(runs, axis=1), turns)

    def __getitem__(self, position: int) -> Point:
        return tuple(self.take(np.array([position], np.int64))[:, 0].tolist())
