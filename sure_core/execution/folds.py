"""Bodies that accumulate along a tap, and their scan over whole lines."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from sure_core.execution.dtypes import Array, DType
from sure_core.execution.stages import accumulate
from sure_core.model import Apply, Expression, Tap, taps

__all__ = ["Fold", "as_fold"]

_SCANNABLE = {"+", "-", "*", "/", "min", "max"}
_COMMUTATIVE = {"+", "*", "min", "max"}


@dataclass(frozen=True)
class Fold:
    """`tap ∘ t₁ ∘ t₂ ...` for one operator ∘. `leading` marks the terms that are written on its left."""

    operator: str
    terms: tuple[Expression, ...]
    leading: tuple[bool, ...]

    def scan(self, numbers: DType, before: Array, *terms: Array) -> Any:
        """From the first row of `before`, take each row's terms in the order written, as a loop would."""
        if not terms:
            return before[0]
        rows = np.empty((1 + len(before) * len(terms), *before.shape[1:]), before.dtype)
        rows[0] = before[0]
        for place, term in enumerate(terms, 1):
            rows[place :: len(terms)] = term
        operation = numbers.on_arrays[self.operator]
        if isinstance(operation, np.ufunc):
            accumulate(operation, rows)
        elif not np.signbit(rows[rows == 0]).any():
            accumulate(np.minimum if self.operator == "min" else np.maximum, rows)
        else:  # between 0 and -0, the order of the operands shows
            for row, leads in zip(range(1, len(rows)), cycle(self.leading)):
                rows[row] = operation(rows[row - 1 + leads], rows[row - leads])
        return rows[len(terms) :: len(terms)]


def as_fold(body: Expression, tap: Tap) -> Fold | None:
    """The body as a fold along the tap, if it is one. No term may read the tap."""
    operators, terms, leading = set[str](), list[Expression](), list[bool]()
    while isinstance(body, Apply) and body.operator in _SCANNABLE:
        left, right = body.operands
        if leads := tap in taps(right):
            if tap in taps(left) or body.operator not in _COMMUTATIVE:
                return None
            left, right = right, left
        # a - b is a + (-b) to the last bit, so sums may mix both.
        operators.add(body.operator.replace("-", "+"))
        terms.insert(0, Apply("neg", (right,)) if body.operator == "-" else right)
        leading.insert(0, leads)
        body = left
    if body != tap or len(operators) > 1:
        return None
    return Fold(min(operators, default=""), tuple(terms), tuple(leading))
