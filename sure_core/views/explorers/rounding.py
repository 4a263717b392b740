"""The error that builds up when one TAXPY after another accumulates into the same tile."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sure_core.tile import Tile, taxpy
from sure_core.views.explorers.explorer import Explorer, View, choice, slider
from sure_core.views.painters.layers import Axis, Lines
from sure_core.views.painters.shapes import Reals, curve
from sure_core.views.scenes.scene import Scene

__all__ = ["explore_rounding"]

_WIDTH = 256
# Each makes K rows of x from K + 1 rows that are uniform on [0, 1).
_DATA: dict[str, Callable[[Reals], Reals]] = {
    "positive": lambda u: u[1:],
    "either sign": lambda u: 2 * u[1:] - 1,
    "cancelling": lambda u: np.diff(u, axis=0),
}
_TWICE, _FUSED, _WIDENED = "half, twice", "half, fused", "float ← half"
_WAYS = {  # dst's type, the rounding, and the colour
    _TWICE: (np.float16, "twice", "orange"),
    _FUSED: (np.float16, "fused", "blue"),
    _WIDENED: (np.float32, "twice", "green"),
}


def _errors(count: int, alpha: float, start: float, data: str) -> dict[str, Reals]:
    """For each way to accumulate, the root mean square error over the tile after every call."""
    xs = _DATA[data](np.random.default_rng(0).random((count + 1, _WIDTH))).astype(np.float16)
    # Every term is a multiple of 2⁻³⁸ and every sum is under 2¹², so float64 holds them exactly.
    exact = start + np.cumsum(float(np.float16(alpha)) * xs.astype(float), axis=0)
    sources, errors = [Tile(x[None]) for x in xs], {}
    for name, (kind, rounding, _) in _WAYS.items():
        dst, sums = Tile(np.full((1, _WIDTH), start, kind)), np.empty_like(exact)
        for call, src0 in enumerate(sources):
            taxpy(dst, src0, alpha, rounding=rounding)
            sums[call] = dst.data
        errors[name] = np.sqrt(np.mean((sums - exact) ** 2, axis=1))
    return errors


def _show(K: int, alpha: str, start: str, data: str) -> View:
    errors = _errors(K, float(alpha), float(start), data)
    last = {name: error[-1] for name, error in errors.items()}

    def chart(title: str, names: list[str], up: Axis) -> Scene:
        lines = [
            Lines(curve(range(1, K + 1), errors[n]), name=n, colour=_WAYS[n][2], size=2, dashed=n == _FUSED)
            for n in names
        ]
        alt = f"The error after each of {K} calls. " + " ".join(f"{n} ends at {last[n]:.2g}." for n in names)
        return Scene(lines, alt, title=title, axes=(Axis("calls", limits=(0, K), whole=True), up), share=0.5)

    highest = 1.05 * max(errors[_TWICE].max(), errors[_FUSED].max())
    scenes = [
        chart("Half against float", [_TWICE, _WIDENED], Axis("error", limits=(1e-10, 1e3), log=True)),
        chart("Fused against twice", [_TWICE, _FUSED], Axis("error", limits=(0, highest))),
    ]
    ratio = last[_TWICE] / last[_FUSED]
    verdict = f"After {K} calls, rounding twice leaves {ratio:.2f} times the error of fused."
    return View(scenes, verdict, figures={name: f"{error:.2g}" for name, error in last.items()})


def explore_rounding() -> Explorer:
    """Accumulate K tiles of halves into one: in half with each rounding, and widened to float."""
    controls = {
        "K": slider("K", 100, 2, 300),
        "alpha": choice("α", ["0.1", "0.125", "0.7", "3"]),
        "start": choice("y starts at", ["0", "16", "256"]),
        "data": choice("x", _DATA, "cancelling"),
    }
    return Explorer(_show, controls)
