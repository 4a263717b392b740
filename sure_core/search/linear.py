"""What a search returns, and the shortest integer τ, by branch and bound in exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count, pairwise, takewhile

from sure_core.errors import RefusedError
from sure_core.execution import reject_cycles
from sure_core.model import Dependence, System, Table, Tabular, vector_text
from sure_core.polyhedra import Point, dot, minus, primitive, units
from sure_core.polyhedra.simplex import Simplex, signed
from sure_core.search.cone import Proof, equation_vertices, legal_cone
from sure_core.timing import Linear, PerEquation, Report, Schedule, analyse

__all__ = ["Search", "found", "impossible", "search_linear", "shortest"]

MAX_BRANCHES = 1000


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


def found(system: System, schedule: Schedule, flux: bool, bound: int, among: str) -> Search:
    """Check and measure a schedule that a search proposes."""
    report = analyse(system, schedule, flux=flux)
    if report.refusal:
        raise RefusedError(f"the search proposed {schedule}, but {report.refusal}")
    verdict = f"proved shortest among {among}"
    if report.latency > bound:
        verdict = f"the best found; among {among}, none takes fewer than {bound}"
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


def search_linear(system: System, *, flux: bool = True) -> Search:
    """The legal integer τ of least latency at this size, or the proof that no τ is legal.

    Ties go to the least sum of `|τ|`, then to positive components. With `flux` false, faces do not count.
    """
    cone = legal_cone(system, flux=flux)
    if cone.proof:
        return impossible(system, _in_words(cone.proof), cone.proof)
    corners = sorted({corner for corners in equation_vertices(system) for corner in corners})
    waits = dict(sorted(condition.reduced for condition in cone.conditions))
    tau, span = shortest(waits, [minus(c, corners[0]) for c in corners], [True] * system.rank, MAX_BRANCHES)
    assert tau is not None  # the cone holds one
    return found(system, Linear(tau), flux, span + 1 if corners else 0, "integer τ")


def shortest(
    waits: Mapping[Point, int],
    corners: Sequence[Point],
    slopes: Sequence[bool],
    branches: int,
    most: float = math.inf,
) -> tuple[Point | None, int]:
    """The best τ found with τ·v ≥ `waits[v]` for each v, and a lower bound on the span of any such τ's steps.

    Ties go to the least sum of `|τ|` over the `slopes`. Given the `most` that a span may be, it goes depth
    first and settles for any τ within that, with no bound. The τ is None if none was found.
    """
    rank, zero = len(slopes), (0,) * len(slopes)

    def row(tau: Sequence[int], constant: int = 0, span: int = 0, last: int = 0) -> list[int]:
        # The unknowns, in order of importance: the span, the sum of |τ|, τ's two parts, the last step.
        return [span, 0, *signed(tau), last, constant]

    def cost(tau: Point) -> tuple[int, int]:
        steps = [dot(tau, corner) for corner in corners] or [0]
        return max(steps) - min(steps), dot(map(abs, tau), slopes)

    # An integer τ is whole along any vector. Long edges come first: they count most, and are bounded.
    edges = sorted((minus(a, b) for a, b in pairwise(corners)), key=lambda edge: -math.gcd(*edge))
    splits = list(dict.fromkeys(map(primitive, [*edges, *units(rank)])))
    rows = [[0, 1, *[-slope for slope in slopes] * 2, 0, 0], *(row(v, -least) for v, least in waits.items())]
    rows += [row(minus(zero, corner), last=1) for corner in corners]
    rows += [row(corner, span=1, last=-1) for corner in corners]

    pending: list[tuple[int, tuple[Fraction, ...], int, Simplex]] = []
    tickets = count()

    def branch(parent: Simplex, *cuts: list[int]) -> None:
        child = parent.restricted(cuts)
        if not child.solve() and child.point[0] <= most:
            heappush(pending, (-len(child.rows) * (most < math.inf), child.point, next(tickets), child))

    branch(Simplex(rows))
    legal: list[Point] = []
    for _ in takewhile(lambda _: pending, range(branches)):
        _, (span, _, *parts, _), _, node = heappop(pending)
        tau = [positive - negative for negative, positive in zip(parts[:rank], parts[rank:], strict=True)]
        scale = math.lcm(*(component.denominator for component in tau))
        legal.append(whole := tuple(int(component * scale) for component in tau))  # a multiple is legal too
        if scale == 1:
            return legal[-1], int(span)
        rounded = tuple(map(round, tau))
        if all(dot(rounded, vector) >= least for vector, least in waits.items()):
            legal.append(rounded)
        if span.denominator > 1:
            branch(node, row(zero, -math.ceil(span), span=1))
        else:
            along = next(vector for vector in splits if dot(whole, vector) % scale)
            below = dot(whole, along) // scale
            branch(node, row(minus(zero, along), below))
            branch(node, row(along, -below - 1))
    best = min((tau for tau in legal if cost(tau)[0] <= most), key=cost, default=None)
    return best, math.ceil(pending[0][1][0]) if pending else 0


def _in_words(proof: Proof) -> str:
    needs = "; ".join(f"{c.name} needs τ·{vector_text(c.vector)} ≥ {c.least}" for _, c in proof)
    if len(proof) == 1:
        return f"no τ exists: {needs}, but values at one point share a step under every τ."
    total = " + ".join(f"{weight}·" * (weight > 1) + vector_text(c.vector) for weight, c in proof)
    reason = (
        f"no τ exists: {needs}. But {total} = 0, so these add up to 0 ≥ {sum(w * c.least for w, c in proof)}."
    )
    if not all(isinstance(condition.source, Dependence) for _, condition in proof):
        reason += " Without the flux test, a τ exists."
    return reason
