"""The chart of live values."""

from __future__ import annotations

import numpy as np

from sure_core.timing import Report
from sure_core.views.painters.layers import Axis, Labels, Layer, Polygons
from sure_core.views.painters.shapes import bars
from sure_core.views.scenes.layout import palette_of
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_live"]

_MOST_BARS = 300


def draw_live(report: Report, title: str = "", top: int = 0) -> Scene:
    """A bar for each step, with a part for each variable. A long run shows each stretch's peak.

    The axis reaches at least `top`, so that two charts can share a scale.
    """
    require(report, Report, "draw_live", "analyse(system, tau)")
    if not report.legal or not report.work:
        note = "No values" if report.legal else "No count: the schedule is refused"
        axes = Axis("step", limits=(0, 1), ticks=[]), Axis("live values", limits=(0, 1), ticks=[])
        return Scene([Labels([(0.5, 0.5)], [note], colour="muted")], note, axes=axes, height=150, title=title)
    peak = report.peak_live
    stride = -(-len(report.steps) // _MOST_BARS)
    stretches = np.pad(report.live, (0, -len(report.live) % stride)).reshape(-1, stride)
    shown = stretches.argmax(1) + stride * np.arange(len(stretches))
    steps, base = report.steps[shown], np.zeros(len(shown))
    layers: list[Layer] = []
    for variable, live in report.live_by_variable.items():
        shapes = bars(steps, live[shown], base, 0.8 * stride)
        layers.append(
            Polygons(
                shapes, name=variable, colour=palette_of(report.system)[variable], fires=steps, stacked=True
            )
        )
        base = base + live[shown]
    limits = float(steps[0]) - 0.6 * stride, float(steps[-1]) + 0.6 * stride
    return Scene(
        layers,
        f"Live values at each step under {report.schedule}. The peak is {peak}.",
        axes=(
            Axis("step", whole=True, limits=limits),
            Axis("live values", limits=(0, 1.05 * max(top, peak, 1)), ticks=[0, peak]),
        ),
        height=150,
        title=title,
        note=f"Each bar is the peak of {stride} steps." * (stride > 1),
    )
