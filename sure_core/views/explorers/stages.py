"""A chain of transforms, stepped in the graph and in the lattice. The drawing's clock counts the stages."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sure_core.errors import SpecError
from sure_core.execution import unfold
from sure_core.model import Dependence, System, dependency_graph
from sure_core.transforms import check_equivalence
from sure_core.views.explorers.explorer import Explorer, View, choice, slider
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, Polygons
from sure_core.views.painters.shapes import Reals, between, ring, sections
from sure_core.views.scenes.graph import GHOST, GLOW, arc_layers, graph_scene, node_layers, seats_of
from sure_core.views.scenes.layout import layout_of, palette_of
from sure_core.views.scenes.scene import Scene

__all__ = ["explore_transforms"]

_APART = np.array([1, 1, 2.6])  # layers are drawn far apart, so that each can be seen whole


def _lineage(stages: Sequence[System]) -> dict[str, str]:
    """For each variable, the first to have had its seat. A new one takes over from one that has just gone."""
    first: dict[str, str] = {}
    for before, after in zip([stages[0], *stages], stages, strict=False):
        vacant = [first[name] for name in palette_of(before) if name not in palette_of(after)]
        for name in (name for name in palette_of(after) if name not in first):
            first[name] = vacant.pop(0) if vacant else name
    return first


def _at(stage: int, layers: Iterator[Layer]) -> list[Layer]:
    return [replace(layer, shows=(stage, stage)) for layer in layers]


def _graph(stages: Sequence[System], first: Mapping[str, str]) -> Scene:
    def key(arc: Dependence) -> tuple[object, ...]:
        return first[arc.producer], first[arc.consumer], arc.tap.subscripts

    graphs = [dependency_graph(system) for system in stages]
    joined = [(first[arc.producer], first[arc.consumer]) for graph in graphs for arc in graph.arcs]
    places = seats_of([*dict.fromkeys(first.values())], joined)
    seats = {name: places[seat] for name, seat in first.items()}
    layers: list[Layer] = []
    for stage, graph in enumerate(graphs):
        old = graphs[max(stage - 1, 0)].arcs
        added = [arc for arc in graph.arcs if key(arc) not in map(key, old)]
        removed = [arc for arc in old if key(arc) not in map(key, graph.arcs)]
        layers += _at(stage, arc_layers(graph.arcs, seats, added, removed))
        for name in graph.variables:
            layers += _at(stage, node_layers(name, seats[name], palette_of(stages[stage])[name]))
    return graph_scene(layers, len(places), f"The dependency graph of {stages[0].name} at each stage.")


def _spots(system: System, seats: Mapping[str, Reals]) -> Reals:
    """Where each computed value is drawn."""
    lattice = unfold(system)
    spots: Reals = lattice.coordinates()[: lattice.work] @ layout_of(system).basis * _APART
    for name, ids in lattice.variables.items():
        spots[ids, :2] += seats[name]
    return spots


def _wires(system: System, spots: Reals) -> Iterator[tuple[Dependence, Reals]]:
    """For each arc, a row for each read of a computed value: both its ends, and whether it is uniform."""
    for reads in layout_of(system).reads:
        inner = reads.producers < len(spots)
        ends = spots[reads.producers[inner]], spots[reads.consumers[inner]]
        yield reads.arc, np.column_stack([*ends, np.full(inner.sum(), reads.arc.uniform)])


def _arrows(arc: Dependence, rows: Reals, colour: str) -> Lines:
    paths = between(rows[:, :3], rows[:, 3:6], 0.1, 0 if arc.uniform else 0.14)
    joined, ink = [arc.producer, arc.consumer], colour if arc.uniform else "bad"
    return Lines(paths, follows=joined, colour=ink, size=1.5, arrow=True, dashed=not arc.uniform)


def _missing(
    wires: Sequence[tuple[Dependence, Reals]], others: Sequence[tuple[Dependence, Reals]]
) -> Iterator[Lines]:
    """The arrows of those reads that are not among the others."""
    known = np.concatenate([np.zeros((0, 7)), *(rows for _, rows in others)])
    for arc, rows in wires:
        yield _arrows(arc, rows[~np.isin(rows.view("V56"), known.view("V56")).ravel()], "")


def _lattice(stages: Sequence[System], first: Mapping[str, str]) -> Scene:
    order = [*dict.fromkeys(first.values())]
    seats = {name: 0.17 * ring(len(order))[order.index(seat)] for name, seat in first.items()}
    sites = unfold(stages[0]).domain.coordinates() @ layout_of(stages[0]).basis * _APART
    low, high = sites.min(0) - 0.5, sites.max(0) + 0.5
    floors = sections(low, high, (0, 0, 1), np.unique(sites[:, 2]))
    layers: list[Layer] = [Polygons(floors, colour="muted", fill=0.07, size=1, opacity=0.6)]
    corner = floors[0].min(0)
    for index, tip in zip(stages[0].indices, corner + np.diag(high - corner + 0.3), strict=False):
        layers.append(Lines(between(corner, tip), colour="muted", size=1, arrow=True, fixed=True))
        layers.append(Labels([tip], [index], side=(tip - corner).tolist(), size=14, bold=True, fixed=True))
    spots = [_spots(system, seats) for system in stages]
    wires = [[*_wires(system, at)] for system, at in zip(stages, spots, strict=True)]
    for stage, system in enumerate(stages):
        old, new, colours = wires[max(stage - 1, 0)], wires[stage], palette_of(system)
        layers += _at(stage, (replace(line, **GHOST) for line in _missing(old, new)))
        layers += _at(stage, (replace(line, size=7, **GLOW) for line in _missing(new, old)))
        layers += _at(stage, (_arrows(arc, rows, colours[arc.producer]) for arc, rows in new))
        values = unfold(system).variables.items()
        layers += _at(stage, (Dots(spots[stage][ids], name=v, colour=colours[v]) for v, ids in values))
    alt = f"The reads of {stages[0].name} on its lattice at each stage. Affine reads are dashed."
    return Scene(layers, alt, pitch=66, camera=(-104, 58), height=400)


def _caption(label: str, system: System) -> str:
    points, affine = unfold(system).coordinates(), len(dependency_graph(system).affine_arcs)
    spans = (abs(points[r.producers] - points[r.consumers]).max() for r in layout_of(system).reads)
    return f"{label}: {affine} affine arc{'s' * (affine != 1)}, longest read {max(spans, default=0)}"


def explore_transforms(
    chains: Mapping[str, Mapping[str, System]],
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    hidden: Collection[str] = (),
) -> Explorer:
    """Step from a system through its transforms, and see which arcs and reads each one removes and adds.

    Each chain, by its label, has a system for each stage, by its label. See `explore` for the rest.
    """
    if not chains or not all(chains.values()):
        raise SpecError("there is no stage to show", repair='Pass {"name": {"before": old, "after": new}}.')
    start = next(iter(next(iter(chains.values())).values()))
    start.with_parameters(**{name: low for name, (low, _) in (sizes or {}).items()})  # refuses a wrong name

    @lru_cache(16)
    def show(system: str, **size: int) -> View:
        named = {label: stage.with_parameters(**size) for label, stage in chains[system].items()}
        stages = [*named.values()]
        scenes = [draw(stages, _lineage(stages)) for draw in (_graph, _lattice)]
        scenes = [replace(scene, share=0.5, step=0) for scene in scenes]
        scenes[0].captions = dict(enumerate(map(_caption, named, stages)))
        wrong = [label for label in [*named][1:] if not check_equivalence(stages[0], named[label], trials=1)]
        verdict = f"The outputs change at: {wrong[0]}." if wrong else "Every stage gives the same outputs."
        return View(scenes, f"{verdict} They were compared on random fractions.", legal=not wrong)

    controls = {"system": choice("system", chains)}
    for name, (low, high) in (sizes or {}).items():
        size = int(start.sizes[name])
        controls[name] = slider(name, size, min(low, size), max(high, size))
    return Explorer(show, controls, hidden=hidden)
