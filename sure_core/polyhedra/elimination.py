"""Fourier–Motzkin elimination, and the proofs about domains that it gives.

Each parameter counts as one more unknown, so a proof holds at every size. The proofs are sound but not
complete: "no" may only mean that none was found.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice, product

from sure_core.polyhedra.affine import (
    Affine,
    Constraint,
    Domain,
    Row,
    as_inequalities,
)

__all__ = [
    "AffineMap",
    "bounds",
    "count_pairs",
    "covered",
    "eliminate",
    "empty",
    "hull",
    "implies",
    "preimage",
    "side",
    "simplify",
    "tightest",
]

AffineMap = Mapping[str, Affine]
"""A map of points: the form that takes the place of each index."""

_PROBE = Affine.of(" ")  # no system can use this name
_MOST_PAIRS = 400


def tightest(rows: Iterable[Row]) -> list[Row]:
    """Of the inequalities in each direction, the one that implies the rest."""
    best: dict[tuple[int, ...], int] = {}
    for coefficients, offset in rows:
        if (divisor := math.gcd(*coefficients)) > 1:
            coefficients, offset = tuple(c // divisor for c in coefficients), offset // divisor
        best[coefficients] = min(offset, best.get(coefficients, offset))
    return list(best.items())


def eliminate(rows: Sequence[Row], axis: int, most_pairs: int) -> list[Row]:
    """Inequalities without one unknown, from each pair of a lower and an upper bound on it."""
    lower, upper = ([row for row in rows if sign * row[0][axis] > 0] for sign in (1, -1))
    joined = [
        (tuple(a[axis] * y - b[axis] * x for x, y in zip(a, b, strict=True)), a[axis] * q - b[axis] * p)
        for (a, p), (b, q) in islice(product(lower, upper), most_pairs)
    ]
    return tightest([row for row in rows if not row[0][axis]] + joined)


def count_pairs(rows: Sequence[Row], axis: int) -> int:
    """How many pairs of bounds `eliminate` has to join."""
    return sum(row[0][axis] > 0 for row in rows) * sum(row[0][axis] < 0 for row in rows)


@lru_cache(4096)  # a search for a pipeline asks the same questions many times
def bounds(form: Affine, domain: Domain) -> tuple[int | None, int | None] | None:
    """Integers that bound a form below and above, where there are such. None if the domain is empty."""
    forms = [dict(c.form.terms) for c in as_inequalities((Constraint(_PROBE - form, True), *domain))]
    unknowns = sorted({names for terms in forms for names in terms if names})  # the probe is first
    rows = tightest((tuple(terms.get(names, 0) for names in unknowns), terms.get((), 0)) for terms in forms)
    pending = list(range(1, len(unknowns)))
    while pending:
        pending.remove(axis := min(pending, key=partial(count_pairs, rows)))
        rows = eliminate(rows, axis, _MOST_PAIRS)  # forgetting a constraint only loses proofs
    offsets = {slopes[0]: offset for slopes, offset in rows}
    low, high = -offsets[1] if 1 in offsets else None, offsets.get(-1)
    return (
        None
        if offsets.get(0, 0) < 0 or (low is not None and high is not None and low > high)
        else (low, high)
    )


def empty(domain: Domain) -> bool:
    """Whether a domain has no point at any size."""
    return bounds(Affine(), domain) is None


def implies(domain: Domain, constraints: Domain) -> bool:
    """Whether every point of a domain meets the constraints."""
    return all(c in domain or empty((*domain, Constraint(-c.form - 1))) for c in as_inequalities(constraints))


def covered(domain: Domain, pieces: Sequence[Domain]) -> bool:
    """Whether every point of a domain is in one of the pieces."""
    pending = [(domain, list(pieces))]
    while pending:
        part, near = pending.pop()
        if empty(part) or any(implies(part, piece) for piece in near):
            continue
        if not (near := [piece for piece in near if not empty(part + piece)]):
            return False
        first = as_inequalities(near[0])
        pending += [((*part, *first[:n], Constraint(-c.form - 1)), near[1:]) for n, c in enumerate(first)]
    return True


def hull(domains: Sequence[Domain]) -> Domain:
    """The constraints, out of those of any of the domains, that hold on them all."""
    offered = dict.fromkeys(c for domain in domains for c in domain)
    return tuple(c for c in offered if all(implies(domain, (c,)) for domain in domains))


def simplify(domain: Domain, given: Domain = ()) -> Domain:
    """A domain without the constraints that follow from the rest and from `given`. Later ones go first."""
    kept = list(dict.fromkeys(domain))
    for constraint in reversed(kept.copy()):
        rest = [other for other in kept if other != constraint]
        if implies((*given, *rest), (constraint,)):
            kept = rest
    return tuple(kept)


def preimage(domain: Domain, move: AffineMap) -> Domain:
    """The points that a map takes into a domain."""
    return tuple(Constraint(c.form.substitute(move), c.equality) for c in domain)


def side(height: Affine, sign: int) -> Constraint:
    """The points where a form has the sign 1, 0 or -1."""
    return Constraint(height * sign - 1) if sign else Constraint(height, True)
