"""The shortest schedule with one affine function per equation.

HiGHS proposes schedules and contradictions. It computes in floats, so every claim is then proved exactly.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from sure_core.errors import RefusedError
from sure_core.model import System, value_text
from sure_core.polyhedra import Affine, Point, dot, minus
from sure_core.polyhedra.affine import as_inequalities
from sure_core.polyhedra.simplex import contradiction
from sure_core.search.all_sizes import AllSizes
from sure_core.search.cone import Condition, Proof, equation_vertices, reads_at_vertices
from sure_core.search.linear import Search, found, impossible, shortest
from sure_core.timing import PerEquation, analyse

__all__ = ["search_affine"]

MAX_BRANCHES = 2000
MAX_SECONDS = 30
_MOST_EXACT = 64  # unknowns that the exact solver takes on
_MOST_GENERAL = 256  # unknowns for which a schedule that holds at every size is sought


def search_affine(system: System) -> Search:
    """The per-equation schedule of least latency at this size, or the proof that there is none.

    The first step is 0. Ties go to a schedule that holds at every size, whose constants may use the
    parameters, and then to small coefficients. Flux does not apply to such schedules.
    """
    program = _Program(system)
    best = program.propose()
    if best is None and (proof := program.disprove()):
        return impossible(system, _in_words(proof), proof)
    bound = analyse(system).latency  # no schedule beats the free one
    if (best is None or program.latency(best) > bound) and program.width <= _MOST_EXACT:
        firings = [minus(firing, program.firings[0]) for firing in program.firings]
        waits = {gap: condition.least for gap, condition in program.gaps.items()}
        best, span = shortest(
            waits, firings, program.width, min(MAX_BRANCHES, 200_000 // program.width**2), best
        )
        bound = max(bound, span + 1)
    if best is None:
        raise RefusedError("the solver lost precision on this system", repair="Search at a smaller size.")
    functions, sizes, reach = program.functions(best), AllSizes(system), ""
    if sizes.free:
        general = program.width <= _MOST_GENERAL and program.generalise(sizes, best)
        functions, reach = (
            general or functions,
            "; it holds at every size" if general else "; checked at this size only",
        )
    result = found(system, PerEquation(functions), False, bound, "affine functions with integer coefficients")
    return replace(result, reason=result.reason + reach)


class _Program:
    """The unknowns are, for each equation, its slopes and its step at its first vertex.

    Each of `firings` gives the step at a vertex, and each of `gaps` the wait between a read's two ends.
    """

    def __init__(self, system: System) -> None:
        corners = equation_vertices(system)
        self.system, self.origins = system, [own[0] if own else (0,) * system.rank for own in corners]
        self.stride, self.width = system.rank + 1, (system.rank + 1) * len(corners)
        self.firings = [self._step(e, corner) for e, own in enumerate(corners) for corner in own]
        self.gaps: dict[Point, Condition] = {}
        for reader, arc, producer, point in reversed(reads_at_vertices(system)):
            gap = minus(self._step(reader, point), self._step(producer, source := arc.source(point)))
            if gap not in self.gaps or self.gaps[gap].least <= arc.latency:
                name = f"{value_text(arc.producer, source)} → {value_text(arc.consumer, point)}"
                self.gaps[gap] = Condition(gap, arc, name)

    def _step(self, equation: int, point: Point) -> Point:
        own = (*minus(point, self.origins[equation]), 1)
        return (0,) * (equation * self.stride) + own + (0,) * (self.width - (equation + 1) * self.stride)

    def latency(self, solution: Point) -> int:
        """The steps from a solution's first firing through its last."""
        steps = [dot(solution, firing) for firing in self.firings]
        return max(steps) - min(steps) + 1 if steps else 0

    def _rows(self) -> tuple[Any, list[int]]:
        """The gaps, and every firing between 0 and one more unknown, the last step."""
        rows = [(*gap, 0) for gap in self.gaps] + [(*firing, 0) for firing in self.firings]
        rows += [(*(-c for c in firing), 1) for firing in self.firings] + [(0,) * self.width + (1,)]
        least = [condition.least for condition in self.gaps.values()]
        return np.array(rows, np.float64), least + [0] * (len(rows) - len(least))

    def _legal(self, proposal: Any) -> Point | None:
        solution = () if proposal is None else tuple(map(round, proposal[: self.width].tolist()))
        return (
            solution if solution and all(dot(solution, g) >= c.least for g, c in self.gaps.items()) else None
        )

    def propose(self) -> Point | None:
        """A legal solution, which HiGHS takes to be the shortest."""
        cost = [0] * self.width + [1]
        if (relaxed := _minimise(cost, *self._rows(), integers=0)) is None:
            return None
        best = _minimise(cost, *self._rows(), integers=len(cost))
        plain = None if best is None else self._plainest(*self._rows(), round(best[-1]))
        slowed = (relaxed * 2**doublings for doublings in range(40))  # until it survives rounding
        return next(filter(None, map(self._legal, [plain, best, *slowed])), None)

    def _plainest(self, rows: Any, least: Sequence[int], last: int, more: int = 0) -> Any:
        """End by a step with the least sum of |slope|, counting `more` slopes after the last step."""
        slopes = [n for n in range(self.width) if n % self.stride < self.stride - 1]
        slopes += range(self.width + 1, self.width + 1 + more)
        eye, sizes = np.identity(rows.shape[1]), np.identity(len(slopes))  # one new unknown for each |slope|
        rows = np.vstack([rows, -eye[self.width]])
        rows = np.block(
            [[rows, np.zeros((len(rows), len(slopes)))], [eye[slopes], sizes], [-eye[slopes], sizes]]
        )
        cost = [0] * len(eye) + [1] * len(slopes)
        return _minimise(cost, rows, [*least, -last, *[0] * (2 * len(slopes))], self.width + 1 + more)

    def _terms(self, equation: int) -> list[Affine]:
        """What each of an equation's unknowns multiplies."""
        pairs = zip(self.system.indices, self.origins[equation], strict=True)
        return [*(Affine.of(index) - origin for index, origin in pairs), Affine.of(1)]

    def functions(self, solution: Point) -> tuple[Affine, ...]:
        """Each equation's function, with the first step as 0."""
        first = min((dot(solution, firing) for firing in self.firings), default=0)
        parts = (solution[start : start + self.stride] for start in range(0, self.width, self.stride))
        return tuple(Affine.dot(part, self._terms(equation)) - first for equation, part in enumerate(parts))

    def generalise(self, sizes: AllSizes, best: Point) -> tuple[Affine, ...] | None:
        """Functions that are as short as a solution, and proved legal at every size, if such are found.

        By Farkas' lemma, a wait suffices throughout a region if its excess is a sum of the region's
        inequalities, with weights of 0 or more. The weights, and a slope on each parameter, are new unknowns.
        """
        if sizes.legal(functions := self.functions(best)):
            return functions
        growths, count = (
            [Affine.of(name) - int(self.system.sizes[name]) for name in sizes.free],
            len(self.origins),
        )
        weights = width = self.width + 1 + count * len(growths)

        def terms(equation: int) -> Iterator[tuple[int, Affine]]:
            yield from enumerate(self._terms(equation), equation * self.stride)
            yield from enumerate(growths, self.width + 1 + equation * len(growths))

        entries, least = list[tuple[int, int, int]](), list[int]()
        for reader, arc, producer, region in sizes.reads():
            parts = [(n, sizes.wait(arc, term, Affine())) for n, term in terms(reader)]
            parts += [(n, sizes.wait(arc, Affine(), term)) for n, term in terms(producer)]
            parts += enumerate((-c.form for c in as_inequalities(region)), width)
            width = parts[-1][0] + 1
            for product in sorted({()} | {product for _, form in parts for product, _ in form.terms}):
                for sign in (1, -1) if product else (1,):  # every term but the constant must cancel
                    entries += [(len(least), n, sign * dict(form.terms).get(product, 0)) for n, form in parts]
                    least.append(0 if product else arc.latency)
        farkas, (here, wanted) = np.zeros((len(least), width)), self._rows()
        for row, column, coefficient in entries:
            farkas[row, column] += coefficient
        rows = np.vstack(
            [np.pad(here, [(0, 0), (0, width - self.width - 1)]), farkas, np.identity(width)[weights:]]
        )
        least = wanted + least + [0] * (width - weights)
        proposal = self._plainest(rows, least, max(self.latency(best) - 1, 0), count * len(growths))
        if (solution := self._legal(proposal)) is None or self.latency(solution) > self.latency(best):
            return None
        slopes = np.rint(proposal[self.width + 1 : weights]).reshape(count, -1).tolist()
        functions = tuple(
            f + Affine.dot(own, growths) for f, own in zip(self.functions(solution), slopes, strict=True)
        )
        return functions if sizes.legal(functions) else None

    def disprove(self) -> Proof:
        """Reads whose waits cancel, if there are such. HiGHS names suspects for the exact solver."""
        if not (gaps := list(self.gaps)):
            return ()
        columns = np.array(gaps, np.float64).T
        rows = np.vstack([columns, -columns, np.identity(len(gaps)), np.ones(len(gaps))])
        shares = _minimise([1] * len(gaps), rows, [0] * (len(rows) - 1) + [1], integers=0)
        suspects = (
            [] if shares is None else [gap for gap, share in zip(gaps, shares, strict=True) if share > 0]
        )
        for few in suspects, gaps * (self.width <= _MOST_EXACT):
            if weights := contradiction(few):
                return tuple((weight, self.gaps[few[number]]) for number, weight in weights.items())
        return ()


def _in_words(proof: Proof) -> str:
    reads = ", ".join(c.name + f" (counted {weight} times)" * (weight > 1) for weight, c in proof)
    return (
        f"no schedule has one affine function per equation: the reads {reads} must each take a step "
        "or more, but under any such functions their times add up to 0. "
        "Splitting an equation's domain into pieces may help."
    )


def _minimise(cost: Sequence[int], rows: Any, least: Sequence[int], integers: int) -> Any:
    """HiGHS's x with the least `cost·x` and `rows·x ≥ least`, or None. The first unknowns are integers."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    options = {"mip_rel_gap": 0, "node_limit": MAX_BRANCHES, "time_limit": MAX_SECONDS}
    whole, constraints = np.arange(len(cost)) < integers, LinearConstraint(rows, least)
    with _silence():
        return milp(cost, integrality=whole, bounds=Bounds(), constraints=constraints, options=options).x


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
