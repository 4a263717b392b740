"""TAXPY's vector instructions, drawn over the tile that they update."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sure_core.errors import SpecError
from sure_core.model import Table
from sure_core.polyhedra import Integers
from sure_core.tile import TARGETS, Instruction, Tile, Trace, taxpy
from sure_core.tile.tiles import BLOCK_BYTES
from sure_core.views.explorers.explorer import Explorer, View, choice, slider
from sure_core.views.painters.layers import Axis, Labels, Lines, Polygons
from sure_core.views.painters.shapes import Reals, boxes, curve
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_trace", "explore_tile"]

_PAIRS = {
    "float ← float": (np.float32, np.float32),
    "half ← half": (np.float16, np.float16),
    "float ← half": (np.float32, np.float16),
}
_TARGETS = {target.title: name for name, target in TARGETS.items()}
_ROWS, _COLUMNS = 8, 256
_STORAGE = f"{_ROWS}×{_COLUMNS}", "tight", "tight, static"


def _runs(trace: Trace) -> Iterator[tuple[int, int, int, int, int, int]]:
    """Each part of a repeat within one row: step, repeat, row, column, lanes enabled and lanes masked."""
    for step, instruction in enumerate(trace, 1):
        lanes = trace.lanes(instruction)
        for repeat, (at, left) in enumerate(np.c_[lanes.dst[:, 0], lanes.enabled.sum(1)].tolist(), 1):
            masked = trace.dst.lanes - left
            while left:
                row, column = divmod(at, trace.dst.columns)
                width = min(left, trace.dst.columns - column)
                at, left = at + width, left - width
                yield step, repeat, row, column, width, 0 if left else masked


def _caption(instruction: Instruction) -> str:
    mode, _, repeats, _, mask = instruction
    limit = "count" if mode == "count" else "mask"
    return f"{mode}, {repeats} repeat{'s' * (repeats != 1)}, {limit} {mask}"


def draw_trace(trace: Trace, step: int | None = None, title: str = "") -> Scene:
    """A trace's repeats over dst, at instruction number `step` (from 1; by default the last).

    Masked lanes that would wrap into the next row are drawn running on past the end of their own.
    """
    require(trace, Trace, "draw_trace", "taxpy(...).trace")
    if step is not None and step not in range(1, len(trace) + 1):
        raise SpecError(f"there is no instruction {step!r}", repair=f"Choose from 1 to {len(trace)}.")
    tile, (m, n) = trace.dst, trace.dst.valid
    steps, repeats, rows, starts, widths, masked = np.array([*_runs(trace)], np.int64).reshape(-1, 6).T
    ends, top, cut = starts + widths, tile.rows - rows, masked > 0

    def lanes(left: Integers, right: Integers) -> Reals:
        return boxes(curve(left, top - 0.88), curve(right, top - 0.12))

    right, done = int((ends + masked).max(initial=tile.columns)), len(trace) + 1
    enabled, now = lanes(starts, ends), (steps, steps)
    # A repeat's number lies over its masked lanes too. Of one that wraps, the slivers go without.
    spans, whole = (
        widths + masked,
        np.unique(steps * (repeats.max(initial=0) + 1) + repeats, return_inverse=True)[1],
    )
    widest = np.zeros_like(spans)
    np.maximum.at(widest, whole, spans)
    numbered = (spans == widest[whole]) | (spans > right / 12)
    outline = boxes((0, tile.rows - m), (n, tile.rows))[:, [0, 1, 2, 3, 0]]
    layers = [
        Polygons(boxes((0, 0), (right, tile.rows)), colour="paper", size=1.5),  # hides the chart's grid
        Polygons(boxes((0, 0), (tile.columns, tile.rows)), name="storage", colour="faint", fill=0.6, size=1),
        Polygons(enabled, name="done", colour="green", fill=0.3, size=0.6, shows=(steps + 1, done)),
        Polygons(enabled, name="enabled lanes", colour="blue", fill=0.4, size=1.2, shows=now),
        Polygons(
            lanes(ends, ends + masked)[cut],
            name="masked lanes",
            colour="orange",
            fill=0.15,
            size=1.2,
            shows=(steps[cut], steps[cut]),
        ),
        Lines(outline, name="valid region", colour="ink", size=1.6),
        Labels(
            curve(starts + spans / 2, top - 0.5)[numbered],
            repeats[numbered].tolist(),
            size=11,
            room=(float(spans[numbered].min(initial=right)), 1),
            shows=(steps[numbered], steps[numbered]),
        ),
    ]
    across = [*range(0, right + 1, 1 << (right // 5).bit_length())]
    down = {tile.rows - row - 0.5: str(row) for row in range(0, tile.rows, -(-tile.rows // 8))}
    return Scene(
        layers,
        f"A {tile.rows} by {tile.columns} tile. Its {m} by {n} valid region is covered by {trace.repeats} "
        f"repeats: {trace.reason}.",
        title=title,
        axes=(
            Axis("column", limits=(0, right), ticks=across),
            Axis("row", limits=(0, tile.rows), ticks=down),
        ),
        step=step or len(trace),
        captions={number: _caption(instruction) for number, instruction in enumerate(trace, 1)}
        | {done: "all done"},
        height=96 + 24 * min(tile.rows, 8),
    )


def _show(M: int, N: int, pair: str, target: str, storage: str) -> View:
    kinds = _PAIRS[pair]
    block = BLOCK_BYTES // np.dtype(kinds[1]).itemsize  # src0's block never holds fewer elements
    shape = (_ROWS, _COLUMNS) if storage == _STORAGE[0] else (M, N + -N % block)
    dst, src0 = (Tile(np.zeros(shape, kind), (M, N), static=storage == _STORAGE[2]) for kind in kinds)
    trace = taxpy(dst, src0, 1, target=_TARGETS[target]).trace
    return View(
        [draw_trace(trace)],
        f"Route {trace.route}: {trace.reason}.",
        figures={
            "tile": f"{shape[0]}×{shape[1]}{' static' * dst.layout.static}",
            "valid": f"{M}×{N}",
            "instructions": len(trace),
            "repeats": trace.repeats,
            "lanes used": f"{trace.utilisation:.0%} of {dst.layout.lanes}",
        },
        tables=[Table("", trace.HEADER, trace.rows())],
    )


def explore_tile() -> Explorer:
    """Step through TAXPY's instructions, for any valid shape, type pair, target and storage."""
    controls = {
        "M": slider("M", 6, 1, _ROWS),
        "N": slider("N", 150, 1, _COLUMNS),
        "pair": choice("dst ← src0", _PAIRS),
        "target": choice("target", _TARGETS),
        "storage": choice("storage", _STORAGE),
    }
    return Explorer(_show, controls)
