"""Where a lattice's values, reads and faces sit in a picture."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sure_core.errors import LimitError
from sure_core.execution import Block, count_values, unfold
from sure_core.model import (
    Dependence,
    Equation,
    Face,
    InputFace,
    System,
    dependency_graph,
    once_per_system,
    walk,
)
from sure_core.polyhedra import Integers, Point
from sure_core.timing import Report
from sure_core.views.painters.palette import colours_of
from sure_core.views.painters.shapes import Reals, ring, spread

__all__ = [
    "MAX_DRAWN",
    "Layout",
    "Plane",
    "Reads",
    "check_drawable",
    "first_reads",
    "layout_of",
    "palette_of",
]

MAX_DRAWN = 20_000  # values in one picture
_MAX_TERMS = 10**6
_MARGIN = 0.36  # round the points of a face


@dataclass(frozen=True)
class Reads:
    """Every read along one arc, as ids."""

    arc: Dependence
    producers: Integers
    consumers: Integers


@dataclass(frozen=True)
class Plane:
    """The faces that share one plane, with the outline round their points."""

    faces: tuple[Face, ...]
    normal: Point
    outward: Reals
    anchor: Reals  # where the normal starts
    outline: Reals


@dataclass(frozen=True)
class Layout:
    """`places` has a row for each id, and `sites` for each index point. Parallel planes run outwards."""

    basis: Reals
    places: Reals
    sites: Reals
    low: Reals
    high: Reals
    reads: tuple[Reads, ...]
    planes: tuple[Plane, ...]


@once_per_system
def check_drawable(system: System) -> None:
    """Refuse, before anything is unfolded, a system that would stall a page."""
    values = count_values(system)
    longest = max((sum(1 for _ in walk(equation.body)) for equation in system.equations), default=0)
    if values > MAX_DRAWN or values * longest > _MAX_TERMS:
        cause = f"this system has {values:,} values; a picture holds {MAX_DRAWN:,}"
        if values <= MAX_DRAWN:
            cause = f"{values:,} values of up to {longest:,} terms each are too many to draw"
        raise LimitError(cause, system.position, "Make the parameters smaller, or use the sure command.")


@once_per_system
def palette_of(system: System) -> dict[str, str]:
    """The colour of each variable, those fed only by faces included."""
    return colours_of([*dependency_graph(system).variables, *(face.variable for face in system.inputs)])


@once_per_system
def layout_of(system: System) -> Layout:
    """The part of a lattice's picture that no schedule changes."""
    check_drawable(system)
    lattice = unfold(system)
    origin, far = np.array(lattice.domain.box)
    basis = spread(far - origin, 3)
    places = (lattice.coordinates() - origin) @ basis
    sites = (lattice.domain.coordinates() - origin) @ basis
    corners = np.concatenate([places, sites])
    seats = dict(zip(palette_of(system), 0.17 * ring(len(palette_of(system))), strict=True))
    sources: list[Block[Equation | InputFace]] = [*lattice.equations, *lattice.inputs]
    for block in sources:
        places[block.ids, :2] += seats[block.definition.variable]

    reads = tuple(
        Reads(block.dependences[tap], ids, block.start + np.arange(len(block)))
        for block in filter(len, lattice.equations)
        for tap, ids in block.producers.items()
    )
    grouped: dict[tuple[Point, int], dict[Face, Reals]] = {}
    faces: list[Block[Face]] = [*lattice.inputs, *lattice.outputs]
    for face in filter(len, faces):
        normal, held = lattice.normals[face.definition], face.points.coordinates()
        grouped.setdefault((normal, int(held[0] @ normal)), {})[face.definition] = (held - origin) @ basis
    planes = tuple(
        _plane(faces, normal, basis)
        for (normal, _), faces in sorted(grouped.items(), key=lambda item: item[0])
    )
    return Layout(basis, places, sites, corners.min(0), corners.max(0), reads, planes)


def first_reads(report: Report) -> Reals:
    """For each id, the step of its first reader; infinity if no equation reads it."""
    lattice = unfold(report.system)
    steps = np.full(lattice.size, np.inf)
    for block in lattice.equations:
        for ids in block.producers.values():
            np.minimum.at(steps, ids, report.times[block.ids].astype(float))
    return steps


@lru_cache(64)
def _compass(outward: tuple[float, ...], upright: bool) -> tuple[Reals, Reals]:
    """Many directions in a face's plane, and a margin for each. Its outline goes as far as it can in each."""
    directions, normal = np.pad(ring(16, 0.1), [(0, 0), (0, 1)]), np.array(outward)
    if upright:
        directions = directions[:, :2] @ np.linalg.svd(normal[None])[2][1:]
    margins = _MARGIN * np.sign(directions.round(6))
    return directions, margins - upright * np.outer(margins @ normal, normal)


def _plane(faces: dict[Face, Reals], normal: Point, basis: Reals) -> Plane:
    points, outward = np.concatenate(list(faces.values())), np.array(normal, float) @ basis
    outward /= np.linalg.norm(outward) or 1
    directions, margins = _compass(tuple(outward.tolist()), len(normal) > 2)
    outline = points[(directions @ points.T).argmax(1)] + margins
    anchor = (points.min(0) + points.max(0)) / 2
    if len(normal) <= 2:  # start at the outline, and pass between the numbers along the axis
        anchor += _MARGIN * outward + 0.5 * (outward == 0) * (anchor % 1 == 0) * (1, 1, 0) * (len(points) > 1)
    return Plane(tuple(faces), normal, outward, anchor, outline)
