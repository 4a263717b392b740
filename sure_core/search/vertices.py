"""The few points that decide an affine schedule: the corners of each equation, and of each of its reads.

An affine function is least and greatest at vertices. The vertices of a domain's constraints may be
fractions, which would ask too much of a schedule, so corners are those of its integer points.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sure_core.execution import unfold
from sure_core.model import Dependence, System, dependence_of, once_per_system, value_text
from sure_core.polyhedra import Constraint, Domain, Point, Points, Row, dot, minus, primitive, units
from sure_core.polyhedra.loops import domain_points, inequalities
from sure_core.polyhedra.points import apply_rows

__all__ = ["Outline", "Read", "outline"]

_DIRECTIONS_PER_PASS = 12


@dataclass(frozen=True)
class Read:
    """Equation number `consumer`, at `point`, reads what equation number `producer` computes at `source`."""

    arc: Dependence
    consumer: int
    point: Point
    producer: int
    source: Point

    def __str__(self) -> str:
        return f"{value_text(self.arc.producer, self.source)} → {value_text(self.arc.consumer, self.point)}"


@dataclass(frozen=True)
class Outline:
    """The corners of each equation, and the reads that imply all others."""

    corners: tuple[tuple[Point, ...], ...]
    reads: tuple[Read, ...]


@once_per_system
def outline(system: System) -> Outline:
    """A system's outline at its current size. Reads of inputs, and reads that never occur, are left out."""

    @cache
    def runs(domain: Domain) -> Points:
        return domain_points(system, domain)

    @cache
    def corners(domain: Domain, within: Domain = ()) -> tuple[Point, ...]:
        clipped = _clip(runs(domain), inequalities(system, within))
        return _corners(clipped, inequalities(system, domain + within))

    lattice = unfold(system)
    numbers = {block: number for number, block in enumerate(lattice.equations)}
    domains = [system.domain + equation.domain for equation in system.equations]
    reads = []
    for block, consumer in numbers.items():
        for tap, pieces in lattice.pieces_read[block].items():
            arc = dependence_of(system, block.definition.variable, tap)
            image = dict(zip(system.indices, tap.subscripts, strict=True))
            for producer in (numbers[piece] for piece in pieces):
                lands = tuple(Constraint(c.form.substitute(image), c.equality) for c in domains[producer])
                for point in corners(domains[consumer], lands):
                    source = tuple(dot(a, point) + b for a, b in zip(arc.matrix, arc.offset, strict=True))
                    reads.append(Read(arc, consumer, point, producer, source))
    return Outline(tuple(map(corners, domains)), tuple(reads))


def equation_vertices(system: System) -> tuple[tuple[Point, ...], ...]:
    """The vertices of each equation's points."""
    return outline(system).corners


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


def _corners(points: Points, rows: Sequence[Row]) -> tuple[Point, ...]:
    """Every vertex of the points that meet the rows, and few other points.

    A point is no vertex if it can step both ways along some direction and stay inside. The directions
    tried are the axes, then the commonest steps between the points that are left.
    """
    if not len(points):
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
