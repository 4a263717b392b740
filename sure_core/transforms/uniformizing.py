"""Applies rewriting and pipelining wherever they apply."""

from __future__ import annotations

from dataclasses import dataclass

from sure_core.errors import RefusedError
from sure_core.execution import check_system
from sure_core.model import Dependence, System, Table, Tabular, Tap, dependency_graph, taps
from sure_core.transforms.edits import non_uniform_subscripts, rewritten
from sure_core.transforms.pipelining import pipelined

__all__ = ["Uniformized", "uniformize"]


@dataclass(frozen=True, repr=False)
class Uniformized(Tabular):
    """The new system, what was done to make it, and each affine arc that is left, with the reason."""

    system: System
    steps: tuple[str, ...]
    remaining: tuple[tuple[Dependence, str], ...]

    def table(self) -> Table:
        """The steps, then the arcs that remain."""
        left = len(self.remaining)
        rows = [*self.steps, *(f"left {arc.producer} → {arc.consumer}: {why}" for arc, why in self.remaining)]
        return Table(f"{left} affine arc{'s' * (left != 1)} left", [], [[row] for row in rows])


def uniformize(system: System) -> Uniformized:
    """Remove as many affine arcs as possible. No sum is reordered, so even floats keep every bit."""
    check_system(system)  # raises for any fault, which a transform might otherwise hide
    steps: list[str] = []
    refusals: dict[Tap, str] = {}
    # This ends, because a step adds only taps with fewer non-uniform subscripts.
    while pending := [
        tap
        for e in system.equations
        for tap in taps(e.body)
        if non_uniform_subscripts(system, tap) and tap not in refusals
    ]:
        # The least uniform goes first: what is left of it can then share a pipeline with the others.
        tap = max(pending, key=lambda tap: non_uniform_subscripts(system, tap))
        try:
            system, step = _improve(system, tap)
            steps.append(step)
        except RefusedError as refusal:
            refusals[tap] = refusal.cause
    remaining = tuple((arc, refusals[arc.tap]) for arc in dependency_graph(system).affine_arcs)
    return Uniformized(system, tuple(steps), remaining)


def _improve(system: System, tap: Tap) -> tuple[System, str]:
    try:
        return rewritten(system, tap), f"rewrote {tap}"
    except RefusedError:
        result = pipelined(system, tap)
        carrier = next(variable for variable in result.variables if variable not in system.variables)
        return result, f"pipelined {tap} through {carrier}"
