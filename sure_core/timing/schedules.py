"""The three kinds of schedule."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

from sure_core.errors import SpecError, nearest
from sure_core.model import Affine, Row, System, Table
from sure_core.model.printing import head_text, vector_text

__all__ = ["Free", "Linear", "PerEquation", "Schedule", "ScheduleLike", "as_schedule"]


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


@dataclass(frozen=True)
class PerEquation:
    """One affine function for each equation, in the system's order. Functions may use the parameters."""

    functions: tuple[Affine, ...]
    kind: ClassVar[str] = "affine"

    def rows(self, system: System) -> tuple[Row, ...]:
        """The step of each equation, as coefficients and a constant."""
        if len(self.functions) != len(system.equations):
            cause = f"the schedule has {len(self.functions)} functions for {len(system.equations)} equations"
            raise SpecError(cause, repair="Give one function for each equation, in the order written.")
        known = [*system.indices, *system.sizes]
        for name in sorted({name for function in self.functions for name in function.names} - set(known)):
            raise SpecError(f"the schedule uses the unknown name '{name}'", repair=nearest(name, known))
        for function in self.functions:
            if any(sum(name in system.indices for name in product) > 1 for product, _ in function.terms):
                raise SpecError(f"{function} is not affine", repair="Do not multiply one index by another.")
        return system.bind(self.functions)

    def table(self, system: System) -> Table:
        """Each equation beside its function."""
        heads = [head_text(equation, system.indices) for equation in system.equations]
        return Table("", ["equation", "fires at step"], zip(heads, self.functions, strict=True))

    def __str__(self) -> str:
        return "the per-equation schedule"


Schedule = Free | Linear | PerEquation
ScheduleLike = Schedule | Iterable[int] | None


def as_schedule(schedule: ScheduleLike) -> Schedule:
    """A schedule, from a schedule, a τ, or None for the free one."""
    if schedule is None:
        return Free()
    return schedule if isinstance(schedule, Schedule) else Linear(schedule)  # type: ignore[arg-type]
