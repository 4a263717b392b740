"""Paints scenes with matplotlib, in pixels, by the same rules as `paint.js`."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image

from sure_core.views.painters.flatten import STYLE, Flat, flatten, legend_of, text_extent
from sure_core.views.painters.layers import Dots, Lines, Picture, Polygons
from sure_core.views.painters.palette import ROLES
from sure_core.views.painters.shapes import Reals, boxes

__all__ = ["PAGE_WIDTH", "print_scenes"]

PAGE_WIDTH = 700
_STYLE: Flat = STYLE
_LINE = 22  # the height of a title, or of a row of the legend
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "cross": "x"}


def _project(points: Reals, camera: tuple[float, float] | None) -> Reals:
    turn, tilt = np.radians(camera or (0, 0))
    right = np.cos(turn), -np.sin(turn), 0
    down = -np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), -np.sin(tilt)
    seen: Reals = points @ np.transpose([right, down])
    return seen


class _Panel:
    """A scene at the largest scale at which its points and labels fit."""

    def __init__(self, scene: Flat) -> None:
        self.scene, camera, pitch = scene, scene["camera"], scene["pitch"]
        tilted = bool(camera and camera[1])
        self.layers = [layer for layer in scene["layers"] if tilted or not layer["tilted"]]
        arrays = [layer[key] for layer in self.layers for key in ("points", "to") if layer[key] is not None]
        seen = _project(np.concatenate([a.reshape(-1, 3) for a in arrays] or [np.zeros((1, 3))]), camera)
        ends = np.array([np.nanmin(seen, 0), np.nanmax(seen, 0)])
        reaches = [reach for reach in scene["reaches"] if tilted or not reach[4]]
        at = np.concatenate([ends, _project(np.reshape([r[0] for r in reaches], (-1, 3)), camera)])
        centre, half = (np.array([(0, 0), (0, 0), *(r[k] for r in reaches)]) for k in (1, 2))
        fixed = np.array([True, True, *(r[3] for r in reaches)])[:, None]
        self.width, span = PAGE_WIDTH * scene["share"], np.maximum(ends[1] - ends[0], 1e-9)
        room = np.array([self.width, scene["height"]]) - 2 * _STYLE["margin"]
        scale = room / span
        for _ in range(8):
            self.scale = scale if scene["stretch"] else np.full(2, min(*scale, pitch or np.inf))
            self.zoom = self.scale[0] / pitch if pitch else 1
            grown = np.where(fixed, 1, self.zoom)
            self.low = (at * self.scale + grown * (centre - half)).min(0)
            self.size = (at * self.scale + grown * (centre + half)).max(0) - self.low
            scale = np.maximum(self.scale - np.maximum(self.size - room, 0) / span, self.scale / 2)

    def paint(self, axes: Axes, left: float, top: float, height: float) -> None:
        step = self.scene["step"]
        origin = (left, top) + ((self.width, height) - self.size) / 2 - self.low
        for layer in self.layers:
            points, shown = layer["points"], np.ones(len(layer["points"]), bool)
            if layer["first"] is not None:
                if step is None:
                    continue
                shown = (layer["first"] <= step) & (step <= layer["last"])
                if layer["to"] is not None:
                    done = (step - layer["first"]) / (layer["last"] + 1 - layer["first"])
                    points = points + done[:, None, None] * (layer["to"] - points)
            points = _project(points, self.scene["camera"]) * self.scale + origin
            phases = [(shown, (1, 1))]
            if layer["fires"] is not None and step is not None:
                when = layer["fires"] > step, layer["fires"] < step, layer["fires"] == step
                phases = [(shown & now, style) for now, style in zip(when, _STYLE["phases"], strict=True)]
            zoom = 1 if layer["fixed"] else self.zoom
            for chosen, (opacity, growth) in phases:
                _paint(axes, layer, points, chosen, layer["opacity"] * opacity, zoom, growth)


def _write(axes: Axes, x: float, y: float, text: str, size: float, **style: Any) -> None:
    style = {"color": ROLES["ink"][0], "va": "center", "linespacing": _STYLE["leading"]} | style
    axes.text(x, y, text, fontsize=size * 0.94, parse_math=False, zorder=1, **style)  # its font runs large


def _paint(
    axes: Axes, layer: Flat, at: Reals, chosen: Any, opacity: float, zoom: float, growth: float
) -> None:
    colour, paper = to_rgba(layer["colour"][0], float(opacity)), _STYLE["paper"][0]
    size, points = layer["size"] * zoom * growth, at[chosen]
    if layer["kind"] == "dots":
        radius, shape = max(size, 1.2), layer["shape"]
        look: Flat = {"color": colour, "linewidths": 0}
        if layer["hollow"] or shape == "cross":
            look = {"color": colour, "linewidths": min(2, 0.4 * radius)}
            look |= {} if shape == "cross" else {"facecolors": paper}
        area = (2 * radius * (1 if shape == "circle" else 0.88)) ** 2
        axes.scatter(points[:, 0, 0], points[:, 0, 1], area, marker=_MARKERS[shape], zorder=1, **look)
    elif layer["kind"] == "polygons":
        inside = to_rgba(colour, opacity * layer["fill"])
        axes.add_collection(PolyCollection(list(points), fc=inside, ec=colour, lw=size, zorder=1))
    elif layer["kind"] == "lines":
        width = max(size, 0.6)
        if layer["arrow"] and len(points):
            tips, last = points[:, -1].copy(), points[:, -1] - points[:, -2]
            length = np.maximum(np.hypot(*last.T), 1e-9)[:, None]
            back = last / length * (4 * zoom + 2.4 * size) * (length > 0.05)
            wing = 0.38 * back[:, ::-1] * (-1, 1)
            heads = np.stack([tips, tips - back + wing, tips - back - wing], 1)
            axes.add_collection(PolyCollection(list(heads), fc=colour, lw=0, zorder=1))
            points[:, -1] -= last * np.minimum(1, (4 * zoom + 2.4 * size) * 0.9 / length)
        dashes = (0, (2.5, 2.5)) if layer["dashed"] else "-"
        paths = LineCollection(list(points), colors=[colour], lw=width, ls=dashes, capstyle="round", zorder=1)
        axes.add_collection(paths)
    elif (size := layer["size"] * zoom) >= _STYLE["smallestText"]:
        across, down = layer["side"]
        style: Flat = {"color": colour, "ha": ("center", "left", "right")[across]}
        style["weight"] = "bold" if layer["bold"] or growth > 1 else "normal"
        style["bbox"] = {"fc": paper, "lw": 0, "pad": 1, "alpha": 0.88} if layer["halo"] else None
        for k in np.flatnonzero(chosen & np.isfinite(at).all((1, 2))):
            (x, y), text, gap = at[k, 0], layer["texts"][k], layer["gap"] * zoom
            _write(axes, x + across * gap, y + down * (gap + text_extent(text, size)[1]), text, size, **style)


def _paint_legend(axes: Axes, entries: Sequence[Flat], top: float) -> float:
    rows: list[list[tuple[Flat, float]]] = []
    for entry in entries:
        width = 2 * text_extent(entry["name"], 12)[0] + 38
        if not rows or sum(w for _, w in rows[-1]) + width > PAGE_WIDTH:
            rows.append([])
        rows[-1].append((entry, width))
    for row in rows:
        x, y = (PAGE_WIDTH - sum(width for _, width in row)) / 2 + 12, top + _LINE / 2
        for entry, width in row:
            swatch = {
                "lines": Lines([(x - 8, y), (x + 8, y)], size=2),
                "polygons": Polygons(boxes((x - 5, y - 5), (x + 5, y + 5)), size=1),
            }.get(entry["kind"], Dots([(x, y)], size=4.5))
            (layer,) = flatten(Picture([swatch], ""))["layers"]
            _paint(axes, layer | entry | {"kind": layer["kind"]}, layer["points"][..., :2], [True], 1, 1, 1)
            _write(axes, x + 13, y, entry["name"], 12)
            x += width
        top += _LINE
    return top


def print_scenes(scenes: Sequence[Picture], heading: str = "") -> bytes:
    """A PNG of the scenes in rows, each row as tall as its pictures need."""
    figure = Figure(dpi=144, facecolor=_STYLE["paper"][0])  # a point is then one of the page's pixels
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
    flats, top = [flatten(scene) for scene in scenes], 0.0
    if heading := "\n".join(fill(line, 100) for line in heading.splitlines()):
        top = 2 * text_extent(heading, 12)[1] + 12
        _write(axes, _STYLE["margin"], top / 2, heading, 12)
    rows: list[list[_Panel]] = []
    for panel in map(_Panel, flats):
        if not rows or sum(other.width for other in rows[-1]) + panel.width > PAGE_WIDTH + 1:
            rows.append([])
        rows[-1].append(panel)
    for row in rows:
        top += _LINE * any(panel.scene["title"] for panel in row)
        height = max(panel.size[1] for panel in row) + 2 * _STYLE["margin"]
        left = (PAGE_WIDTH - sum(panel.width for panel in row)) / 2
        for panel in row:
            _write(
                axes, left + panel.width / 2, top - 8, panel.scene["title"], 13, ha="center", weight="bold"
            )
            panel.paint(axes, left, top, height)
            left += panel.width
        top += height
    bottom = int(_paint_legend(axes, legend_of(flats), top)) + 4
    axes.set(xlim=(0, PAGE_WIDTH), ylim=(bottom, 0))
    axes.set_axis_off()
    figure.set_size_inches(PAGE_WIDTH / 72, bottom / 72)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    file = BytesIO()
    # A palette makes the file a third of the size.
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(file, "png")
    return file.getvalue()
