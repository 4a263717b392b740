"""The shortest integer τ, by branch and bound in exact arithmetic. It needs only NumPy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count

from sure_core.model import Dependence, System, vector_text
from sure_core.polyhedra import Point, dot, minus, primitive, units
from sure_core.polyhedra.simplex import Simplex, signed
from sure_core.search.cone import legal_cone
from sure_core.search.result import Proof, Search, found, impossible
from sure_core.search.vertices import outline
from sure_core.timing import Linear

__all__ = ["search_linear"]

MAX_BRANCHES = 1000


def search_linear(system: System, *, flux: bool = True) -> Search:
    """The legal integer τ of least latency at this size, or the proof that no τ is legal.

    Ties go to the least sum of `|τ|`, then to positive components. With `flux` false, faces do not count.
    """
    cone = legal_cone(system, flux=flux)
    if cone.proof:
        return impossible(system, _in_words(cone.proof), cone.proof)
    corners = sorted({corner for corners in outline(system).corners for corner in corners})
    vectors = sorted({primitive(condition.vector) for condition in cone.conditions})
    tau, span = _shortest(vectors, [minus(corner, corners[0]) for corner in corners], system.rank)
    bound = span + 1 if corners else 0
    return found(system, Linear(tau), flux, bound, "integer τ", f"{MAX_BRANCHES:,} branches")


def _shortest(vectors: Sequence[Point], corners: Sequence[Point], rank: int) -> tuple[Point, int]:
    """The best τ found with τ·v ≥ 1 for each vector, and a lower bound on any such τ's span of steps."""

    def row(tau: Sequence[int], constant: int = 0, span: int = 0, last: int = 0) -> list[int]:
        # The unknowns, in order of importance: the span, the sum of |τ|, τ's two parts, the last step.
        return [span, 0, *signed(tau), last, constant]

    def cost(tau: Point) -> tuple[int, int]:
        steps = [dot(tau, corner) for corner in corners] or [0]
        return max(steps) - min(steps), sum(map(abs, tau))

    zero = (0,) * rank
    reach = [max(map(abs, column)) for column in zip(zero, *corners, strict=True)]
    rows = [[0, 1, *[-1] * (2 * rank), 0, 0], *(row(vector, -1) for vector in vectors)]
    rows += [row(minus(zero, corner), last=1) for corner in corners]
    rows += [row(corner, span=1, last=-1) for corner in corners]

    pending: list[tuple[tuple[Fraction, ...], int, Simplex]] = []
    tickets = count()

    def branch(parent: Simplex, *cuts: list[int]) -> None:
        child = parent.restricted(cuts)
        if not child.solve():
            heappush(pending, (child.point, next(tickets), child))

    branch(Simplex(rows))
    legal: list[Point] = []
    for _ in range(MAX_BRANCHES):
        (span, _, *parts, _), _, node = heappop(pending)
        tau = [positive - negative for negative, positive in zip(parts[:rank], parts[rank:], strict=True)]
        scale = math.lcm(*(component.denominator for component in tau))
        legal.append(tuple(int(component * scale) for component in tau))  # a multiple of a legal τ is legal
        if scale == 1:
            return legal[-1], int(span)
        if all(dot(rounded := tuple(map(round, tau)), vector) > 0 for vector in vectors):
            legal.append(rounded)
        if span.denominator > 1:
            branch(node, row(zero, -math.ceil(span), span=1))
        else:
            # Split on the axis along which the domain is longest: it matters most to the latency.
            axis = max((a for a in range(rank) if tau[a].denominator > 1), key=reach.__getitem__)
            unit, below = units(rank)[axis], math.floor(tau[axis])
            branch(node, row(minus(zero, unit), below))
            branch(node, row(unit, -below - 1))
    return min(legal, key=cost), math.ceil(pending[0][0][0])


def _in_words(proof: Proof) -> str:
    needs = "; ".join(f"{c.name} needs τ·{vector_text(c.vector)} ≥ 1" for _, c in proof)
    if len(proof) == 1:
        return f"no τ exists: {needs}, but values at one point share a step under every τ."
    total = " + ".join(f"{weight}·" * (weight > 1) + vector_text(c.vector) for weight, c in proof)
    reason = f"no τ exists: {needs}. But {total} = 0, so these add up to 0 ≥ {sum(w for w, _ in proof)}."
    if not all(isinstance(condition.source, Dependence) for _, condition in proof):
        reason += " Without the flux test, a τ exists."
    return reason
