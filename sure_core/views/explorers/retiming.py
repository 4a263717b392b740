"""Adjusts a per-equation schedule until no cell needs one equation twice in a step.

The shortest schedule seldom fits an array: it copies a whole row of values at once wherever it can.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product

import numpy as np

from sure_core.execution import unfold
from sure_core.model import System
from sure_core.polyhedra import Affine, Point, minus
from sure_core.timing import PerEquation

__all__ = ["retime"]

_MOST_TRIED = 400  # slopes for one equation
_SLOWDOWNS = (1, 2, 4)


def retime(system: System, schedule: PerEquation, allocation: Point | Sequence[Point]) -> PerEquation:
    """A legal schedule that fits a direction or the rows of a matrix, or else the one given.

    Each equation that clashes takes the slopes, among a few, that give the least latency. This is greedy,
    so a shorter schedule may exist, and so may one where none is found.
    """
    if any(
        np.shape(row) != (system.rank,) for row in (allocation if np.ndim(allocation[0]) else [allocation])
    ):
        return schedule  # mapping it says what is wrong
    matrix = np.array(allocation)
    if matrix.ndim == 1:  # the projection on the plane across the direction
        matrix = matrix @ matrix * np.identity(system.rank, int) - np.outer(matrix, matrix)
    timer, given = (
        _Timer(system, [*map(tuple, matrix.tolist())]),
        [slope for slope, _ in schedule.rows(system)],
    )
    clashing = [e for e, slope in enumerate(given) if not timer.fits(e, slope)]
    for slowdown in _SLOWDOWNS if clashing else ():
        slopes = [tuple(slowdown * c for c in slope) for slope in given]
        for e in clashing * 2:  # the first choices are made before the later ones are known
            options = (s for s in _slopes_near(system, slopes[e], slopes) if timer.fits(e, s))
            trials = ([*slopes[:e], slope, *slopes[e + 1 :]] for slope in options)
            best = min(trials, key=lambda trial: timer.earliest(trial)[0], default=slopes)
            if timer.earliest(best)[0] < math.inf:
                slopes = best
        if all(timer.fits(e, slopes[e]) for e in clashing):
            pairs = zip(slopes, timer.earliest(slopes)[1], strict=True)
            return PerEquation(Affine.dot(slope, system.indices) + start for slope, start in pairs)
    return schedule


def _slopes_near(system: System, slope: Point, slopes: Sequence[Point]) -> Iterator[Point]:
    """Slopes made of those in use on each axis, of 1, and of the domain's extents. The nearest come first."""
    low, high = unfold(system).domain.box
    steps = {1, *(extent + 1 for extent in minus(high, low))}
    axes = [
        sorted({sign * c for c in (*used, *steps) for sign in (1, -1)}, key=lambda c: (abs(c - own), -c))
        for own, used in zip(slope, zip(*slopes, strict=True), strict=True)
    ]
    nearest = sorted(islice(product(*axes), 50 * _MOST_TRIED), key=lambda s: sum(map(abs, minus(s, slope))))
    return iter(nearest[:_MOST_TRIED])


class _Timer:
    """What follows from a choice of slopes, one for each equation."""

    def __init__(self, system: System, matrix: Sequence[Point]) -> None:
        lattice = unfold(system)
        self._blocks = blocks = lattice.equations
        self._reads, numbers = [], {block: number for number, block in enumerate(blocks)}
        for block, reader in numbers.items():
            for tap, pieces in lattice.pieces_read[block].items():
                ids, delay = block.producers[tap], block.dependences[tap].latency
                for piece in pieces:
                    at = np.flatnonzero((ids >= piece.start) & (ids < piece.ids.stop))
                    self._reads.append((reader, at, numbers[piece], ids[at] - piece.start, delay))
        self._cells = [[block.points.apply((row, 0)).tolist() for row in matrix] for block in blocks]
        self._times = cache(lambda e, slope: blocks[e].points.apply((slope, 0)).astype(np.int64))
        self._wait = cache(self._least_wait)

    def fits(self, equation: int, slope: Point) -> bool:
        """Whether each point of an equation has its cell to itself when it fires."""
        slots = zip(self._times(equation, slope).tolist(), *self._cells[equation], strict=True)
        return len(set(slots)) == len(self._blocks[equation])

    def _least_wait(self, read: int, reading: Point, producing: Point) -> int:
        reader, at, producer, sources, delay = self._reads[read]
        lead = self._times(producer, producing)[sources] - self._times(reader, reading)[at]
        return int(lead.max()) + delay

    def earliest(self, slopes: Sequence[Point]) -> tuple[float, list[int]]:
        """The last step and each equation's least legal constant, by Bellman–Ford; infinity if none is."""
        times = [self._times(e, slope) for e, slope in enumerate(slopes)]
        starts = [-int(own.min()) if len(own) else 0 for own in times]
        waits = [(r, p, self._wait(n, slopes[r], slopes[p])) for n, (r, _, p, *_) in enumerate(self._reads)]
        for _ in range(len(slopes) + 1):
            before = list(starts)
            for reader, producer, wait in waits:
                starts[reader] = max(starts[reader], starts[producer] + wait)
            if starts == before:
                return max(int(t.max()) + s for t, s in zip(times, starts, strict=True) if len(t)), starts
        return math.inf, starts
