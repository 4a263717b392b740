"""The picture of a lattice under a schedule: values, reads, faces, the wavefront, and what is at fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import fill
from typing import cast

import numpy as np

from sure_core.execution import unfold
from sure_core.model import InputFace, System, vector_text
from sure_core.polyhedra import Integers
from sure_core.timing import DependenceViolation, FluxViolation, Linear, Report, ScheduleLike, analyse
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, Polygons
from sure_core.views.painters.shapes import Reals, between, sections
from sure_core.views.scenes.facts import lattice_probe, minus_signs
from sure_core.views.scenes.layout import Layout, Plane, first_reads, layout_of, palette_of
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_lattice", "lattice_scene", "minus_signs"]

_CAMERA = (-116, 66)
_MOST_ARROWS = {False: 60, True: 1500}  # in space, and in a plane; past these, only those in use show
_MOST_FAULTS = 100  # marked along one arc
_MOST_FRONTS = 2000


def draw_lattice(
    system: System, tau: ScheduleLike = None, step: int | None = None, title: str = "", flux: bool = True
) -> Scene:
    """The lattice under a schedule, at one step. With neither a schedule nor a step, it shows no time."""
    require(system, System, "draw_lattice", 'a system, such as load("axpy")')
    layout_of(system)  # refuses a system that is too large, before it is analysed
    timed = tau is not None or step is not None
    scene = lattice_scene(analyse(system, tau, flux=flux), timed=timed)
    scene.title, scene.step = title, scene.step if step is None else step
    return scene


def lattice_scene(report: Report, timed: bool = True) -> Scene:
    """The picture for a schedule that is already analysed. A flat lattice tilts to show time as height."""
    system, layout = report.system, layout_of(report.system)
    flat, times = system.rank <= 2, report.times
    first, last = (int(report.steps[end]) for end in (0, -1)) if report.work else (0, 0)
    rise = min(1, max(3, 0.45 * float(np.max(layout.high - layout.low))) / (last - first + 1))
    places = layout.places.copy()
    if flat:
        due = first_reads(report)[report.work :]  # an input is drawn one step before its first reader
        places[:, 2] = rise * (
            np.concatenate([times, np.where(np.isfinite(due), due, first) - 1]) - first + 1
        )
    layers: list[Layer] = [
        *_axes(system, layout, rise * (last - first + 1)),
        *(
            layer
            for _, group in groupby(layout.planes, lambda p: p.normal)
            for layer in _faces(report, layout, [*group])
        ),
    ]
    if flat:
        layers.append(Dots(layout.sites, colour="faint", size=3, tilted=True))
    notes: list[str] = []  # what is left out
    if timed:
        layers += _wavefront(report, layout, places, rise, notes)
    layers += _arrows(report, layout, places, timed, notes)
    layers += _values(system, places, times if timed else None)
    if isinstance(report.refusal, DependenceViolation):
        layers += _faults(report, report.refusal, layout, places, notes)
    if (lift := _lift(layout)) > 1:
        for layer in layers:
            layer.points = np.multiply(layer.points, (1, 1, lift))
    layers.sort(key=lambda layer: isinstance(layer, Labels))  # text goes on top
    alt = f"The values of {system.name} on a lattice over {', '.join(system.indices)}, joined by their reads"
    rows = layout.high[1] - layout.low[1]
    return Scene(
        layers,
        alt + (f", under {report.schedule}." if timed else "."),
        pitch=66,
        camera=(0, 0) if flat else _CAMERA,
        step=(first + last) // 2 if timed else None,
        height=int(min(400, 170 + 55 * rows)) if flat else 420,
        upright=float(flat and layout.high[0] - layout.low[0] > 1.5 * rows),
        note=" ".join(dict.fromkeys(notes)),
        probe=lattice_probe(report),
    )


def _lift(layout: Layout) -> float:
    """A few wide layers are drawn further apart, or each would hide the next."""
    *across, up = layout.sites.max(0, initial=0)
    return 1.8 if 0 < 2 * up <= min(across) else 1


def _axes(system: System, layout: Layout, top: float) -> Iterator[Layer]:
    low, high, start = layout.low, layout.high, unfold(system).domain.box[0]
    flat = system.rank <= 2
    corner = low - 0.62 * np.array([1, 1, 0]) if flat else low - 0.6
    for axis, index in enumerate(system.indices[:3]):
        tip = corner.copy()
        tip[axis] = high[axis] + 0.7
        if flat:
            stride = 1 + (high[axis] - low[axis]) // 8
            at = np.arange(low[axis] + -(low[axis] + start[axis]) % stride, high[axis] + 1, stride)
            spots = np.tile(corner, (len(at), 1))
            spots[:, axis] = at
            numbers = [minus_signs(int(n) + start[axis]) for n in at]
            yield Labels(spots, numbers, colour="muted", size=11, fixed=True)
        else:
            yield Lines(between(corner, tip), colour="muted", size=1, arrow=True, fixed=True, opacity=0.6)
        yield Labels(
            [tip], [index], side=(tip - corner).tolist(), gap=2, size=14, bold=True, fixed=True, halo=True
        )
    if flat:
        tip = corner + np.array([0, 0, top + 0.5])
        yield Lines(between(corner, tip), colour="muted", size=1, arrow=True, fixed=True, tilted=True)
        yield Labels([tip], ["step"], side="above", bold=True, fixed=True, tilted=True)


def _clearance(layout: Layout, plane: Plane) -> float:
    """How far a face's normal goes before it leaves the outline of the whole box, from the opening camera."""
    turn, tilt = np.radians(_CAMERA)
    x, y, z = np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), -np.cos(tilt) / _lift(layout)
    sides = np.array([(0, z, -y), (-z, 0, x), (y, -x, 0)])  # the normals of that outline's edges
    speed, start = sides @ plane.outward, sides @ (plane.anchor - (layout.low + layout.high) / 2)
    room = abs(sides) @ ((layout.high - layout.low) / 2 + 0.4) - np.sign(speed) * start
    return float(np.clip((room / np.maximum(abs(speed), 1e-9)).min(), 0.8, 2 * layout.high.max() + 2))


def _faces(report: Report, layout: Layout, planes: Sequence[Plane]) -> Iterator[Layer]:
    """The faces that share a normal, which is drawn once, from the outermost."""
    wrong = report.refusal.faces if isinstance(report.refusal, FluxViolation) else ()
    names: dict[str, dict[str, None]] = {}
    for plane in planes:
        for face in plane.faces:
            fed = isinstance(face, InputFace)
            name = face.tensor.name if face.tensor else cast(InputFace, face).variable
            names.setdefault("✗ " * (face in wrong) + ("{}~in" if fed else "{}~out"), {})[name] = None
        if report.system.rank <= 3:
            colour, shade = ("bad", 0.2) if set(plane.faces) & set(wrong) else ("muted", 0.09)
            yield Polygons([plane.outline], colour=colour, fill=shade, size=1, opacity=0.7)
    text = "\n".join(
        fill(phrase.format(", ".join(held)), 11, break_long_words=False) for phrase, held in names.items()
    ).replace("~", " ")
    failed, flat = "✗" in text, report.system.rank <= 2
    tip = plane.anchor + plane.outward * (0.75 if flat else _clearance(layout, plane))
    yield Lines(between(plane.anchor, tip), colour="bad" if failed else "muted", arrow=True, fixed=True)
    ink = "bad" if all("✗" in phrase for phrase in names) else "ink"
    if flat or failed:
        text += minus_signs(f"\nn = {vector_text(plane.normal)}")
    yield Labels([tip], [text], side=plane.outward.tolist(), colour=ink, fixed=True, halo=True, gap=3)


def _wavefront(
    report: Report, layout: Layout, places: Reals, rise: float, notes: list[str]
) -> Iterator[Layer]:
    schedule, times, rank = report.schedule, report.times, report.system.rank
    if not isinstance(schedule, Linear) or not any(schedule.tau) or rank not in (2, 3):
        if report.work <= _MOST_FRONTS:
            for variable, ids in unfold(report.system).variables.items():
                glow = Dots(places[ids], name="wavefront", follows=[variable], colour="front", size=13)
                glow.opacity, glow.shows = 0.25, (times[ids], times[ids])
                yield glow
        else:
            notes.append("The wavefront is too large to shade. Its values are the bold ones.")
        return
    steps, tau = report.steps, np.array(schedule.tau, float)
    offset = tau @ unfold(report.system).domain.box[0]
    cuts = sections(layout.sites.min(0)[:rank] - 0.5, layout.sites.max(0)[:rank] + 0.5, tau, steps - offset)
    now = steps, steps
    if rank == 3:
        yield Polygons(cuts, name="wavefront", colour="front", fill=0.16, size=1.5, shows=now)
        return
    first = steps[0] if len(steps) else 0
    heights = np.broadcast_to(rise * (steps - first + 1.0)[:, None, None], (len(steps), 2, 1))
    fronts = np.concatenate([cuts, heights], axis=2)
    yield Lines(fronts, name="wavefront", colour="front", size=22, opacity=0.18, shows=now)
    if len(layout.sites) <= _MOST_FRONTS:
        when = layout.sites[:, :2] @ tau + offset
        spots = layout.sites + np.stack([0 * when + 0.22, 0 * when + 0.33, rise * (when - first + 1)], axis=1)
        numbers = [minus_signs(int(step)) for step in when]
        yield Labels(
            spots, numbers, name="wavefront", colour="front", size=15, bold=True, halo=True, room=(0.9, 0.9)
        )
    else:
        notes.append("The steps are too many to write in. Point at a value to see its own.")


def _arrows(report: Report, layout: Layout, places: Reals, timed: bool, notes: list[str]) -> Iterator[Layer]:
    colours = palette_of(report.system)
    crowded = sum(len(reads.producers) for reads in layout.reads) > _MOST_ARROWS[report.system.rank <= 2]
    for reads in sorted(layout.reads, key=lambda reads: list(colours).index(reads.arc.producer)):
        arc, times = reads.arc, report.times[reads.consumers]
        paths = between(places[reads.producers], places[reads.consumers], 0.11, 0 if arc.uniform else 0.14)
        layer = Lines(paths, name=arc.producer, colour=colours[arc.producer], size=1.3, arrow=True)
        layer.dashed = not arc.uniform
        if not timed:
            layer.opacity = 0.4 if crowded and arc.uniform else 0.8
        elif crowded:
            layer.shows = times, times
            notes.append("Only this step's reads are drawn.")
        else:
            layer.fires = times
        yield layer


def _values(system: System, places: Reals, times: Integers | None) -> Iterator[Layer]:
    lattice, colours = unfold(system), palette_of(system)
    every = np.arange(lattice.size)
    size = 5.5 if len(colours) <= 4 and system.rank <= 2 else 4.2
    for variable, ids in lattice.variables.items():
        fires = None if times is None else times[ids]
        yield Dots(
            places[ids], name=variable, colour=colours[variable], size=size, fires=fires, ids=every[ids]
        )
    for block in lattice.inputs:
        variable = block.definition.variable
        squares = Dots(places[block.ids], name=variable, colour=colours[variable], size=size, shape="square")
        squares.hollow, squares.opacity = True, 1 if system.rank <= 2 else 0.6
        squares.ids = every[block.ids]
        yield squares


def _faults(
    report: Report, refusal: DependenceViolation, layout: Layout, places: Reals, notes: list[str]
) -> Iterator[Layer]:
    ticks = report.clock.ticks
    for reads in (reads for reads in layout.reads if reads.arc in refusal.arcs):
        early = np.flatnonzero(ticks[reads.consumers] <= ticks[reads.producers])
        if len(early) > _MOST_FAULTS:
            early = early[:_MOST_FAULTS]
            notes.append(f"Only the first {_MOST_FAULTS} early reads of each arc are marked.")
        ends = places[reads.producers[early]], places[reads.consumers[early]]
        paths = between(*ends, 0.11, 0 if reads.arc.uniform else 0.14)
        early_reads = Lines(paths, name="read too early", colour="bad", size=2.2, arrow=True, dashed=True)
        early_reads.follows = reads.arc.producer, reads.arc.consumer
        yield early_reads
    witness = places[unfold(report.system).id_of(refusal.arc.consumer, refusal.point)]
    yield Dots([witness], name="read too early", colour="bad", shape="cross", size=9, fixed=True)
