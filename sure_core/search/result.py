"""What a search returns: a schedule, or the proof that there is none."""

from __future__ import annotations

from dataclasses import dataclass

from sure_core.errors import RefusedError
from sure_core.execution import reject_cycles
from sure_core.model import Dependence, Face, System, Table, Tabular
from sure_core.polyhedra import Point
from sure_core.timing import Linear, PerEquation, Report, Schedule, analyse

__all__ = ["Condition", "Proof", "Search", "found", "impossible"]


@dataclass(frozen=True)
class Condition:
    """A dependence or a face asks that τ·`vector` ≥ 1. For the affine search, τ has every coefficient."""

    vector: Point
    source: Dependence | Face
    name: str


Proof = tuple[tuple[int, Condition], ...]
"""Conditions with positive weights, under which their vectors add up to zero."""


@dataclass(frozen=True, repr=False, eq=False)
class Search(Tabular):
    """The outcome of a search. `reason` says in words how good the schedule is, or why there is none."""

    system: System
    reason: str
    report: Report | None = None  # from the ordinary legality test
    bound: int | None = None  # no schedule of the kind sought has a lower latency
    proof: Proof = ()

    @property
    def schedule(self) -> Schedule | None:
        """The schedule found, if any."""
        return self.report.schedule if self.report else None

    @property
    def tau(self) -> Point | None:
        """The schedule's τ, if it has one."""
        return self.schedule.tau if isinstance(self.schedule, Linear) else None

    @property
    def latency(self) -> int | None:
        """The schedule's latency."""
        return self.report.latency if self.report else None

    @property
    def optimal(self) -> bool:
        """Whether the schedule is proved to be the shortest of its kind."""
        return self.report is not None and self.latency == self.bound

    def table(self) -> Table:
        """The verdict, over each equation's function if there are several."""
        if not self.report:
            return Table(f"{self.system.name}: no schedule of this kind", [], [[self.reason]])
        if isinstance(self.schedule, PerEquation):
            functions = self.schedule.table(self.system)
            return Table(f"{self.system.name}: {self.reason}", functions.header, functions.rows)
        return Table(f"{self.system.name}: {self.reason}", [], [])


def found(system: System, schedule: Schedule, flux: bool, bound: int, among: str, effort: str) -> Search:
    """Check and measure a schedule that a search proposes."""
    report = analyse(system, schedule, flux=flux)
    if report.refusal:
        raise RefusedError(f"the search proposed {schedule}, but {report.refusal}")
    verdict = f"proved shortest among {among}"
    if report.latency > bound:
        verdict = f"the best found within {effort}; among {among}, none takes fewer than {bound}"
    return Search(
        system,
        f"{schedule} takes {report.latency} step{'s' * (report.latency != 1)}, {verdict}",
        report,
        bound,
    )


def impossible(system: System, reason: str, proof: Proof) -> Search:
    """No schedule of the kind sought. A cycle is raised instead: it is the system's fault."""
    reject_cycles(system)
    return Search(system, reason, proof=proof)
