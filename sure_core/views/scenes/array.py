"""The picture of an array: its cells and wires, and the values on them at each clock."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sure_core.execution import unfold
from sure_core.model import dependency_graph, number_text
from sure_core.polyhedra import Integers
from sure_core.systolic import Design, Link, Simulation
from sure_core.systolic.routing import PORT
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, Polygons
from sure_core.views.painters.shapes import Reals, between, ring, spread
from sure_core.views.scenes.lattice import minus_signs
from sure_core.views.scenes.layout import check_drawable, palette_of
from sure_core.views.scenes.scene import Scene

__all__ = ["draw_array"]

_CELL = 0.34  # half a cell's width, where neighbours are 1 apart
_MOST_NUMBERED = 64  # cells; past this, values are too small to read
_MOST_REGISTERS = 6  # drawn on one link


@dataclass(frozen=True)
class _Plan:
    """Where things go: `basis` turns a step between cells into a step on the page."""

    design: Design
    basis: Reals
    centres: Reals
    outline: Reals
    seats: dict[str, Reals]  # each variable's place within a cell

    def spots(self, variable: str, cells: Integers) -> Reals:
        return self.centres[cells] + self.seats[variable]


def _plan(design: Design) -> _Plan:
    dimensions = design.positions.shape[1]
    ways = {max(link.direction, tuple(-c for c in link.direction)) for link in design.links if link.moves}
    # Rows run down the page, as in a matrix; a line of cells runs across it.
    basis = spread(np.ptp(design.positions, axis=0), 2) @ ([[0, -1], [1, 0]] if dimensions > 1 else np.eye(2))
    outline = _CELL * np.sqrt(2) * ring(4, np.pi / 4)
    if dimensions == 2 and len(ways) == 3 and (diagonals := ways - {(1, 0), (0, 1)}) < {(1, 1), (1, -1)}:
        # Shear the rows by half a cell, and the diagonal wire is as short as the other two.
        basis = np.array([[-0.5 * diagonals.pop()[1], -np.sqrt(0.75)], [1, 0]])
        outline = 1.2 * _CELL * ring(6)
    names = [name for name in palette_of(design.system) if name in dependency_graph(design.system).variables]
    seats = 0.2 * ring(len(names), 0.25 - np.pi / 3)
    if np.ptp(design.positions @ basis, axis=0)[1] == 0:  # in a line, each variable has a track of its own
        tracks = 0.125 * np.arange(len(names) - 1, -len(names), -2)
        seats = np.stack([0 * tracks, tracks], axis=1)
        outline = np.sign(outline) * (0.27, tracks[0] + 0.17)
    return _Plan(
        design,
        basis,
        (design.positions - design.positions[0]) @ basis,
        outline,
        dict(zip(names, seats, strict=True)),
    )


def draw_array(subject: Design | Simulation, step: int | None = None, title: str = "") -> Scene:
    """The cells and wires of a design; for a simulation, also its values at one step."""
    design = subject if isinstance(subject, Design) else subject.design
    check_drawable(design.system)
    alt = f"An array of {design.cells} cells for {design.system.name}, from {design.allocation}."
    if not design.cells:
        return Scene([], alt)
    plan, report = _plan(design), design.report
    shapes = plan.centres[:, None] + plan.outline
    layers: list[Layer] = [Polygons(shapes, colour="muted", fill=0.07, size=1.2)]
    wires = (layer for link in design.links for layer in _wires(plan, link))
    layers += sorted(wires, key=lambda layer: [*plan.seats, "register"].index(layer.name))
    captions = None
    if isinstance(subject, Simulation):
        cells, ticks = np.divmod(np.unique(design.routing.slots), len(report.steps))
        busy = report.steps[ticks]
        layers.insert(
            1, Polygons(shapes[cells], name="at work", colour="front", fill=0.16, size=2, shows=(busy, busy))
        )
        layers += _tokens(plan, subject)
        counts = zip(
            report.steps.tolist(), np.bincount(ticks, minlength=len(report.steps)).tolist(), strict=True
        )
        captions = {at: f"{count} of {design.cells} cells at work" for at, count in counts}
        step = int(report.steps[0] + report.steps[-1]) // 2 if step is None else step
    tall = float(np.ptp(shapes[..., 1]))
    return Scene(
        layers,
        alt,
        title=title,
        pitch=100,
        step=step,
        captions=captions,
        height=int(min(440, 100 * tall + 150)),
    )


def _wires(plan: _Plan, link: Link) -> Iterator[Layer]:
    design, name = plan.design, link.variable
    colour, targets = palette_of(design.system)[name], design.routing.wires[design.links.index(link)]
    starts = plan.spots(name, np.flatnonzero(targets >= 0))
    if not link.moves:
        yield Dots(starts, name=name, colour=colour, size=15.5, shape="square", opacity=0.4)
        return
    hop = np.array(link.direction) @ plan.basis
    length = float(np.linalg.norm(hop))
    yield Lines(between(starts, starts + hop, 0.13), name=name, colour=colour, arrow=True, opacity=0.75)
    if design.cells <= _MOST_NUMBERED and link.delay <= _MOST_REGISTERS:
        middle = 0.5 - plan.seats[name] @ hop / length**2  # of the gap between the cells
        along = middle + 0.07 / length * (np.arange(link.delay) - (link.delay - 1) / 2)
        middles = (starts[:, None] + along[:, None] * hop).reshape(-1, 2)
        across = 0.06 * hop[::-1] * (-1, 1) / length
        yield Lines(between(middles - across, middles + across), name="register", colour="ink", size=2.5)


def _tokens(plan: _Plan, run: Simulation) -> Iterator[Layer]:
    """A value rests in the cell that makes it, then glides along each link that a reader waits on."""
    design, lattice = plan.design, unfold(plan.design.system)
    times, cell_of, colours = design.report.times, design.cell_of, palette_of(design.system)
    line = np.ptp(plan.centres[:, 1]) == 0

    def glide(
        name: str, ids: Integers, start: Reals, hop: Reals, first: Integers, last: Integers
    ) -> Iterator[Layer]:
        shows, end = (first, last), start + hop
        if design.cells > _MOST_NUMBERED:
            yield Dots(start, name=name, colour=colours[name], size=13, to=end, shows=shows)
            return
        texts = [minus_signs(number_text(value)) for value in run.trace[ids].tolist()]
        size = max(8, min(13, 32 / max(map(len, texts), default=1)))
        yield Dots(start, name=name, colour=colours[name], size=12.5, hollow=True, to=end, shows=shows)
        yield Labels(start, texts, name=name, colour="ink", size=size, bold=True, to=end, shows=shows)

    sent = np.zeros(lattice.work, bool)
    carried: dict[int, list[Integers]] = {}
    entering: dict[tuple[str, tuple[int, ...]], list[Integers]] = {}
    for operand in design.routing.operands:
        ids, name = operand.block.producers[operand.tap], operand.tap.variable
        for number in np.unique(operand.links[operand.links != PORT]).tolist():
            carried.setdefault(number, []).append(ids[operand.links == number])
        (at,) = np.nonzero(operand.links == PORT)
        readers = operand.block.start + at
        entering.setdefault((name, operand.direction), []).append(
            np.stack([ids[at], cell_of[readers], times[readers]])
        )
    for number, parts in carried.items():
        link, ids = design.links[number], np.unique(np.concatenate(parts))
        sent[ids] = True
        held = link.delay if link.moves else min(link.delay, design.period or 1)
        hop = np.array(link.direction) @ plan.basis
        yield from glide(
            link.variable,
            ids,
            plan.spots(link.variable, cell_of[ids]),
            hop,
            times[ids],
            times[ids] + held - 1,
        )
    for (name, direction), parts in entering.items():
        ids, cells, due = np.concatenate(parts, axis=1)
        _, once = np.unique(ids * np.int64(design.cells) + cells, return_index=True)
        hop = np.array(direction) @ plan.basis * 0.7
        if line and not hop.any() and name not in design.stationary:
            hop = np.array([0, -np.ptp(plan.outline[:, 1])])  # it drops in from above
        yield from glide(
            name, ids[once], plan.spots(name, cells[once]) - hop, hop, due[once] - 1, due[once] - 1
        )
    for name, span in lattice.variables.items():
        ids = span.start + np.flatnonzero(~sent[span])
        # A result that is the last thing its cell makes stays on show.
        final = np.full(design.cells, design.report.steps[0])
        np.maximum.at(final, cell_of[span], times[span])
        kept = (times[ids] == final[cell_of[ids]]) & (name in design.stationary)
        last = np.where(kept, design.report.steps[-1], times[ids])
        yield from glide(name, ids, plan.spots(name, cell_of[ids]), np.zeros(2), times[ids], last)
