"""Work and latency derived in SymPy, for domains that are plain nests of loops at every size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import sympy

from sure_core.polyhedra import Affine, Domain
from sure_core.polyhedra.affine import as_inequalities
from sure_core.search.all_sizes import AllSizes

__all__ = ["Nests"]

Loops = list[tuple[Any, Any, Any]]
"""An index, its first value and its last, from the outermost loop in."""


class Nests:
    """A system's domains with some parameters as symbols. Results hold when those are 1 or more."""

    def __init__(self, sizes: AllSizes) -> None:
        self.system, self.sizes = sizes.system, sizes
        self.free, self.indices = (
            list(map(sympy.Symbol, names)) for names in (sizes.free, self.system.indices)
        )

    def work(self) -> Any:
        """The number of computed values, or None."""
        total = sympy.Integer(0)
        for equation in self.system.equations:
            if (loops := self._loops(self.system.domain + equation.domain, least_iterations=0)) is None:
                return None
            total += sympy.summation(sympy.Integer(1), *reversed(loops))
        return total

    def latency(self, tau: Sequence[int]) -> Any:
        """The latency of a linear schedule, or None. Some equation must cover the whole domain."""
        loops = self._loops(self.system.domain, least_iterations=1)
        if loops is None or all(equation.domain for equation in self.system.equations):
            return None
        step = sum(t * index for t, index in zip(tau, self.indices, strict=True))
        first, last = self._least(step, loops), self._least(-step, loops)
        return None if first is None or last is None else 1 - last - first

    def _form(self, form: Affine) -> Any:
        terms = form.substitute(self.sizes.forms).terms
        return sympy.Add(*(c * math.prod(map(sympy.Symbol, names)) for names, c in terms))

    def _loops(self, domain: Domain, least_iterations: int) -> Loops | None:
        """Loops with one bound on each side, each of which provably makes at least so many iterations."""
        forms = [self._form(c.form) for c in as_inequalities(domain)]
        known = {*self.free, *self.indices}
        if any(form.free_symbols - known for form in forms):
            return None
        loops: Loops = []
        for depth, index in enumerate(self.indices):
            own = [form for form in forms if form.has(index) and not form.has(*self.indices[depth + 1 :])]
            if any(form.coeff(index) not in (1, -1) for form in own):
                return None
            lower, upper = (
                self._tightest([f for f in own if f.coeff(index) == sign], loops) for sign in (1, -1)
            )
            if (
                lower is None
                or upper is None
                or not self._never_negative(lower + upper + 1 - least_iterations, loops)
            ):
                return None
            loops.append((index, index - lower, index + upper))
        return (
            loops
            if all(form.has(*self.indices) or self._never_negative(form, []) for form in forms)
            else None
        )

    def _tightest(self, forms: Sequence[Any], loops: Loops) -> Any:
        return next(
            (f for f in forms if all(self._never_negative(other - f, loops) for other in forms)), None
        )

    def _least(self, form: Any, loops: Loops) -> Any:
        """A lower bound on a form, reached if no loop is ever empty. None if a slope varies with size."""
        for index, first, last in reversed(loops):
            slope = (form := sympy.expand(form)).coeff(index)
            if not slope.is_number:
                return None
            form = form.subs(index, first if slope > 0 else last)
        return sympy.expand(form)

    def _never_negative(self, form: Any, loops: Loops) -> bool:
        if (least := self._least(form, loops)) is None:
            return False
        from_one = sympy.expand(least.subs({symbol: symbol + 1 for symbol in self.free}))
        return all(c >= 0 for c in from_one.as_coefficients_dict().values())
