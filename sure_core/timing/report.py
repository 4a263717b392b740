"""The analysis of one system under one schedule."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sure_core.errors import RefusedError, SpecError
from sure_core.execution import reject_cycles, unfold
from sure_core.model import System, Table, Tabular, value_text
from sure_core.polyhedra import Integers, chunks
from sure_core.timing.legality import Refusal, check_dependences, check_flux
from sure_core.timing.schedules import Clock, Free, Linear, Schedule, ScheduleLike, as_schedule, clock_of

__all__ = ["Report", "analyse"]


@dataclass(frozen=True, repr=False, eq=False)
class Report(Tabular):
    """The verdict on a schedule, and what it costs.

    A refused schedule still has times, a latency and work. Asking for its live values raises `RefusedError`.
    """

    system: System
    schedule: Schedule
    clock: Clock
    refusal: Refusal | None

    @property
    def legal(self) -> bool:
        """Whether the schedule passed every check."""
        return self.refusal is None

    @property
    def work(self) -> int:
        """The number of computed values."""
        return unfold(self.system).work

    @property
    def steps(self) -> Integers:
        """The steps that `live` counts at. When most steps are idle, those are left out."""
        return self.clock.steps

    @property
    def latency(self) -> int:
        """The number of steps from the first firing through the last."""
        return int(self.steps[-1] - self.steps[0]) + 1 if len(self.steps) else 0

    @cached_property
    def times(self) -> Integers:
        """The step at which each computed value fires, by id."""
        return self.steps.take(self.clock.ticks[: self.work])

    def time(self, variable: str, *point: int) -> int:
        """The step at which one computed value fires."""
        value = unfold(self.system).id_of(variable, point)
        if value >= self.work:
            raise SpecError(f"{value_text(variable, point)} is an input, so it has no step")
        return int(self.steps[self.clock.ticks[value]])

    def require_legal(self) -> None:
        """Raise `RefusedError`, with the reason, unless the schedule is legal."""
        if self.refusal:
            raise RefusedError(f"{self.schedule} is refused: {self.refusal}")

    @cached_property
    def expiry(self) -> Integers:
        """The first tick at which each computed value is no longer live: its own, if nothing reads it."""
        self.require_legal()
        lattice, ticks = unfold(self.system), self.clock.ticks
        expiry = ticks.copy()
        for block in lattice.equations:
            for part in chunks(len(block)):
                after = ticks[block.ids][part] + 1
                for producers in block.producers.values():
                    np.maximum.at(expiry, producers[part], after)
        return expiry[: self.work]

    def _count_live(self, ids: slice) -> Integers:
        change, births, expiries = (
            np.zeros(len(self.steps) + 1, np.int32),
            self.clock.ticks[ids],
            self.expiry[ids],
        )
        for part in chunks(len(births)):
            np.add.at(change, births[part], np.int32(1))
            np.subtract.at(change, expiries[part], np.int32(1))
        return np.cumsum(change, out=change, dtype=np.int32)[:-1]

    @cached_property
    def live_by_variable(self) -> dict[str, Integers]:
        """Each variable's number of live values at each of `steps`."""
        return {variable: self._count_live(ids) for variable, ids in unfold(self.system).variables.items()}

    @cached_property
    def _totals(self) -> tuple[Integers, dict[str, int]]:
        total, peaks = np.zeros(len(self.steps), np.int32), {}
        for variable, ids in unfold(self.system).variables.items():
            live = self._count_live(ids)
            total += live
            peaks[variable] = int(live.max(initial=0))
        return total, peaks

    @property
    def live(self) -> Integers:
        """The number of live values at each of `steps`."""
        return self._totals[0]

    @property
    def peak_live(self) -> int:
        """The most values that are live at one step."""
        return int(self.live.max(initial=0))

    @property
    def peak_live_by_variable(self) -> dict[str, int]:
        """Each variable's own peak. The peaks may fall at different steps."""
        return dict(self._totals[1])

    def table(self) -> Table:
        """The verdict and the figures."""
        subject = f"{self.system.name} under {self.schedule}"
        if self.refusal:
            return Table(f"{subject}: refused", [], [[self.refusal]])
        peaks = ", ".join(f"{variable} {peak}" for variable, peak in self.peak_live_by_variable.items())
        row = [self.latency, self.work, self.peak_live, peaks]
        return Table(f"{subject}: legal", ["latency", "work", "peak live", "by variable"], [row])


def analyse(system: System, tau: ScheduleLike = None, *, flux: bool = True) -> Report:
    """Check a schedule and measure it. `tau` is a τ, any other schedule, or None for the free one.

    A linear schedule must pass the flux test first, unless `flux` is false.
    """
    schedule = as_schedule(tau)
    clock = clock_of(system, schedule)
    refusal: Refusal | None = None
    if flux and isinstance(schedule, Linear):
        refusal = check_flux(system, schedule.tau)
    if not isinstance(schedule, Free):
        refusal = refusal or check_dependences(system, clock)
    if refusal:
        reject_cycles(system)  # then the fault is the system's, and no other schedule would help
    return Report(system, schedule, clock, refusal)
