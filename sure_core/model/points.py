"""The integer points of a domain, held as runs along one axis, never one by one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import LimitError
from sure_core.model.affine import Row
from sure_core.model.limits import MAX_INTEGER

__all__ = ["Integers", "Point", "Points", "apply_rows", "ragged_range"]

Integers = NDArray[np.signedinteger[Any]]
Point = tuple[int, ...]


def ragged_range(starts: Integers, lengths: Integers, step: int = 1) -> Integers:
    """`start, start + step, ...` for each start and length, joined end to end."""
    ends = lengths.cumsum()
    joined: Integers = (starts - step * (ends - lengths)).repeat(lengths.astype(np.intp, copy=False))
    if step:
        joined += np.arange(0, step * len(joined), step, dtype=np.int64)
    return joined


def apply_rows(rows: Sequence[Row], columns: Integers) -> Integers:
    """Each row's form at each point, as [rows, points], given the points as [rank, points]."""
    reach = np.abs(columns).max(axis=1, initial=1).tolist()
    for coefficients, offset in rows:
        if sum(abs(c) * r for c, r in zip(coefficients, reach, strict=True)) + abs(offset) > MAX_INTEGER:
            raise LimitError("a coordinate or a step passes the limit of 2^61", repair="Use smaller numbers.")
    result = np.empty((len(rows), columns.shape[1]), np.int64)
    for total, (coefficients, offset) in zip(result, rows, strict=True):
        total[:] = offset
        for coefficient, column in zip(coefficients, columns, strict=True):
            if coefficient:
                total += coefficient * column
    return result


class Points:
    """Runs of points: run r starts at `first[:, r]` and takes `lengths[r]` unit steps along `axis`.

    The points are sorted by their coordinates in `order`, whose last entry is `axis`.
    """

    def __init__(self, first: Integers, lengths: Integers, order: Sequence[int]) -> None:
        self.first, self.lengths, self.order, self.axis = first, lengths, order, order[-1]
        self._count = int(lengths.sum())
        self._rectangular = len(lengths) > 0 and self._count == int(lengths.max()) * len(lengths)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def ends(self) -> Integers:
        """Both ends of every run, as [rank, 2·runs]. Every affine form has its extremes among them."""
        last = self.first.copy()
        last[self.axis] += self.lengths - 1
        return np.concatenate([self.first, last], axis=1)

    @cached_property
    def box(self) -> tuple[Point, Point]:
        """The least and the greatest of each coordinate. The set must not be empty."""
        return tuple(self.ends.min(axis=1).tolist()), tuple(self.ends.max(axis=1).tolist())

    def extremes(self, row: Row) -> tuple[int, int]:
        """The least and the greatest value of a form. The set must not be empty."""
        coefficients, offset = row
        if sum(map(bool, coefficients)) <= 1:
            low, high = (
                sum(c * x for c, x in zip(coefficients, end, strict=True)) + offset for end in self.box
            )
            return min(low, high), max(low, high)
        values = apply_rows([row], self.ends)
        return int(values.min()), int(values.max())

    def apply(self, row: Row) -> Integers:
        """A form's value at every point."""
        starts, step = apply_rows([row], self.ends)[0, : len(self.lengths)], row[0][self.axis]
        if self._rectangular:
            grid: Integers = starts[:, None] + step * np.arange(self.lengths[0], dtype=np.int64)
            return grid.ravel()
        return ragged_range(starts, self.lengths, step)

    def coordinate(self, axis: int) -> Integers:
        """One coordinate of every point."""
        return ragged_range(self.first[axis], self.lengths, int(axis == self.axis))

    def coordinates(self) -> Integers:
        """Every point, as [points, rank]."""
        return np.stack([self.coordinate(axis) for axis in range(len(self.first))], axis=1)

    @cached_property
    def _stops(self) -> Integers:
        return self.lengths.cumsum()

    def take(self, positions: Integers) -> Integers:
        """Some of the points, as [rank, positions]."""
        runs = self._stops.searchsorted(positions, "right")
        columns = self.first.take(runs, axis=1)
        columns[self.axis] += positions - (self._stops.take(runs) - self.lengths.take(runs))
        return columns

    def __getitem__(self, position: int) -> Point:
        return tuple(self.take(np.array([position], np.int64))[:, 0].tolist())
