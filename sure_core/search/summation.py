"""Work and latency derived in SymPy, for domains that are plain nests of loops at every size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import sympy

from sure_core.model import Apply, Expression, Name, Number, System
from sure_core.model.parameters import EXACT_OPERATIONS
from sure_core.polyhedra import Affine, Domain

__all__ = ["Nests"]

Loops = list[tuple[Any, Any, Any]]
"""An index, its first value and its last, from the outermost loop in."""


class Nests:
    """A system's domains with some parameters as symbols. Results hold when those are 1 or more."""

    def __init__(self, system: System, free: Sequence[str]) -> None:
        self.system = system
        self.free = [sympy.Symbol(name) for name in free]
        self.indices = [sympy.Symbol(index) for index in system.indices]
        self.values = {symbol.name: symbol for symbol in self.free + self.indices}
        for parameter in system.parameters:
            if parameter.name not in free:
                value = self._expression(parameter.value)
                self.values[parameter.name] = (
                    value if value.free_symbols else sympy.Rational(system.sizes[parameter.name])
                )

    def work(self) -> Any:
        """The number of computed values, or None."""
        total = sympy.Integer(0)
        for equation in self.system.equations:
            if (loops := self._loops(self.system.domain + equation.domain, least_turns=0)) is None:
                return None
            total += sympy.summation(sympy.Integer(1), *reversed(loops))
        return total

    def latency(self, tau: Sequence[int]) -> Any:
        """The latency of a linear schedule, or None. Some equation must cover the whole domain."""
        loops = self._loops(self.system.domain, least_turns=1)
        if loops is None or all(equation.domain for equation in self.system.equations):
            return None
        step = sum(t * index for t, index in zip(tau, self.indices, strict=True))
        first, last = self._least(step, loops), self._least(-step, loops)
        return None if first is None or last is None else 1 - last - first

    def _expression(self, node: Expression) -> Any:
        """A parameter's definition. Anything but a polynomial is an unknown, which stops a derivation."""
        match node:
            case Number(value):
                return sympy.Integer(int(value)) if value == int(value) else sympy.Float(value)
            case Name(name):
                return self.values[name]
        assert isinstance(node, Apply)
        operands = [self._expression(operand) for operand in node.operands]
        if node.operator in ("+", "-", "*", "neg"):
            return EXACT_OPERATIONS[node.operator](*operands)
        return sympy.Dummy() if any(operand.free_symbols for operand in operands) else sympy.Float(0)

    def _form(self, form: Affine) -> Any:
        terms = (c * math.prod(self.values[name] for name in names) for names, c in form.terms)
        return sympy.expand(sympy.Add(*terms))

    def _loops(self, domain: Domain, least_turns: int) -> Loops | None:
        """Loops with one bound on each side, each of which provably makes at least so many turns."""
        forms = [self._form(c.form) for c in domain] + [-self._form(c.form) for c in domain if c.equality]
        known = {*self.free, *self.indices}
        if any(form.has(sympy.Float) or form.free_symbols - known for form in forms):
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
                or not self._never_negative(lower + upper + 1 - least_turns, loops)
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
