"""The picture of a reduced dependency graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from sure_core.model import Dependence, System, dependency_graph, vector_text
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, Side
from sure_core.views.painters.shapes import Reals, between, curve, ring
from sure_core.views.scenes.facts import minus_signs
from sure_core.views.scenes.layout import palette_of
from sure_core.views.scenes.scene import Scene, require

__all__ = ["GHOST", "GLOW", "arc_layers", "draw_graph", "graph_scene", "node_layers", "seats_of"]

_PITCH, _NODE = 100, 0.21  # pixels to a unit, and a node's radius in units
_MOST_REORDERED, _MOST_LINES = 6, 4
_OVAL = 1.45, 1

# How an arc looks when a transform has just removed it, and what lies under one that it has just added.
GHOST: dict[str, Any] = {"name": "just removed", "colour": "muted", "opacity": 0.5}
GLOW: dict[str, Any] = {"name": "new", "colour": "front", "opacity": 0.3, "arrow": False, "dashed": False}


def _seating(variables: Sequence[str], arcs: Collection[tuple[str, str]]) -> Sequence[str]:
    """The order round the circle with the fewest crossings, and then the shortest arcs."""
    pairs, count = {(one, other) for one, other in arcs if one != other}, len(variables)

    def tangle(order: Sequence[str]) -> tuple[int, int]:
        chords = sorted(sorted(map(order.index, pair)) for pair in pairs)
        crossings = sum(a < c < b < d for (a, b), (c, d) in combinations(chords, 2))
        return crossings, sum(min(b - a, count - b + a) for a, b in chords)

    if not 3 < count <= _MOST_REORDERED:
        return variables
    return min(((variables[0], *rest) for rest in permutations(variables[1:])), key=tangle)


def seats_of(variables: Sequence[str], arcs: Collection[tuple[str, str]]) -> dict[str, Reals]:
    """A place round an oval for each variable, given each arc's producer and consumer."""
    order = _seating(variables, arcs)
    turn = -np.pi / 2 if len(order) == 2 else -np.pi / max(len(order), 1)
    return dict(zip(order, max(0.8, 0.21 * len(order)) * ring(len(order), turn) * _OVAL, strict=True))


def _loop(seat: Reals, turn: float) -> tuple[Reals, Reals, Side]:
    """A path from a node to itself on its outer side, and the place and side of its label."""
    x, y = seat / _OVAL if seat.any() else (0, 1)
    angle = np.arctan2(y, x) + turn
    way, sweep = curve(np.cos(angle), np.sin(angle)), angle + np.linspace(-2.25, 2.25, 20)
    side: Side = "above" if way[1] > 0 else "below"
    if abs(way[0]) > 0.4:
        side = "right" if way[0] > 0 else "left"
    return seat + 0.31 * way + 0.17 * curve(np.cos(sweep), np.sin(sweep)), seat + 0.5 * way, side


def arc_layers(
    arcs: Sequence[Dependence],
    seats: Mapping[str, Reals],
    added: Collection[Dependence] = (),
    removed: Sequence[Dependence] = (),
) -> Iterator[Layer]:
    """One arrow for the arcs of one kind between two seats. Arrows that join the same seats bow apart."""
    bundles: dict[tuple[bytes, bytes, bool, bool], list[Dependence]] = {}
    for gone, group in enumerate([arcs, removed]):
        for arc in sorted(group, key=lambda arc: not arc.uniform):
            ends = seats[arc.producer].tobytes(), seats[arc.consumer].tobytes()
            bundles.setdefault((*ends, arc.uniform, bool(gone)), []).append(arc)
    count, drawn = Counter(key[:2] for key in bundles), Counter[tuple[bytes, bytes]]()
    for (tail, head, uniform, gone), bundle in bundles.items():
        joined = bundle[0].producer, bundle[0].consumer
        start, end, lane = seats[joined[0]], seats[joined[1]], drawn[tail, head]
        drawn[tail, head] += 1
        if tail == head:
            path, spot, side = _loop(start, 0.9 * (count[tail, head] - 1 - 2 * lane))
        else:
            mutual = (head, tail) in count
            bend = (0.26 * mutual + 0.35 * lane) / float(np.linalg.norm(end - start))
            (path,) = between(start, end, _NODE + 0.02, bend or 1e-6)
            spot, side = path[4 if mutual else 6], "centre"
        colour, name = ("muted", "uniform arc, with θ") if uniform else ("bad", "affine arc, with its tap")
        line = Lines(
            [path], name=name, follows=joined, colour=colour, arrow=True, dashed=not uniform, size=1.6
        )
        if gone:
            yield replace(line, **GHOST)
            continue
        if any(arc in added for arc in bundle):
            yield replace(line, size=9, **GLOW)
        texts = [minus_signs(vector_text(arc.theta) if arc.theta else arc.tap) for arc in bundle]
        if len(texts) > _MOST_LINES:
            texts = [*texts[: _MOST_LINES - 1], f"and {len(texts) - _MOST_LINES + 1} more"]
        ink, text = "ink" if uniform else "bad", "\n".join(texts)
        yield line
        yield Labels([spot], [text], name=name, follows=joined, colour=ink, side=side, halo=True, gap=2)


def node_layers(variable: str, seat: Reals, colour: str) -> Iterator[Layer]:
    """A variable's name in a tinted ring. Unseen marks keep its rim inside the picture."""
    yield Dots(seat + _NODE * ring(4), follows=[variable], opacity=0)
    yield Dots([seat], follows=[variable], colour=colour, size=_PITCH * _NODE, hollow=True)
    yield Dots([seat], follows=[variable], colour=colour, size=_PITCH * _NODE, opacity=0.25)
    yield Labels([seat], [variable], follows=[variable], size=max(min(15, 68 / len(variable)), 10), bold=True)


def graph_scene(layers: Sequence[Layer], nodes: int, alt: str) -> Scene:
    """Arcs and nodes, with their text on top."""
    height = int(min(480, 2 * max(0.8, 0.21 * nodes) * _PITCH + 150))
    return Scene(
        sorted(layers, key=lambda layer: isinstance(layer, Labels)), alt, pitch=_PITCH, height=height
    )


def draw_graph(system: System, title: str = "") -> Scene:
    """A node for each variable. A uniform arc carries its θ; an affine arc is dashed, and carries its tap."""
    require(system, System, "draw_graph", 'a system, such as load("axpy")')
    graph, colours = dependency_graph(system), palette_of(system)
    seats = seats_of(graph.variables, [(arc.producer, arc.consumer) for arc in graph.arcs])
    layers = [*arc_layers(graph.arcs, seats)]
    for variable, seat in seats.items():
        layers += node_layers(variable, seat, colours[variable])
    alt = f"The reduced dependency graph of {system.name}. {graph.table().title}."
    return replace(graph_scene(layers, len(seats), alt), title=title)
