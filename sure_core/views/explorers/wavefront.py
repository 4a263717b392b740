"""The common explorer: any system's lattice, live, under any schedule."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sure_core.timing import Linear, Report, ScheduleLike
from sure_core.views.explorers.explorer import Explorer, View
from sure_core.views.explorers.subjects import Subject, Subjects
from sure_core.views.scenes.facts import minus_signs
from sure_core.views.scenes.lattice import lattice_scene
from sure_core.views.scenes.liveness import draw_live
from sure_core.views.scenes.scene import Scene

__all__ = ["explore", "schedule_name", "schedule_view", "verdict_view"]

_MOST_CAPTIONS = 2000


def schedule_name(report: Report, flux: bool) -> str:
    """The subject of a verdict's sentence."""
    if isinstance(report.schedule, Linear):
        return minus_signs(report.schedule) + " (flux unchecked)" * (not flux)
    return str(report.schedule).capitalize()


def verdict_view(scenes: Sequence[Scene], report: Report, flux: bool) -> View:
    """The scenes, under the word that the schedule is legal, or the reason why it is refused."""
    outcome = f"is refused: {minus_signs(report.refusal)}" if report.refusal else "is legal"
    return View(scenes, f"{schedule_name(report, flux)} {outcome}.", legal=report.legal)


def schedule_view(report: Report, flux: bool = True) -> View:
    """The lattice and the live values, under the verdict and the costs."""
    lattice = lattice_scene(report)
    view = verdict_view([lattice, draw_live(report)], report, flux)
    if report.refusal:
        return view
    if len(report.steps) <= _MOST_CAPTIONS:
        firing = np.bincount(report.clock.ticks[: report.work], minlength=len(report.steps))
        counts = zip(report.steps.tolist(), firing.tolist(), report.live.tolist(), strict=True)
        lattice.captions = {step: f"{fired:,} firing, {live:,} live" for step, fired, live in counts}
    peaks = ", ".join(f"{variable} {peak:,}" for variable, peak in report.peak_live_by_variable.items())
    view.figures = {
        "latency": f"{report.latency:,}",
        "work": f"{report.work:,}",
        "peak live": f"{report.peak_live:,}",
        "separate peaks": peaks,
    }
    return view


def explore(
    subject: Subject,
    tau: ScheduleLike = None,
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    schedule: str | None = None,
    flux: bool = True,
    chart: bool = True,
    playing: bool = False,
    hidden: Collection[str] = (),
    **parameters: float,
) -> Explorer:
    """Controls for a system's size and schedule, over its moving wavefront.

    `subject` is a kernel's name, a path, a `System`, or several of those by label. `sizes` gives each size
    slider's ends, `schedule` names the menu's first choice, `hidden` lists the variables that start hidden,
    and other keywords set parameters.
    """
    subjects = Subjects(subject, tau, sizes, schedule, flux, parameters)

    def show(**state: Any) -> View:
        report = subjects.report(state)
        view = schedule_view(report, state["flux"])
        subjects.add_tau(view.scenes[0], report)
        view.scenes, view.idle = view.scenes[: 1 + chart], subjects.idle(state)
        return view

    return Explorer(show, subjects.controls, presets=subjects.presets, playing=playing, hidden=hidden)
