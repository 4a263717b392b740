"""The shortest schedule with one affine function per equation, by integer programming with HiGHS."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sure_core.errors import RefusedError
from sure_core.execution import unfold
from sure_core.model import System
from sure_core.polyhedra import Affine, Point, dot, minus
from sure_core.polyhedra.simplex import contradiction
from sure_core.search.result import Condition, Search, found, impossible
from sure_core.search.vertices import Outline, outline
from sure_core.timing import PerEquation

__all__ = ["search_affine"]

MAX_BRANCHES = 2000
MAX_SECONDS = 30
_OPTIMAL, _INFEASIBLE = 0, 2  # SciPy's status codes


def search_affine(system: System) -> Search:
    """The per-equation schedule of least latency at this size, or the proof that there is none.

    The first step is 0, and ties go to small coefficients. Flux does not apply to such schedules.
    """
    unfold(system)  # raises for any fault in the system's geometry
    program = _Program(outline(system), system.rank)
    relaxed = program.shortest(integer=False)
    if relaxed.status == _INFEASIBLE:
        return _disproof(system, program)
    exact = program.shortest(integer=True)
    proposals = [exact.x]
    if exact.x is not None:
        proposals.insert(0, program.smallest(round(exact.fun)).x)
    if relaxed.x is not None:  # slowed down enough, a fractional schedule survives rounding
        proposals += [relaxed.x * 2**doublings for doublings in range(40)]
    rounded = (tuple(map(round, x[: program.width].tolist())) for x in proposals if x is not None)
    best = next((x for x in rounded if all(dot(x, gap) > 0 for gap in program.gaps)), None)
    if best is None:
        raise RefusedError("the solver lost precision on this system", repair="Search at a smaller size.")
    steps = [dot(best, firing) for firing in program.firings]
    span = exact.fun if exact.status == _OPTIMAL else max(relaxed.fun, exact.mip_dual_bound or 0)
    bound = math.ceil(span - 1e-3) + 1 if steps else 0
    schedule = PerEquation(program.functions(best, system.indices, min(steps, default=0)))
    effort = f"{MAX_BRANCHES:,} branches and {MAX_SECONDS} s"
    return found(system, schedule, False, bound, "affine functions with integer coefficients", effort)


class _Program:
    """The unknowns are, for each equation, its slopes and its step at its first corner; then the last step.

    Each of `firings` gives the step at a corner, and each of `gaps` the wait between a read's two ends.
    """

    def __init__(self, shape: Outline, rank: int) -> None:
        self.origins = [corners[0] if corners else (0,) * rank for corners in shape.corners]
        self.stride, self.width = rank + 1, (rank + 1) * len(shape.corners)
        self.firings = [
            self._step(e, corner) for e, corners in enumerate(shape.corners) for corner in corners
        ]
        self.gaps = {
            minus(self._step(read.consumer, read.point), self._step(read.producer, read.source)): read
            for read in reversed(shape.reads)
        }

    def _step(self, equation: int, point: Point) -> Point:
        own = (*minus(point, self.origins[equation]), 1)
        return (0,) * (equation * self.stride) + own + (0,) * (self.width - (equation + 1) * self.stride)

    def _rows(self) -> tuple[Any, list[int]]:
        rows = [(*gap, 0) for gap in self.gaps] + [(*firing, 0) for firing in self.firings]
        rows += [(*(-c for c in firing), 1) for firing in self.firings] + [(0,) * self.width + (1,)]
        return np.array(rows, np.float64), [1] * len(self.gaps) + [0] * (len(rows) - len(self.gaps))

    def shortest(self, integer: bool) -> Any:
        """Minimise the last step."""
        return _minimise([0] * self.width + [1], *self._rows(), integer=integer)

    def smallest(self, last: int) -> Any:
        """Minimise the sum of |slope|, ending by the given step. Each x gains an unknown for |x|."""
        rows, least = self._rows()
        eye = np.identity(self.width + 1)
        rows = np.block([[rows, 0 * rows], [eye, eye], [-eye, eye], [-eye[-1:], 0 * eye[-1:]]])
        is_slope = [n % self.stride < self.stride - 1 for n in range(self.width)]
        cost = [0] * len(eye) + [*is_slope, 0]
        return _minimise(cost, rows, [*least, *[0] * (2 * len(eye)), -last], integer=True)

    def functions(self, solution: Point, indices: Sequence[str], first: int) -> tuple[Affine, ...]:
        """Each equation's function, counting from the step `first`."""
        parts = (solution[start : start + self.stride] for start in range(0, self.width, self.stride))
        return tuple(
            Affine.dot(slopes, indices) + (step - dot(slopes, origin) - first)
            for (*slopes, step), origin in zip(parts, self.origins, strict=True)
        )


def _disproof(system: System, program: _Program) -> Search:
    """HiGHS suggests reads whose waits cancel; the exact solver confirms it."""
    gaps = list(program.gaps)
    columns = np.array(gaps, np.float64).T
    rows = np.vstack([columns, -columns, np.identity(len(gaps)), np.ones(len(gaps))])
    shares = _minimise([1] * len(gaps), rows, [0] * (len(rows) - 1) + [1], integer=False).x
    suspects = gaps if shares is None else [gap for gap, share in zip(gaps, shares, strict=True) if share > 0]
    proof = []
    for number, weight in contradiction(suspects).items():
        read = program.gaps[suspects[number]]
        proof.append((weight, Condition(suspects[number], read.arc, str(read))))
    if not proof:
        raise RefusedError("the solver lost precision on this system", repair="Search at a smaller size.")
    reads = ", ".join(
        condition.name + f" (counted {weight} times)" * (weight > 1) for weight, condition in proof
    )
    reason = (
        f"no schedule has one affine function per equation: the reads {reads} must each take a step "
        "or more, but under any such functions their times add up to 0. "
        "Splitting an equation's domain into pieces may help."
    )
    return impossible(system, reason, tuple(proof))


def _minimise(cost: Sequence[int], rows: Any, least: Sequence[int], integer: bool) -> Any:
    """SciPy's result for the least `cost·x` with `rows·x ≥ least`."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    options = {"mip_rel_gap": 0, "node_limit": MAX_BRANCHES, "time_limit": MAX_SECONDS}
    with _silence():
        constraints = LinearConstraint(rows, least)
        return milp(cost, integrality=int(integer), bounds=Bounds(), constraints=constraints, options=options)


@contextmanager
def _silence() -> Iterator[None]:
    """HiGHS has a stray `printf` that no option turns off, and it would corrupt `--json`."""
    saved = os.dup(1)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), 1)
        yield
    finally:
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
