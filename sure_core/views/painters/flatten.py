"""A scene reduced to what both painters read: regular arrays, real colours, and axes as ordinary layers."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sure_core.views.painters.layers import Axis, Dots, Labels, Layer, Lines, Picture
from sure_core.views.painters.palette import ROLES, colour_of, themed
from sure_core.views.painters.shapes import Reals, between, curve

__all__ = ["STYLE", "Flat", "flatten", "legend_of", "pack", "text_extent"]

Flat = dict[str, Any]

STYLE = {
    "phases": [(0.3, 1), (0.7, 1), (1, 1.45)],  # opacity and growth: before firing, after it, and at it
    "paper": ROLES["paper"],
    "margin": 10,
    "leading": 1.25,
    "smallestText": 10,
    "letter": 0.6,  # a character's width, over its height
    "largest": 1.3,  # how far a picture grows past its pitch, to fill its frame
    "mostMeasured": 64,  # a layer with more labels than this is taken to lie within the picture
    "ink": ROLES["ink"],
    "crowded": "Some numbers do not fit at this size.",
}
_SIDES = {"centre": (0, 0), "left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def text_extent(text: str, size: float) -> tuple[float, float]:
    """About half the width and half the height of a text, in pixels."""
    lines = text.split("\n")
    return 0.29 * size * max(map(len, lines)), 0.62 * size * len(lines)


def _vertices(layer: Layer, points: ArrayLike) -> Reals:
    given = np.asarray(points, float)
    if not given.size:
        return np.zeros((0, 1, 3))
    given = given.reshape(-1, 1 if isinstance(layer, Dots | Labels) else given.shape[-2], given.shape[-1])
    padded = np.zeros((*given.shape[:2], 3))
    padded[..., : given.shape[2]] = given
    return padded


def _for_each(steps: ArrayLike, count: int) -> Reals:
    given = np.asarray(steps, float).ravel()
    return given if len(given) == count else np.broadcast_to(given, count)


def _flat_layer(layer: Layer) -> Flat:
    flat: Flat = vars(layer) | {
        "kind": type(layer).__name__.lower(),
        "points": _vertices(layer, layer.points),
    }
    count, flat["vertices"], _ = flat["points"].shape
    colour = layer.colour or (colour_of(layer.name) if layer.name else "ink")
    flat["colour"] = themed(colour, text=isinstance(layer, Labels) and not layer.ring)
    flat["to"] = None if layer.to is None else _vertices(layer, layer.to)
    first, last = flat.pop("shows") or (None, None)
    for key, steps in ("fires", layer.fires), ("first", first), ("last", last):
        flat[key] = None if steps is None else _for_each(steps, count)
    flat["ids"] = None if layer.ids is None else np.asarray(layer.ids, np.int32)
    if isinstance(layer, Labels):
        flat["texts"] = [str(text) for text, _ in zip(layer.texts, range(count), strict=True)]
        side = layer.side
        flat["side"], flat["away"] = (_SIDES[side], None) if isinstance(side, str) else (None, [*side, 0][:3])
    return flat


def _ticks(axis: Axis, low: float, high: float, most: int) -> dict[float, str]:
    """The text at each tick. On a logarithmic axis, positions are exponents."""
    if axis.ticks is not None:
        named = axis.ticks if isinstance(axis.ticks, Mapping) else {tick: f"{tick:g}" for tick in axis.ticks}
        return {math.log10(tick) if axis.log else tick: text for tick, text in named.items()}
    least = max((high - low) / most, axis.whole or axis.log)
    stride = next(s for m in (1, 2, 5, 10) if (s := m * 10 ** math.floor(math.log10(least))) >= least)
    ticks = [stride * k for k in range(math.ceil(low / stride - 1e-9), math.floor(high / stride + 1e-9) + 1)]
    if axis.log:
        return {t: f"{10**t:g}" if 0 <= t <= 3 else "10" + str(t).translate(_SUPERSCRIPTS) for t in ticks}
    form = ".1e" if stride < 1e-4 else ",.10g"  # one notation for the whole axis
    return {tick: f"{tick:{form if tick else 'g'}}".replace("-", "−") for tick in ticks}


def _scale(scene: Picture, k: int, axis: Axis, layers: Sequence[Flat]) -> tuple[float, dict[float, str]]:
    """Map coordinate k of the layers, in place, to start at 0. Returns the axis's length and its ticks."""
    values = [layer[key][..., k] for layer in layers for key in ("points", "to") if layer[key] is not None]
    if axis.log:
        with np.errstate(divide="ignore", invalid="ignore"):
            for part in values:
                np.log10(part, out=part)
    if axis.limits:
        low, high = map(math.log10 if axis.log else float, axis.limits)
    else:
        finite = np.concatenate([[], *(part[np.isfinite(part)] for part in values)])
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
        if axis.log:
            low, high = math.floor(low), math.ceil(high)
        else:
            low, high = low - 0.04 * (high - low) * bool(low), high + 0.04 * (high - low)
    high = high if high > low else low + max(1, abs(low))
    unit = 1 if scene.square else high - low
    for part in values:
        part[:] = (part.clip(low, high) - low) / unit
    for layer in (layer for layer in layers if layer.get("room")):
        layer["room"] = [length / unit if n == k else length for n, length in enumerate(layer["room"])]
    ticks = _ticks(axis, low, high, max(3, scene.height // 40) if k else 8)
    return (high - low) / unit, {(at - low) / unit: text for at, text in ticks.items() if low <= at <= high}


def _on_axes(scene: Picture, axes: tuple[Axis, Axis], layers: list[Flat]) -> list[Flat]:
    (width, across), (height, up) = (_scale(scene, k, axis, layers) for k, axis in enumerate(axes))
    xs, ys = list(across), list(up)
    frame = [
        Lines(between(curve(0, ys), curve(width, ys)), colour="faint", size=1),
        Lines(between(curve(xs, 0), curve(xs, height)), colour="faint", size=1, opacity=scene.square),
        Lines([(0, height), (0, 0), (width, 0)], colour="muted", size=1),
        Labels(curve(xs, 0), list(across.values()), side="below", colour="muted", size=11),
        Labels(curve(0, ys), list(up.values()), side="left", colour="muted", size=11),
        Labels([(width / 2, 0)], [axes[0].label], side="below", gap=20),
        Labels([(0, height)], [axes[1].label + "\n\n"], side="right", gap=-8),
    ]
    return [*map(_flat_layer, frame), *layers]


def flatten(scene: Picture) -> Flat:
    """The scene as dictionaries, lists and arrays."""
    layers = [_flat_layer(layer) for layer in scene.layers]
    if scene.axes:
        layers = _on_axes(scene, scene.axes, layers)
    layers = [layer for layer in layers if len(layer["points"])]
    steps = [layer[key] for layer in layers for key in ("fires", "first", "last") if layer[key] is not None]
    clock = np.concatenate([list(scene.captions or ()), *steps])
    clock = clock[np.isfinite(clock)]
    return vars(scene) | {
        "layers": layers,
        "axes": None,
        "stretch": bool(scene.axes) and not scene.square,
        "hidden": sorted(scene.hidden),
        "footer": scene.footer and flatten(replace(scene.footer, step=scene.step, share=scene.share)),
        "probe": None,
        "step": None if scene.step is None else int(scene.step),
        "steps": [int(clock.min()), int(clock.max())] if len(clock) else None,
        "captions": {str(step): text for step, text in (scene.captions or {}).items()},
    }


def legend_of(scenes: Sequence[Flat]) -> list[Flat]:
    """For each name, the style of the layer that stands for it: its dots, if it has any."""
    entries: dict[str, Flat] = {}
    for layer in (layer for scene in scenes if scene["legend"] for layer in scene["layers"]):
        known = entries.get(layer["name"])
        if layer.get("ring"):
            layer = layer | {"kind": "dots", "shape": "circle", "hollow": True}
        if layer["name"] and (not known or known["kind"] != layer["kind"] == "dots"):
            keys = "name", "kind", "colour", "shape", "hollow", "dashed", "fill"
            entries[layer["name"]] = {key: layer[key] for key in keys if key in layer}
    return list(entries.values())


def pack(scenes: Sequence[Picture]) -> Flat:
    """The scenes and their clock, as one text and one buffer: many small parts would be slow to send."""
    flats, arrays = [flatten(scene) for scene in scenes], bytearray()

    def store(array: NDArray[Any]) -> Flat:
        kind = "i4" if array.dtype.kind == "i" else "f4" if array.ndim == 3 else "f8"  # points, or steps
        start = len(arrays)
        arrays.extend(np.asarray(array, f"<{kind}").tobytes())
        return {"stored": [kind, start, len(arrays)]}

    probe = max((scene.probe for scene in scenes if scene.probe), key=lambda p: p.has_cells, default=None)
    for scene, flat in zip(scenes, flats, strict=True):
        flat["probe"] = bool(probe and scene.probe and scene.probe.subject is probe.subject)
    ends = [end for flat in flats for end in flat["steps"] or ()]
    first, last = min(ends, default=0), max(ends, default=0)
    step = next((flat["step"] for flat in flats if flat["step"] is not None), (first + last) // 2)
    legend = legend_of(flats)
    for flat in [*flats, *filter(None, (flat["footer"] for flat in flats))]:  # most options are off
        flat["layers"] = [
            {k: v for k, v in each.items() if v is not None and v is not False} for each in flat["layers"]
        ]
    rest = {
        "scenes": flats,
        "legend": legend,
        "style": STYLE,
        "steps": [first, last] if ends else None,
        "facts": probe and probe.facts(),
    }
    text = json.dumps(rest, allow_nan=False, check_circular=False, separators=(",", ":"), default=store)
    return {"text": text, "arrays": bytes(arrays), "step": min(max(step, first), last)}
