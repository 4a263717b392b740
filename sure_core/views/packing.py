"""Scenes as the message that the live drawing receives."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from sure_core.views.flatten import STYLE, Flat, flatten, legend_of
from sure_core.views.scene import Scene

__all__ = ["pack"]

_BUFFERS = {"points": "<f4", "to": "<f4", "fires": "<f8", "first": "<f8", "last": "<f8"}


def pack(scenes: Sequence[Scene]) -> Flat:
    """The scenes and their clock, as one text and one buffer: many small parts would be slow to send."""
    flats, arrays = [flatten(scene) for scene in scenes], bytearray()
    for layer in (layer for flat in flats for layer in flat["layers"]):
        for key, dtype in _BUFFERS.items():
            if layer[key] is not None:
                start = len(arrays)
                arrays += np.asarray(layer[key], dtype).tobytes()
                layer[key] = start, len(arrays)
    ends = [end for flat in flats for end in flat["steps"] or ()]
    first, last = min(ends, default=0), max(ends, default=0)
    step = next((flat["step"] for flat in flats if flat["step"] is not None), (first + last) // 2)
    rest = {
        "scenes": flats,
        "legend": legend_of(flats),
        "style": STYLE,
        "steps": [first, last] if ends else None,
    }
    text = json.dumps(rest, allow_nan=False, separators=(",", ":"))
    return {"text": text, "arrays": bytes(arrays), "step": min(max(step, first), last)}
