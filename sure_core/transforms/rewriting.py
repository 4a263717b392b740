"""Rewrites a tap with the equalities that hold where it is read."""

from __future__ import annotations

from dataclasses import replace

from sure_core.errors import RefusedError
from sure_core.model import System, Tap, taps
from sure_core.model.printing import head_text
from sure_core.polyhedra import Affine, Domain
from sure_core.polyhedra.elimination import bounds
from sure_core.transforms.edits import affine_tap, non_uniform_subscripts, swap, target

__all__ = ["fixed_value", "rewrite_tap", "rewritten", "simplify_access"]


def rewrite_tap(system: System, tap: Tap | str) -> System:
    """Write an affine tap as a constant shift, in each equation on whose domain it is one.

        x(i,j | i = j) = s(i,i-1);      becomes      x(i,j | i = j) = s(i,j-1);

    Every point reads the value that it read before, so every schedule stays as legal as it was.
    """
    return rewritten(system, affine_tap(system, tap))


def rewritten(system: System, tap: Tap) -> System:
    """`rewrite_tap`, for a tap that is known to be there."""
    equations = list(system.equations)
    readers = [n for n, equation in enumerate(equations) if tap in taps(equation.body)]
    for n in readers:
        straight = simplify_access(system, tap, system.domain + equations[n].domain)
        if not non_uniform_subscripts(system, straight):
            equations[n] = replace(equations[n], body=swap(equations[n].body, {tap: straight}))
    if tuple(equations) == system.equations:
        head = head_text(equations[readers[0]], system.indices)
        cause = f"the equalities of {head} do not make {tap} a constant shift"
        raise RefusedError(cause, tap.position, "Pipeline it, or split the reduction that it reads.")
    return replace(system, equations=tuple(equations))


def fixed_value(form: Affine, domain: Domain) -> int | None:
    """The one integer that a form equals throughout a domain, at every size, if there is one."""
    low, high = bounds(form, domain) or (form.constant, form.constant)
    return low if low == high else None


def simplify_access(system: System, tap: Tap, domain: Domain) -> Tap:
    """The same read on a domain, with as many subscripts as possible written as shifts."""
    subscripts = []
    for index, form in target(system, tap).items():
        shift = fixed_value(form - Affine.of(index), domain)
        subscripts.append(form if shift is None else Affine.of(index) + shift)
    return replace(tap, subscripts=tuple(subscripts))
