"""One layer of a three-dimensional system, laid out like a matrix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sure_core.errors import SpecError
from sure_core.execution import unfold
from sure_core.model import System
from sure_core.timing import ScheduleLike, analyse
from sure_core.views.painters.layers import Labels, Layer, Lines, Polygons
from sure_core.views.painters.shapes import between, boxes
from sure_core.views.scenes.layout import check_drawable, palette_of
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_slice"]


def draw_slice(
    system: System, variables: Sequence[str], title: str = "", layer: int = 1, schedule: ScheduleLike = None
) -> Scene:
    """The points whose third index is `layer`, with rows downwards, and each read of the given variables.

    An arrow starts over the place where its value is made, in whichever layer. Affine reads are dashed.
    With a schedule, each point also shows the step at which those variables last fire there.
    """
    require(system, System, "draw_slice", 'a system, such as load("jacobi")')
    check_drawable(system)
    system.require_variables(*variables)
    lattice, colours = unfold(system), palette_of(system)
    where = lattice.coordinates()
    if system.rank != 3 or not (inside := where[: lattice.work, 2] == layer).any():
        raise SpecError(
            f"{system.name} has no layer {layer}",
            repair="Use a system of rank 3, and a third index that it has.",
        )
    spots = where[:, 1::-1] * (1, -1)
    cells = np.unique(spots[: lattice.work][inside], axis=0)
    diagonal = cells[cells.sum(axis=1) == 0]
    columns, rows = np.unique(cells[:, 0]), np.unique(cells[:, 1])
    row, column = system.indices[:2]
    layers: list[Layer] = [
        Polygons(boxes(cells - 0.5, cells + 0.5), colour="faint", fill=0, size=1),
        Polygons(boxes(diagonal - 0.5, diagonal + 0.5), colour="faint", fill=0.7),
        Labels(
            [(x, rows[-1] + 0.5) for x in columns],
            [f"{column} = {x}" for x in columns],
            side="above",
            colour="muted",
        ),
        Labels(
            [(columns[0] - 0.5, y) for y in rows],
            [f"{row} = {-y}" for y in rows],
            side="left",
            colour="muted",
        ),
    ]
    for block in lattice.equations:
        readers = np.arange(block.ids.start, block.ids.stop)
        for tap, sources in block.producers.items():
            moves = (
                inside[readers] & (sources < lattice.work) & (spots[sources] != spots[readers]).any(axis=1)
            )
            if tap.variable in variables and moves.any():
                affine = not block.dependences[tap].uniform
                paths = between(
                    spots[sources[moves]],
                    spots[readers[moves]],
                    0.12 if schedule is None else 0.27,
                    0.16 * affine,
                )
                layers.append(
                    Lines(paths, name=tap.variable, colour=colours[tap.variable], arrow=True, dashed=affine)
                )
    if schedule is not None:
        times = analyse(system, schedule, flux=False).times
        ids = np.concatenate([np.arange(lattice.work)[lattice.variables[name]] for name in variables])
        steps = {tuple(spots[n]): times[n] for n in ids[np.argsort(times[ids])] if inside[n]}
        layers.append(Labels(list(steps), list(steps.values()), size=13))
    alt = f"The reads of {', '.join(variables)} in layer {layer} of {system.name}."
    return Scene(layers, alt, title=title, height=270)
