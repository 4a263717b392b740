"""Proofs about domains that hold at every size, since each parameter counts as one more unknown.

They are sound but not complete: "no" may only mean that Fourier–Motzkin elimination found no proof.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice, product

from sure_core.polyhedra.affine import Affine, Constraint, Domain, weighted_sum
from sure_core.polyhedra.loops import tightest

__all__ = [
    "AffineMap",
    "as_inequalities",
    "bounds",
    "covered",
    "empty",
    "hull",
    "implies",
    "preimage",
    "side",
    "simplify",
]

AffineMap = Mapping[str, Affine]
"""A map of points: the form that takes the place of each index."""

_PROBE = Affine.of(" ")  # no system can use this name
_MOST_PAIRS = 400


def as_inequalities(domain: Domain) -> Domain:
    """The same domain, with each equality as two inequalities."""
    return tuple(Constraint(form) for c in domain for form in [c.form, -c.form][: 1 + c.equality])


@lru_cache(4096)  # a search for a pipeline asks the same questions many times
def bounds(form: Affine, domain: Domain) -> tuple[int | None, int | None] | None:
    """Integers that bound a form below and above, where there are such. None if the domain is empty."""
    forms = [dict(c.form.terms) for c in as_inequalities((Constraint(_PROBE - form, True), *domain))]
    unknowns = sorted({names for terms in forms for names in terms if names})  # the probe is first
    rows = tightest((tuple(terms.get(names, 0) for names in unknowns), terms.get((), 0)) for terms in forms)
    pending = list(range(1, len(unknowns)))
    while pending:
        signed = {n: [[row for row in rows if row[0][n] * sign > 0] for sign in (1, -1)] for n in pending}
        pending.remove(n := min(pending, key=lambda n: len(signed[n][0]) * len(signed[n][1])))
        pairs = islice(product(*signed[n]), _MOST_PAIRS)  # forgetting a constraint only loses proofs
        joined = [weighted_sum(pair, (-pair[1][0][n], pair[0][0][n]), len(unknowns)) for pair in pairs]
        rows = tightest([row for row in rows if not row[0][n]] + joined)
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
    if empty(domain) or any(implies(domain, piece) for piece in pieces):
        return True
    if not pieces:
        return False
    if empty(domain + pieces[0]):
        return covered(domain, pieces[1:])
    first = as_inequalities(pieces[0])
    return all(
        covered((*domain, *first[:n], Constraint(-wall.form - 1)), pieces[1:]) for n, wall in enumerate(first)
    )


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
