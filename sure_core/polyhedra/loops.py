"""From constraints to loop bounds, by Fourier–Motzkin elimination; and from loop bounds to points."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sure_core.errors import LimitError, Position, SpecError, check_size
from sure_core.model import System, once_per_system
from sure_core.polyhedra.affine import Affine, Domain, Point, Row, dot, units
from sure_core.polyhedra.points import Integers, Loops, Points, apply_rows, ragged_range

__all__ = ["LoopNest", "domain_points", "inequalities", "tightest"]

_MAX_COMBINATIONS = 20_000
_SAMPLE = 2**14
_NEAR = 2**28  # further out, a band's keys could overflow where its box's would not
_THIN = 8  # a band is this many times longer than it is wide


def inequalities(system: System, domain: Domain) -> list[Row]:
    """A domain at this size, as forms that are 0 or more at each of its points."""
    rows: list[Row] = []
    for constraint in domain:
        rows.append(row := constraint.form.bind(system.indices, system.sizes, constraint.position))
        if constraint.equality:
            rows.append((tuple(-c for c in row[0]), -row[1]))
    return rows


def tightest(rows: Iterable[Row]) -> list[Row]:
    """Of the inequalities in each direction, the one that implies the rest."""
    best: dict[tuple[int, ...], int] = {}
    for coefficients, offset in rows:
        if (divisor := math.gcd(*coefficients)) > 1:
            coefficients, offset = tuple(c // divisor for c in coefficients), offset // divisor
        best[coefficients] = min(offset, best.get(coefficients, offset))
    return list(best.items())


def _loop_bounds(
    rows: Sequence[Row], order: Sequence[int], position: Position | None
) -> list[list[Row]] | None:
    """The rows that bound each axis in `order`, given the axes before it. None if there is no point."""
    levels: list[list[Row]] = []
    rows = tightest(rows)
    for axis in reversed(order):
        lower, upper = ([row for row in rows if sign * row[0][axis] > 0] for sign in (1, -1))
        if len(lower) * len(upper) > _MAX_COMBINATIONS:
            cause = f"this domain's bounds combine in over {_MAX_COMBINATIONS:,} ways"
            raise LimitError(cause, position, "Use fewer constraints that mix indices.")
        levels.insert(0, lower + upper)
        shadows = [
            (tuple(a[axis] * y - b[axis] * x for x, y in zip(a, b, strict=True)), a[axis] * q - b[axis] * p)
            for a, p in lower
            for b, q in upper
        ]
        rows = tightest([row for row in rows if not row[0][axis]] + shadows)
    return None if any(offset < 0 for _, offset in rows) else levels


def _counted(rows: Iterable[Row], steps: Sequence[Point]) -> list[Row]:
    """Forms over the indices, rewritten over the counters of loops that take these steps."""
    return [(tuple(dot(slopes, step) for step in steps), offset) for slopes, offset in rows]


@once_per_system
def _loops(system: System) -> Loops:
    """Loops from shortest to longest, so that runs are few and long. A thin band gets one across it."""
    rows, axes = tightest(inequalities(system, system.domain)), range(system.rank)
    counters, steps = units(system.rank), units(system.rank)

    def extent(axis: int) -> int:
        order = [axis, *(other for other in axes if other != axis)]
        levels = _loop_bounds(_counted(rows, steps), order, system.position)
        return sum(offset for _, offset in levels[0]) if levels else 0

    extents, walls = list(map(extent, axes)), dict(rows)
    for normal, offset in rows if all(abs(offset) < _NEAR for _, offset in rows) else ():
        width = offset + walls.get(tuple(-c for c in normal), math.inf)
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

    def __init__(self, system: System, domain: Domain, position: Position | None) -> None:
        self._loops, self._position = _loops(system), position
        rows = _counted(inequalities(system, domain), self._loops.steps)
        self._levels = _loop_bounds(rows, range(system.rank), position)
        for axis, rows in enumerate(self._levels or []):
            for sign, side in (1, "lower"), (-1, "upper"):
                if not any(sign * row[0][axis] > 0 for row in rows):
                    index = Affine.dot(self._loops.counters[axis], system.indices)
                    cause = f"this domain is unbounded: {index} has no {side} bound"
                    raise SpecError(cause, position, f"Bound it on both sides, as in 0 <= {index} < 4.")
        self.count, self.exact = 0, True
        self.sample = self._sweep(_SAMPLE)

    @cached_property
    def points(self) -> Points:
        """Every point. Check `count` against the limit first."""
        return self.sample if self.exact else self._sweep(math.inf)

    def _sweep(self, most: float) -> Points:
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


def domain_points(system: System, domain: Domain) -> Points:
    """The points of any bounded domain over the system's indices, at this size."""
    nest = LoopNest(system, domain, system.position)
    check_size(nest.count, nest.exact, system.position)
    return nest.points
