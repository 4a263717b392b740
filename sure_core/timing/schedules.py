"""The three kinds of schedule, and when each value fires under one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import ClassVar

import numpy as np

from sure_core.errors import SpecError, nearest
from sure_core.execution import Block, unfold
from sure_core.execution.firing import free_steps
from sure_core.model import Equation, System, Table, head_text, vector_text
from sure_core.polyhedra import Affine, Integers, Points, Row, chunks

__all__ = ["Clock", "Free", "Linear", "PerEquation", "Schedule", "ScheduleLike", "as_schedule", "clock_of"]


@dataclass(frozen=True)
class Free:
    """Every value fires as soon as the values that it reads exist."""

    kind: ClassVar[str] = "free"

    def __str__(self) -> str:
        return "the free schedule"


@dataclass(frozen=True)
class Linear:
    """Every value at the point p fires at step τ·p."""

    tau: tuple[int, ...]
    kind: ClassVar[str] = "linear"

    def __post_init__(self) -> None:
        tau = tuple(self.tau) if isinstance(self.tau, Iterable) else None
        if tau is None or not all(isinstance(component, Integral) for component in tau):
            raise SpecError(
                f"τ must be a list of integers, not {self.tau!r}", repair="Write it as in (1, 1)."
            )
        object.__setattr__(self, "tau", tuple(map(int, tau)))

    def rows(self, system: System) -> tuple[Row, ...]:
        """The step of each equation, as coefficients and a constant."""
        if len(self.tau) != system.rank:
            cause = f"{self} has length {len(self.tau)}, but the system has rank {system.rank}"
            raise SpecError(cause, repair=f"Give one integer for each of {', '.join(system.indices)}.")
        return ((self.tau, 0),) * len(system.equations)

    def __str__(self) -> str:
        return f"τ = {vector_text(self.tau)}"


@dataclass(frozen=True, init=False)
class PerEquation:
    """One affine function for each equation, in the system's order, or a mapping with one for each variable.

    A function is an `Affine`, an integer or a text such as "2*i + N - 1". It may use the parameters.
    """

    functions: tuple[Affine, ...]
    variables: tuple[str, ...] | None = field(repr=False)  # the keys, if it was given as a mapping
    kind: ClassVar[str] = "affine"

    def __init__(self, functions: Iterable[Affine | int | str] | Mapping[str, Affine | int | str]) -> None:
        from sure_core.language import build_affine

        if isinstance(functions, str) or not isinstance(functions, Iterable):
            cause = f"a per-equation schedule needs a list of functions, not {functions!r:.40}"
            raise SpecError(cause, repair='Write it as in ["j", "i", "k + N - 1"].')
        given = functions.values() if isinstance(functions, Mapping) else functions
        forms = tuple(build_affine(each) if isinstance(each, str) else Affine.of(each) for each in given)
        object.__setattr__(self, "functions", forms)
        object.__setattr__(self, "variables", tuple(functions) if isinstance(functions, Mapping) else None)

    def of_equations(self, system: System) -> tuple[Affine, ...]:
        """The function of each equation."""
        if self.variables is not None:
            system.require_variables(*self.variables)
            for missing in (variable for variable in system.variables if variable not in self.variables):
                raise SpecError(
                    f"the schedule has no function for '{missing}'", repair="Give one for each variable."
                )
            return tuple(
                self.functions[self.variables.index(equation.variable)] for equation in system.equations
            )
        if len(self.functions) != len(system.equations):
            cause = f"the schedule has {len(self.functions)} functions for {len(system.equations)} equations"
            raise SpecError(cause, repair="Give one function for each equation, in the order written.")
        return self.functions

    def rows(self, system: System) -> tuple[Row, ...]:
        """The step of each equation, as coefficients and a constant."""
        known = [*system.indices, *system.sizes]
        for name in sorted({name for function in self.functions for name in function.names} - set(known)):
            raise SpecError(f"the schedule uses the unknown name '{name}'", repair=nearest(name, known))
        for function in self.functions:
            if any(sum(name in system.indices for name in product) > 1 for product, _ in function.terms):
                raise SpecError(f"{function} is not affine", repair="Do not multiply one index by another.")
        return system.bind(self.of_equations(system))

    def table(self, system: System) -> Table:
        """Each equation beside its function."""
        heads = [head_text(equation, system.indices) for equation in system.equations]
        return Table("", ["equation", "fires at step"], zip(heads, self.of_equations(system), strict=True))

    def __str__(self) -> str:
        return "the per-equation schedule"


Schedule = Free | Linear | PerEquation
ScheduleLike = Schedule | Iterable[int] | None


def as_schedule(schedule: ScheduleLike) -> Schedule:
    """A schedule, from a schedule, a τ, or None for the free one."""
    if schedule is None:
        return Free()
    return schedule if isinstance(schedule, Schedule) else Linear(schedule)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Clock:
    """The value with id v fires at step `steps[ticks[v]]`; an input's tick is -1.

    `steps` rises by one from the first step to the last, unless most of those steps would be idle:
    then it skips the idle ones, so that a huge τ costs no more memory than a small one.
    """

    ticks: Integers
    steps: Integers


def clock_of(system: System, schedule: Schedule) -> Clock:
    """Time every value, whether or not the schedule is legal."""
    if isinstance(schedule, Free):
        free = free_steps(system)
        return Clock(free, np.arange(free.max(initial=-1) + 1, dtype=np.int64))
    lattice = unfold(system)
    timed = [
        (block, row)
        for block, row in zip(lattice.equations, schedule.rows(system), strict=True)
        if len(block)
    ]
    # Equations often share their points and their function.
    sharing: dict[tuple[Points, Row], list[Block[Equation]]] = {}
    for block, row in timed:
        sharing.setdefault((block.points, row), []).append(block)
    extremes = [step for points, row in sharing for step in points.extremes(row)]
    first, last = min(extremes, default=0), max(extremes, default=-1)
    if dense := last - first <= lattice.work + 4096:
        steps: Integers = np.arange(last - first + 1, dtype=np.int64)
    else:
        steps = np.sort(np.concatenate([points.apply(row) for points, row in sharing]))
        steps = steps[np.append(True, steps[1:] != steps[:-1])]
    ticks = np.full(lattice.size, -1, np.int32)
    for (points, row), blocks in sharing.items():
        for part in chunks(len(points)):
            times = points.apply(row, part)
            shared = times - first if dense else steps.searchsorted(times)
            for block in blocks:
                ticks[block.ids][part] = shared
    if dense:
        steps += first
    return Clock(ticks, steps)
