"""From inequalities to loop bounds, from loop bounds to points, and from points to their vertices."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sure_core.errors import MAX_COMBINATIONS, LimitError, Position, SpecError
from sure_core.polyhedra.affine import Affine, Point, Row, dot, minus, primitive, units
from sure_core.polyhedra.elimination import count_pairs, eliminate, tightest
from sure_core.polyhedra.points import Integers, Loops, Points, apply_rows, ragged_range

__all__ = ["LoopNest", "choose_loops", "vertices"]

_DIRECTIONS_PER_PASS = 12
_SAMPLE = 2**14
_NEAR = 2**28  # further out, a band's keys could overflow where its box's would not
_THIN = 8  # a band is this many times longer than it is wide


def _loop_bounds(
    rows: Sequence[Row], order: Sequence[int], position: Position | None
) -> list[list[Row]] | None:
    """The rows that bound each axis in `order`, given the axes before it. None if there is no point."""
    levels: list[list[Row]] = []
    rows = tightest(rows)
    for axis in reversed(order):
        if count_pairs(rows, axis) > MAX_COMBINATIONS:
            cause = f"this domain's bounds combine in over {MAX_COMBINATIONS:,} ways"
            raise LimitError(cause, position, "Use fewer constraints that mix indices.")
        levels.insert(0, [row for row in rows if row[0][axis]])
        rows = eliminate(rows, axis, MAX_COMBINATIONS)
    return None if any(offset < 0 for _, offset in rows) else levels


def _counted(rows: Iterable[Row], steps: Sequence[Point]) -> list[Row]:
    """Forms over the indices, rewritten over the counters of loops that take these steps."""
    return [(tuple(dot(slopes, step) for step in steps), offset) for slopes, offset in rows]


def choose_loops(rows: Sequence[Row], rank: int, position: Position | None) -> Loops:
    """Loops from shortest to longest, so that runs are few and long. A thin band gets one across it."""
    rows, axes = tightest(rows), range(rank)
    counters, steps = units(rank), units(rank)

    def extent(axis: int) -> int:
        order = [axis, *(other for other in axes if other != axis)]
        levels = _loop_bounds(_counted(rows, steps), order, position)
        return sum(offset for _, offset in levels[0]) if levels else 0

    extents, offsets = list(map(extent, axes)), dict(rows)
    for normal, offset in rows if all(abs(offset) < _NEAR for _, offset in rows) else ():
        width = offset + offsets.get(tuple(-c for c in normal), math.inf)
        ((weights, _),) = _counted([(normal, 0)], steps)
        axis = max(axes, key=lambda axis: extents[axis] * (weights[axis] == 1))
        if weights[axis] == 1 and 0 <= width < extents[axis] / _THIN - 1:
            # With a weight of 1, trading this counter for the normal loses no point.
            along = steps[axis]
            steps = [
                tuple(s - w * a for s, a in zip(step, along, strict=True))
                for step, w in zip(steps, weights, strict=True)
            ]
            counters[axis], steps[axis], extents[axis] = normal, along, int(width)
    order = sorted(axes, key=extents.__getitem__)
    return Loops(tuple(counters[axis] for axis in order), tuple(steps[axis] for axis in order))


class LoopNest:
    """Nested loops that visit exactly the points of a domain.

    `count` and `sample` are cheap at any size: unless `exact`, they come from evenly spaced runs.
    """

    def __init__(
        self, rows: Sequence[Row], loops: Loops, indices: Sequence[str], position: Position | None
    ) -> None:
        self._loops, self._position = loops, position
        self._levels = _loop_bounds(_counted(rows, loops.steps), range(len(indices)), position)
        for axis, rows in enumerate(self._levels or []):
            for sign, side in (1, "lower"), (-1, "upper"):
                if not any(sign * row[0][axis] > 0 for row in rows):
                    index = Affine.dot(loops.counters[axis], indices)
                    cause = f"this domain is unbounded: {index} has no {side} bound"
                    raise SpecError(cause, position, f"Bound it on both sides, as in 0 <= {index} < 4.")
        self.count, self.exact = 0, True
        self.sample = self._scan(_SAMPLE)

    @cached_property
    def points(self) -> Points:
        """Every point. Check `count` against the limit first."""
        return self.sample if self.exact else self._scan(math.inf)

    def _scan(self, most: float) -> Points:
        """Run the outer loops, thinned evenly to `most` iterations, and count the points or estimate them."""
        rank = len(self._loops.steps)
        prefixes: Integers = np.zeros((rank, int(self._levels is not None)), np.int64)
        weight, self.count = 1.0, 0
        for axis, rows in enumerate(self._levels or [[]] * rank):
            prefixes[axis], lengths = self._span(axis, rows, prefixes)
            if not lengths.all():
                prefixes, lengths = prefixes[:, lengths > 0], lengths[lengths > 0]
            total = float(lengths.sum(dtype=np.float64))
            # An estimate also counts the outer turns, which cost as much as points do.
            self.count = max(round(weight * total), 0 if self.exact else self.count)
            if axis == rank - 1:
                break
            if total > most:
                stops = lengths.cumsum(dtype=np.float64)
                chosen = np.floor((np.arange(most) + 0.5) * (total / most))
                runs = stops.searchsorted(chosen, "right")
                prefixes = prefixes[:, runs]
                prefixes[axis] += (chosen - stops[runs] + lengths[runs]).astype(np.int64)
                weight, self.exact = weight * total / most, False
            else:
                coordinate = ragged_range(prefixes[axis], lengths)
                prefixes = prefixes.repeat(lengths.astype(np.intp), axis=1)
                prefixes[axis] = coordinate
        indices = [(slopes, 0) for slopes in zip(*self._loops.steps, strict=True)]
        return Points(self._apply(indices, prefixes), lengths, self._loops)

    def _apply(self, rows: Sequence[Row], prefixes: Integers) -> Integers:
        try:
            return apply_rows(rows, prefixes)
        except LimitError as error:
            raise LimitError(error.cause, self._position, error.repair) from None

    def _span(self, axis: int, rows: Sequence[Row], prefixes: Integers) -> tuple[Integers, Integers]:
        """Where one loop starts, and how many turns it makes, in each turn of the loops around it."""
        rests = self._apply(rows, prefixes)
        slopes = np.array([row[0][axis] for row in rows], np.int64)[:, None]
        room, lower = rests // abs(slopes), slopes > 0
        below, above = (room.min(axis=0, where=side, initial=2**62) for side in (lower, ~lower))
        return -below, np.maximum(above + below + 1, 0)


def _clip(points: Points, rows: Sequence[Row]) -> Points:
    """The part of each run on which every row is 0 or more."""
    low, high = np.zeros_like(points.lengths), points.lengths - 1
    for row in rows:
        (slack,), slope = apply_rows([row], points.first), dot(row[0], points.step)
        if slope > 0:
            low = np.maximum(low, -(slack // slope))
        else:
            high = np.minimum(high, slack // -slope) if slope else np.where(slack < 0, -1, high)
    kept = low <= high
    return Points(points.advance(points.first[:, kept], low[kept]), (high - low + 1)[kept], points.loops)


def vertices(points: Points, rows: Sequence[Row]) -> tuple[Point, ...]:
    """Every vertex of the points that meet the rows, and few other points.

    The vertices of the rows themselves may be fractions, which would ask too much of a schedule.
    A point is no vertex if it can step both ways along some direction and stay inside. The directions
    tried are the axes, then the commonest steps between the points that are left.
    """
    if not len(points := _clip(points, rows)):
        return ()
    left, rank = points.ends, len(points.step)
    directions = units(rank)
    tried: set[Point] = set()
    before = None
    while True:
        for direction in directions:
            # Each row, less the most that a step either way can take from it.
            inner = [(a, b - abs(step)) for a, b in rows if (step := dot(a, direction))]
            left = left[:, (apply_rows(inner, left) < 0).any(axis=0)]
        found = sorted(set(map(tuple, left.T.tolist())))
        if len(found) <= 2**rank or len(found) == before:
            return tuple(found)
        before = len(found)
        tried.update(directions)
        steps = (primitive(minus(q, p)) for n, p in enumerate(found[:1000]) for q in found[n + 1 : n + 5])
        untried = Counter(step for step in steps if step not in tried)
        directions = [step for step, _ in untried.most_common(_DIRECTIONS_PER_PASS)]
