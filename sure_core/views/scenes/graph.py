"""The picture of a reduced dependency graph."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from sure_core.model import Dependence, System, dependency_graph, vector_text
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, Side
from sure_core.views.painters.shapes import between, curve, ring
from sure_core.views.scenes.facts import minus_signs
from sure_core.views.scenes.layout import palette_of
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_graph"]

_PITCH, _NODE = 100, 0.21  # pixels to a unit, and a node's radius in units
_MOST_REORDERED, _MOST_LINES = 6, 4


def _seating(variables: Sequence[str], arcs: Sequence[Dependence]) -> Sequence[str]:
    """The order round the circle with the fewest crossings, and then the shortest arcs."""
    pairs, count = (
        {(arc.producer, arc.consumer) for arc in arcs if arc.producer != arc.consumer},
        len(variables),
    )

    def tangle(order: Sequence[str]) -> tuple[int, int]:
        chords = sorted(sorted(map(order.index, pair)) for pair in pairs)
        crossings = sum(a < c < b < d for (a, b), (c, d) in combinations(chords, 2))
        return crossings, sum(min(b - a, count - b + a) for a, b in chords)

    if not 3 < count <= _MOST_REORDERED:
        return variables
    return min(((variables[0], *rest) for rest in permutations(variables[1:])), key=tangle)


def draw_graph(system: System, title: str = "") -> Scene:
    """A node for each variable. A uniform arc carries its θ; an affine arc is dashed, and carries its tap."""
    require(system, System, "draw_graph", 'a system, such as load("axpy")')
    graph, colours = dependency_graph(system), palette_of(system)
    order = _seating(graph.variables, graph.arcs)
    turn = -np.pi / 2 if len(order) == 2 else -np.pi / max(len(order), 1)
    outward = dict(zip(order, ring(len(order), turn), strict=True))
    radius = max(0.8, 0.21 * len(order))
    place = {variable: radius * np.multiply((1.45, 1), way) for variable, way in outward.items()}
    bundles: dict[tuple[str, str, bool], list[str]] = {}
    for arc in graph.arcs:
        text = minus_signs(vector_text(arc.theta) if arc.theta else arc.tap)
        bundles.setdefault((arc.producer, arc.consumer, arc.uniform), []).append(text)

    paths: list[Layer] = []
    labels: list[Layer] = []
    for (producer, consumer, uniform), texts in bundles.items():
        paired = (producer, consumer, not uniform) in bundles
        side: Side = "centre"
        if producer == consumer:
            x, y = outward[producer] if len(order) > 1 else (0, 1)
            angle = np.arctan2(y, x) + paired * (0.9 if uniform else -0.9)
            way, sweep = curve(np.cos(angle), np.sin(angle)), angle + np.linspace(-2.25, 2.25, 20)
            path = place[producer] + 0.31 * way + 0.17 * curve(np.cos(sweep), np.sin(sweep))
            spot = place[producer] + 0.5 * way
            side = (
                ("right" if way[0] > 0 else "left")
                if abs(way[0]) > 0.4
                else "above"
                if way[1] > 0
                else "below"
            )
        else:
            mutual = any((consumer, producer, kind) in bundles for kind in (True, False))
            bow = 0.2 * mutual + 0.35 * (paired and not uniform)
            bend = bow / float(np.linalg.norm(place[producer] - place[consumer]))
            (path,) = between(place[producer], place[consumer], _NODE + 0.02, bend or 1e-6)
            spot = path[4 if mutual else 6]
        if len(texts) > _MOST_LINES:
            texts = [*texts[: _MOST_LINES - 1], f"and {len(texts) - _MOST_LINES + 1} more"]
        colour, name = ("muted", "uniform arc, with θ") if uniform else ("bad", "affine arc, with its tap")
        paths.append(Lines([path], name=name, colour=colour, arrow=True, dashed=not uniform, size=1.6))
        ink = "ink" if uniform else "bad"
        labels.append(Labels([spot], ["\n".join(texts)], name=name, colour=ink, side=side, halo=True, gap=2))
    for variable, spot in place.items():
        size = min(15, 68 / len(variable))
        paths.append(Dots([spot], colour=colours[variable], size=_PITCH * _NODE, hollow=True))
        paths.append(Dots([spot], colour=colours[variable], size=_PITCH * _NODE, opacity=0.25))
        labels.append(Labels([spot], [variable], size=max(size, 10), bold=True))
    # Unseen marks keep the nodes' rims inside the picture.
    rims = [spot + _NODE * ring(4) for spot in place.values()]
    return Scene(
        [Dots(rims, opacity=0), *paths, *labels],
        f"The reduced dependency graph of {system.name}. {graph.table().title}.",
        title=title,
        pitch=_PITCH,
        height=int(min(480, 2 * radius * _PITCH + 150)),
    )
