"""The controls that explorers share: which system, its sizes, and its schedule."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from sure_core.catalog import KERNELS, load
from sure_core.errors import SpecError, nearest
from sure_core.model import Number, System
from sure_core.timing import Free, Linear, Report, Schedule, ScheduleLike, analyse, as_schedule
from sure_core.views.explorers.explorer import State, choice, slider, switch
from sure_core.views.painters.layers import Dots, Labels, Layer, Lines, grip
from sure_core.views.painters.shapes import between
from sure_core.views.scenes.layout import check_drawable, layout_of
from sure_core.views.scenes.scene import Scene

__all__ = ["Subject", "Subjects"]

Subject = str | System | Mapping[str, str | System]
_LARGEST = {1: 32, 2: 24, 3: 15}  # a size slider's default end, by rank
_TAU_REACH = 4


class Subjects:
    """Makes the shared controls, and turns their values into a report."""

    def __init__(
        self,
        subject: Subject,
        tau: ScheduleLike,
        sizes: Mapping[str, tuple[int, int]] | None,
        schedule: str | None,
        flux: bool,
        parameters: Mapping[str, float],
        free: bool = True,
        largest: int | None = None,
    ) -> None:
        self._sources = dict(subject) if isinstance(subject, Mapping) else {"": subject}
        self._parameters = parameters
        self._sized = lru_cache(16)(self._build)
        self.first = system = self._sized(next(iter(self._sources)), ())
        self._taus = [f"tau_{index}" for index in system.indices]
        given = None if tau is None else as_schedule(tau)
        self._given = {} if given is None or isinstance(given, Linear | Free) else {"given": given}
        start = given.tau if isinstance(given, Linear) else system.tau or (1,) * system.rank
        Linear(start).rows(system)  # refuses a τ of the wrong length

        self.controls: dict[str, Any] = {}
        if len(self._sources) > 1:
            self.controls["system"] = choice("system", self._sources)
        self._sizes = dict(_default_sizes(system, largest) if sizes is None else sizes)
        for name, (low, high) in self._sizes.items():
            if name not in system.sizes:
                raise SpecError(
                    f"{system.name} has no parameter '{name}'", repair=nearest(name, system.sizes)
                )
            size = int(system.sizes[name])
            self.controls[name] = slider(name, size, min(low, size), max(high, size))
        reach = max(_TAU_REACH, *map(abs, start))
        for name, index, component in zip(self._taus, system.indices, start, strict=True):
            self.controls[name] = slider(f"τ{index}", component, -reach, reach)
        kinds = ["linear", *["free"] * free, *self._named(next(iter(self._sources)))]
        kind = schedule or next(iter(self._given), "linear" if tau or system.tau or not free else "free")
        kind = "free" if isinstance(given, Free) else kind
        if kind not in kinds:
            raise SpecError(f"there is no schedule '{kind}'", repair=nearest(kind, kinds))
        if len(kinds) > 1:
            self.controls["schedule"] = choice("schedule", kinds, kind)
        self.controls["flux"] = switch("check flux", flux)

    def _build(self, label: str, sizes: tuple[tuple[str, int], ...]) -> System:
        source, values = self._sources[label], {**self._parameters, **dict(sizes)}
        return load(source, **values) if isinstance(source, str) else source.with_parameters(**values)

    def _named(self, label: str) -> Mapping[str, Schedule]:
        source = self._sources[label]
        known = KERNELS[source].schedules if isinstance(source, str) and source in KERNELS else {}
        return {**known, **self._given}

    def tau_state(self, tau: tuple[int, ...]) -> State:
        """The sliders' values for a τ."""
        return dict(zip(self._taus, tau, strict=True))

    @property
    def presets(self) -> dict[str, Callable[[Any], State]]:
        """Choosing a system also chooses its own τ, unless all have the same: then the reader's τ stays."""
        taus = {self._sized(label, ()).tau for label in self._sources}
        return {"system": self._own_tau} if len(taus) > 1 else {}

    def _own_tau(self, label: str) -> State:
        state = self.tau_state(tau) if (tau := self._sized(label, ()).tau) else {}
        for name, component in state.items():
            control = self.controls[name]
            control.min, control.max = min(control.min, component), max(control.max, component)
        return state

    def report(self, state: State) -> Report:
        """The analysis that the controls ask for."""
        label = state.get("system", next(iter(self._sources)))
        system = self._sized(label, tuple((name, state[name]) for name in self._sizes))
        check_drawable(system)
        schedules: dict[str, Schedule] = {
            "linear": Linear(tuple(state[name] for name in self._taus)),
            "free": Free(),
        }
        return analyse(
            system, {**schedules, **self._named(label)}[state.get("schedule", "linear")], flux=state["flux"]
        )

    def add_tau(self, lattice: Scene, report: Report) -> None:
        """Give a flat lattice an arrow for its τ, which the reader can drag."""
        if not isinstance(report.schedule, Linear) or report.system.rank != 2:
            return
        far, tau = layout_of(report.system).sites.max(0, initial=0)[:2], report.schedule.tau
        origin, unit = far // 2 + 0.5, max(0.4, far.max() / 14)  # it starts between the points
        end = origin + np.multiply(unit, tau)
        arrow: list[Layer] = [
            Lines(between(origin, end), colour="ink", size=2, opacity=0.55),
            Dots([origin], colour="ink", size=2.5, opacity=0.55),
            Dots([end], colour="ink", size=11, opacity=0.25),
            grip(self._taus, tau, origin, unit),
        ]
        layers = [*lattice.layers, *(replace(each, name="τ: drag it", fixed=True) for each in arrow)]
        # It crosses the step numbers, so it is translucent and lies under them.
        lattice.layers = sorted(layers, key=lambda layer: isinstance(layer, Labels))

    def idle(self, state: State) -> list[str]:
        """The controls that only a linear schedule uses."""
        return [] if state.get("schedule", "linear") == "linear" else [*self._taus, "flux"]


def _default_sizes(system: System, largest: int | None) -> dict[str, tuple[int, int]]:
    """A slider for each whole parameter that is not defined from others, and that sets a bound."""
    bounds = {name for constraint in system.domain for name in constraint.form.names}
    derived = any(not isinstance(parameter.value, Number) for parameter in system.parameters)
    names = [
        parameter.name
        for parameter in system.parameters
        if isinstance(parameter.value, Number)
        and isinstance(system.sizes[parameter.name], int)
        and (derived or parameter.name in bounds)
    ]
    return dict.fromkeys(names, (1, largest or _LARGEST.get(system.rank, 4)))
