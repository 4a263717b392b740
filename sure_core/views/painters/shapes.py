"""The vertices of common shapes, for `Lines` and `Polygons`."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Reals", "bars", "between", "box_edges", "boxes", "curve", "ring", "sections", "spread"]

Reals = NDArray[np.float64]

_STRAIGHT, _CURVED = (np.linspace(0, 1, vertices)[:, None] for vertices in (2, 13))


def between(start: ArrayLike, end: ArrayLike, trim: float = 0, bend: float = 0) -> Reals:
    """Paths from each start to its end, `trim` short of both, bowed to the left by `bend` of their length."""
    tail = np.array(start, float, ndmin=2)
    span, along = np.asarray(end, float) - tail, _CURVED if bend else _STRAIGHT
    if trim:
        cut = np.minimum(trim / np.maximum(np.sqrt((span * span).sum(1)), 1e-9), 0.35)[:, None, None]
        along = cut + (1 - 2 * cut) * along
    paths: Reals = tail[:, None] + along * span[:, None]
    if bend:
        paths[..., :2] += 4 * bend * along * (1 - along) * (span[:, None, 1::-1] * (-1, 1))
    return paths


def boxes(low: ArrayLike, high: ArrayLike) -> Reals:
    """Rectangles, from pairs of opposite corners."""
    corners = np.atleast_2d(np.asarray(low, float), np.asarray(high, float))
    vertices: Reals = np.where([[0, 0], [1, 0], [1, 1], [0, 1]], corners[1][:, None], corners[0][:, None])
    return vertices


def bars(x: ArrayLike, height: ArrayLike, base: ArrayLike = 0, width: float = 0.8) -> Reals:
    """Upright bars, centred on each x."""
    middle, rise, foot = np.broadcast_arrays(x, height, base)
    return boxes(np.stack([middle - width / 2, foot], -1), np.stack([middle + width / 2, foot + rise], -1))


def curve(x: ArrayLike, y: ArrayLike) -> Reals:
    """The points (x, y): one path for `Lines`, or many marks for `Dots`."""
    points = np.empty((*np.broadcast(x, y).shape, 2))
    points[..., 0], points[..., 1] = x, y
    return points


def ring(count: int, turn: float = 0) -> Reals:
    """Points spaced round the unit circle, clockwise from `turn` radians past the top; one is its centre."""
    angles = turn + 2 * np.pi * np.arange(count) / max(count, 1)
    return curve(np.sin(angles), np.cos(angles)) * (count > 1)


def spread(extents: ArrayLike, room: int) -> Reals:
    """A direction in `room` dimensions for each axis. Axes past those lay copies of the rest side by side."""
    lengths = np.asarray(extents, float)
    basis = np.eye(len(lengths), room)
    for axis in range(room, len(lengths)):
        basis[axis, axis % room] = lengths[:axis] @ basis[:axis, axis % room] + 4
    return basis


def box_edges(low: Reals, high: Reals) -> Reals:
    """The edges of a rectangle or a cuboid."""
    corners = list(product([0, 1], repeat=len(low)))
    pairs = [(a, (*a[:k], 1, *a[k + 1 :])) for a in corners for k in range(len(low)) if not a[k]]
    return np.where(pairs, high, low)


def sections(low: Reals, high: Reals, normal: ArrayLike, levels: ArrayLike) -> Reals:
    """Where each plane normal·p = level cuts a box: segments in a rectangle, polygons in a cuboid."""
    across, edges = np.asarray(normal, float), box_edges(low, high)
    edges = edges[(edges[:, 1] - edges[:, 0]) @ across != 0]
    tails, spans = edges[:, 0], edges[:, 1] - edges[:, 0]
    along = (np.reshape(levels, (-1, 1)) - tails @ across) / (spans @ across)
    cuts, hit = tails + along[..., None] * spans, abs(along - 0.5) <= 0.5 + 1e-9
    # An edge that the plane misses repeats a vertex, so that all polygons have the same length.
    cuts = np.where(hit[..., None], cuts, cuts[np.arange(len(cuts)), hit.argmax(1), None])
    if len(low) == 2:
        order = (cuts @ (across[::-1] * (-1, 1))).argsort(1)[:, [0, -1]]
    else:
        seen = np.delete(cuts - cuts.mean(1, keepdims=True), abs(across).argmax(), 2)
        order = np.arctan2(seen[..., 1], seen[..., 0]).argsort(1)
    return np.take_along_axis(cuts, order[..., None], 1)
