"""The plane of τ for a system with two indices, beside the timetable that one τ gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from sure_core.catalog import load
from sure_core.errors import SpecError
from sure_core.execution import unfold
from sure_core.model import Dependence, System, vector_text
from sure_core.polyhedra import primitive
from sure_core.search import Cone, equation_vertices, legal_cone, search_linear
from sure_core.timing import Report, analyse
from sure_core.views.explorers.explorer import Explorer, View, choice, slider, switch
from sure_core.views.explorers.wavefront import verdict_view
from sure_core.views.painters.layers import Axis, Dots, Labels, Layer, Lines, Polygons, grip
from sure_core.views.painters.shapes import Reals, between, boxes, curve
from sure_core.views.scenes.facts import minus_signs
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_cone", "draw_timetable", "explore_cone"]

_REACH = 4  # the largest |τ| on show
_EDGE = _REACH + 0.6
_TURN = np.linspace(0, 2 * np.pi, 33)


def _require_plane(system: System) -> None:
    if system.rank != 2:
        cause = f"this picture needs two indices, and {system.name} has {system.rank}"
        raise SpecError(cause, repair="Use legal_cone() and analyse(), which work at any rank.")


def _walls(vectors: Sequence[Sequence[int]]) -> Reals:
    """For each vector v, the line τ·v = 0 from one edge of the picture to the other."""
    along = np.array([(-y, x) for x, y in vectors if x or y], float).reshape(-1, 2)
    along *= _EDGE / abs(along).max(axis=1, keepdims=True)
    return np.stack([-along, along], axis=1)


def _wedge(cone: Cone) -> Reals:
    """The part of the picture that the cone covers, as one polygon or none."""
    if cone.proof:
        return np.zeros((0, 3, 2))
    vectors = np.array([wall.vector for wall in cone.walls], float).reshape(-1, 2)
    ends = _walls([wall.vector for wall in cone.walls]).reshape(-1, 2)
    points = np.vstack([boxes((-_EDGE, -_EDGE), (_EDGE, _EDGE))[0], ends, np.zeros((min(len(ends), 1), 2))])
    points = points[(points @ vectors.T > -1e-9).all(axis=1)]
    x, y = (points - points.mean(axis=0)).T
    wedge: Reals = points[None, np.arctan2(y, x).argsort()]
    return wedge


def draw_cone(system: System, tau: Sequence[int] | None = None, title: str = "", flux: bool = True) -> Scene:
    """The integer τ near the origin. Each legal one is printed as its latency, and `tau` is ringed."""
    require(system, System, "draw_cone", 'a system, such as load("mesh")')
    _require_plane(system)
    reads, cone = legal_cone(system, flux=False), legal_cone(system, flux=flux)
    taus = np.array(list(product(range(-_REACH, _REACH + 1), repeat=2)), np.int64)
    ordered, legal = (
        (taus @ np.array([c.vector for c in each.conditions], np.int64).reshape(-1, 2).T > 0).all(axis=1)
        for each in (reads, cone)
    )
    corners = [corner for corners in equation_vertices(system) for corner in corners]
    latency = np.ptp(taus[legal] @ np.array(corners or [(0, 0)], np.int64).T, axis=1) + bool(corners)
    thetas = sorted({c.vector for c in reads.conditions if any(c.vector)})
    tips = between([(0, 0)], np.reshape(thetas, (-1, 2)), trim=0.2)[:, 1]  # short of a printed latency
    faces = sorted({primitive(c.vector) for c in cone.conditions if not isinstance(c.source, Dependence)})
    layers: list[Layer] = [
        Polygons(_wedge(cone), name="legal τ, shown as its latency", colour="good", fill=0.16),
        Lines(_walls([wall.vector for wall in reads.walls]), name="wall τ·θ = 0", colour="blue"),
        Lines(_walls(faces), name="wall τ·n = 0", colour="orange", dashed=True),
        Dots(taus[~ordered], colour="muted", size=1.5),
        Dots(taus[ordered & ~legal], name="fails flux only", colour="orange", shape="cross"),
        Lines(between([(0, 0)], tips), name="θ", colour="ink", arrow=True, size=2),
        Labels(taus[legal], latency.tolist(), bold=True),
    ]
    if tau is not None:
        ring = np.add(tau, 0.45 * curve(np.cos(_TURN), np.sin(_TURN)))
        layers.append(Lines(ring, colour="good" if tau in cone else "bad", size=2.5))
    walls = " and ".join(map(cone.inequality_text, cone.walls))
    region = f"no τ meets {walls}" if cone.proof else f"the legal τ have {walls or 'no bounds'}"
    across, up = (Axis(f"τ{index}", limits=(-_EDGE, _EDGE), whole=True) for index in system.indices)
    return Scene(
        layers, f"The plane of τ: {region}.", title=title, axes=(across, up), square=True, height=330
    )


def draw_timetable(report: Report, title: str = "") -> Scene:
    """The step at which each point's last value fires, with an arrow for each read that comes too early."""
    require(report, Report, "draw_timetable", "analyse(system, tau)")
    system = report.system
    _require_plane(system)
    lattice, times = unfold(system), report.times
    where = lattice.coordinates()
    points, owner = np.unique(where[: lattice.work], axis=0, return_inverse=True)
    steps = np.full(len(points), times.min(initial=0))
    np.maximum.at(steps, owner, times)
    early = [
        (source, reader)
        for block in lattice.equations
        for producers in block.producers.values()
        for reader, source in enumerate(producers.tolist(), block.start)
        if source < lattice.work and times[source] >= times[reader]
    ]
    sources, readers = where[np.array(early, np.int64).reshape(-1, 2).T]
    squares = boxes(points - 0.45, points + 0.45)
    layers = [
        Polygons(boxes(points - 0.6, points + 0.6), colour="paper"),  # hides the chart's grid
        Polygons(squares, colour="front", fill=0.1),
        Polygons(squares, colour="front", fill=0.35, shows=(steps, steps)),
        Lines(between(sources, readers, trim=0.3), name="read too early", colour="bad", arrow=True),
        Labels(points, [*map(minus_signs, steps.tolist())], room=(0.95, 0.95)),
    ]
    low, high = lattice.domain.ends.min(axis=1) - 0.65, lattice.domain.ends.max(axis=1) + 0.65
    across, up = (Axis(name, limits=(low[k], high[k]), whole=True) for k, name in enumerate(system.indices))
    alt = f"The step of each point under {report.schedule}: {report.latency} steps, {len(early)} early reads."
    middle = int(np.sort(steps)[len(steps) // 2]) if len(steps) else None
    return Scene(layers, alt, title=title, axes=(across, up), square=True, step=middle, height=330)


def explore_cone(subjects: Mapping[str, str | System], tau: Sequence[int], N: int = 6) -> Explorer:
    """Move τ about the plane. Each subject is a kernel's name or a system, with two indices and a size N."""
    systems = {label: load(s) if isinstance(s, str) else s for label, s in subjects.items()}

    @lru_cache(maxsize=64)
    def at_size(label: str, size: int, flux: bool) -> tuple[System, dict[str, object]]:
        system = systems[label].with_parameters(N=size)
        best = search_linear(system, flux=flux)
        shortest = f"{minus_signs(vector_text(best.tau))} in {best.latency} steps" if best.tau else "none"
        return system, {"shortest τ": shortest, "free latency": analyse(system).latency}

    def show(system: str, N: int, tau_i: int, tau_j: int, flux: bool) -> View:
        sized, rivals = at_size(system, N, flux)
        report = analyse(sized, (tau_i, tau_j), flux=flux)
        scenes = [
            draw_cone(sized, (tau_i, tau_j), "Every τ: drag the ring", flux),
            draw_timetable(report, "This τ's steps"),
        ]
        scenes[0].layers = [*scenes[0].layers, grip(["tau_i", "tau_j"], (tau_i, tau_j))]
        view = verdict_view([replace(scene, share=0.5) for scene in scenes], report, flux)
        costs = {"latency": report.latency, "peak live": report.peak_live} if report.legal else {}
        return replace(view, figures=costs | rivals)

    controls = {"system": choice("system", systems), "N": slider("N", N, 2, 9)}
    for index, component in zip("ij", tau, strict=True):
        controls[f"tau_{index}"] = slider(f"τ{index}", component, -_REACH, _REACH)
    return Explorer(show, controls | {"flux": switch("check flux", True)})
