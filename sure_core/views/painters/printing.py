"""Paints scenes with matplotlib, in pixels, by the same rules as `fit.js` and `paint.js`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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


def _text_size(layer: Flat, zoom: float) -> float:
    return float(max(_STYLE["smallestText"], layer["size"] * (1 if layer["fixed"] else zoom)))


def _turned(layer: Flat, camera: tuple[float, float] | None) -> Flat:
    """The layer, with any direction that its labels follow resolved to a side."""
    if not layer.get("away"):
        return layer
    seen = _project(np.array(layer["away"], float), camera)
    return layer | {"side": (np.sign(seen) * (abs(seen) > 0.4 * np.hypot(*seen))).astype(int).tolist()}


def _frozen(layer: Flat, step: int | None) -> Flat:
    """A layer's items that show at a step, each where it has then got to."""
    first, last, points = layer["first"], layer["last"], layer["points"]
    if first is None:
        return layer
    if step is not None and layer["to"] is not None:
        points = points + ((step - first) / (last + 1 - first))[:, None, None] * (layer["to"] - points)
    (shown,) = np.nonzero([] if step is None else (first <= step) & (step <= last))
    kept = {
        key: np.array(layer[key], object)[shown] for key in ("texts", "fires") if layer.get(key) is not None
    }
    return layer | kept | {"points": points[shown]}


def _shown(scene: Flat) -> Iterator[Flat]:
    """The layers that are not hidden. Stacked bars drop into the place of those that are."""
    drop = np.zeros((1, 1, 3))
    for layer in scene["layers"]:
        points, stacked = layer["points"], layer.get("stacked")
        if {layer["name"], *layer["follows"]}.isdisjoint(scene["hidden"]):
            yield layer | {"points": points - drop} if stacked else layer
        elif stacked:
            drop = drop + points[:, 3:] - points[:, :1]


class _Panel:
    """A scene at the largest scale at which its points and labels fit."""

    def __init__(self, scene: Flat) -> None:
        self.scene, camera, pitch = scene, scene["camera"], scene["pitch"]
        tilted = bool(camera and camera[1])
        every = [_frozen(layer, scene["step"]) for layer in scene["layers"] if tilted or not layer["tilted"]]
        every = [_turned(layer, camera) for layer in every if len(layer["points"])]
        self.layers = list(_shown(scene | {"layers": every}))
        arrays = [layer["points"] for layer in every]
        seen = _project(np.concatenate([a.reshape(-1, 3) for a in arrays] or [np.zeros((1, 3))]), camera)
        ends = np.array([np.nanmin(seen, 0), np.nanmax(seen, 0)])
        measured = [n for n in every if n["kind"] == "labels" and len(n["texts"]) <= _STYLE["mostMeasured"]]
        self.width, span = PAGE_WIDTH * scene["share"], np.maximum(ends[1] - ends[0], 1e-9)
        room = np.array([self.width, scene["height"]]) - 2 * _STYLE["margin"]
        scale, most = room / span, pitch * _STYLE["largest"] or np.inf
        for _ in range(8):
            self.scale = scale if scene["stretch"] else np.full(2, min(*scale, most))
            self.zoom = self.scale[0] / pitch if pitch else 1
            corners = np.concatenate([ends * self.scale, *map(self._corners, measured)])
            self.low = np.nanmin(corners, 0)
            self.size = np.nanmax(corners, 0) - self.low
            scale = np.maximum(self.scale - np.maximum(self.size - room, 0) / span, self.scale / 2)
        self.layers = [self._sized(layer) if layer["kind"] == "labels" else layer for layer in self.layers]
        crowded = any(0 in layer.get("sizes", ()) for layer in self.layers)
        self.note = fill(f"{scene['note']} {_STYLE['crowded'] * crowded}".strip(), int(self.width / 7))

    def _corners(self, layer: Flat) -> Reals:
        """Two opposite corners of each label."""
        half = np.array([text_extent(text, _text_size(layer, self.zoom)) for text in layer["texts"]])
        at = _project(layer["points"][:, 0], self.scene["camera"]) * self.scale
        centre = at + layer["side"] * (half + layer["gap"])
        return np.concatenate([centre - half, centre + half])

    def _sized(self, layer: Flat) -> Flat:
        """The labels with their room in pixels, and the size of each: 0 where it does not fit."""
        width, height = room = (layer["room"] or np.inf) * self.scale
        letters = np.maximum([len(text) for text in layer["texts"]], 1)
        wanted = min(round(_text_size(layer, self.zoom)), height - 1)
        sizes = np.floor(np.minimum(wanted, (width - 3) / (_STYLE["letter"] * letters)))
        return layer | {"room": room, "sizes": sizes * (sizes >= _STYLE["smallestText"])}

    def paint(self, axes: Axes, left: float, top: float, height: float) -> None:
        step = self.scene["step"]
        origin = (left, top) + ((self.width, height) - self.size) / 2 - self.low
        for layer in self.layers:
            points, shown = layer["points"], np.ones(len(layer["points"]), bool)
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
    axes.text(x, y, text, fontsize=size, parse_math=False, zorder=1, **style)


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
    else:
        for k in np.flatnonzero(chosen & np.isfinite(at).all((1, 2))):
            _paint_label(axes, layer, k, at[k, 0], opacity, zoom, growth)


def _paint_label(
    axes: Axes, layer: Flat, k: Any, at: Reals, opacity: float, zoom: float, growth: float
) -> None:
    (x, y), text, size, (across, down) = at, layer["texts"][k], layer["sizes"][k], layer["side"]
    colour, paper = to_rgba(layer["colour"][0], float(opacity)), _STYLE["paper"][0]
    if layer["ring"]:
        width, height = layer["room"]
        tall = (
            min(1.7 * size, width, height + 1)
            if size
            else max(2.4, min(20 * zoom, 0.7 * width, 0.7 * height))
        )
        reach = max(min(size * (_STYLE["letter"] * len(text) + 0.8), width + 2) - tall, 0.5) / 2
        strokes = [(colour, tall), (paper, tall - 3)] if size else [(colour, tall)]
        for shade, thick in strokes:  # a short line with round ends
            axes.plot(
                [x - reach, x + reach],
                [y, y],
                color=shade,
                lw=thick,
                solid_capstyle="round",
                snap=False,
                zorder=1,
            )
        colour = to_rgba(_STYLE["ink"][0], float(opacity))
    if size:
        style: Flat = {"color": colour, "ha": ("center", "left", "right")[across]}
        style["weight"] = "bold" if layer["bold"] or growth > 1 else "normal"
        style["bbox"] = {"fc": paper, "lw": 0, "pad": 1, "alpha": 0.88} if layer["halo"] else None
        gap = layer["gap"]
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
            _write(axes, x + 13, y, entry["name"], 11)
            x += width
        top += _LINE
    return top


def _paint_row(axes: Axes, row: Sequence[_Panel], top: float) -> float:
    top += _LINE * any(panel.scene["title"] for panel in row)
    height = max(panel.size[1] for panel in row) + 2 * _STYLE["margin"]
    left = (PAGE_WIDTH - sum(panel.width for panel in row)) / 2
    for panel in row:
        middle = left + panel.width / 2
        _write(axes, middle, top - 8, panel.scene["title"], 12, ha="center", weight="bold")
        panel.paint(axes, left, top, height)
        _write(axes, middle, top + height, panel.note, 11, ha="center", va="top", color=ROLES["muted"][0])
        left += panel.width
    return float(top + height + 15 * max(len(panel.note.splitlines()) for panel in row))


def print_scenes(scenes: Sequence[Picture], heading: str = "") -> bytes:
    """A PNG of the scenes in rows, each row as tall as its pictures need."""
    figure = Figure(dpi=144, facecolor=_STYLE["paper"][0])  # a point is then one of the page's pixels
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
    flats, top = [flatten(scene) for scene in scenes], 0.0
    if heading := "\n".join(fill(line, 100) for line in heading.splitlines()):
        top = 2 * text_extent(heading, 12)[1] + 12
        _write(axes, _STYLE["margin"], top / 2, heading, 11)
    rows: list[list[_Panel]] = []
    for panel in map(_Panel, flats):
        if not rows or sum(other.width for other in rows[-1]) + panel.width > PAGE_WIDTH + 1:
            rows.append([])
        rows[-1].append(panel)
    for row in rows:
        top = _paint_row(axes, row, top)
        if footers := [_Panel(panel.scene["footer"]) for panel in row if panel.scene["footer"]]:
            top = _paint_row(axes, footers, top)
    hidden = {name for flat in flats for name in flat["hidden"]}
    bottom = int(_paint_legend(axes, [e for e in legend_of(flats) if e["name"] not in hidden], top)) + 4
    axes.set(xlim=(0, PAGE_WIDTH), ylim=(bottom, 0))
    axes.set_axis_off()
    figure.set_size_inches(PAGE_WIDTH / 72, bottom / 72)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    file = BytesIO()
    # A palette makes the file a third of the size.
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(file, "png")
    return file.getvalue()
