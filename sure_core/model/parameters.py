"""The values of a system's parameters."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sure_core.errors import SpecError
from sure_core.model.expressions import Apply, Expression, Located, Name, Number, exact
from sure_core.polyhedra.affine import Sizes

__all__ = ["EXACT_OPERATIONS", "Parameter", "evaluate_parameters"]

EXACT_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "abs": abs,
    "min": lambda a, b: a if a < b or a != a else b,  # a NaN on either side wins
    "max": lambda a, b: a if a > b or a != a else b,
    "gt": lambda a, b: Fraction(int(a > b)),
    "select": lambda condition, a, b: a if condition != 0 else b,
}
"""The operations that take fractions to fractions."""

_OPERATIONS = EXACT_OPERATIONS | {"sqrt": math.sqrt, "exp": math.exp}


@dataclass(frozen=True)
class Parameter(Located):
    """`name = value;`, where the value may use earlier parameters."""

    name: str
    value: Expression


def evaluate_parameters(parameters: Iterable[Parameter]) -> Sizes:
    """Each parameter's value: an `int` when it is whole, else a `Fraction`."""
    sizes: dict[str, int | Fraction] = {}

    def value_of(node: Expression) -> Fraction:
        match node:
            case Number(value):
                return exact(value)
            case Name(name):
                return Fraction(sizes[name])
            case Apply(name, operands):
                result = exact(_OPERATIONS[name](*map(value_of, operands)))
                rounded = float(result)  # raises on overflow, so repeated squaring cannot run away
                return result if result.denominator < 2**256 else exact(rounded)
        raise SpecError(
            f"a parameter cannot read {node}", node.position, "Use numbers and earlier parameters."
        )

    for parameter in parameters:
        try:
            value = value_of(parameter.value)
        except (ArithmeticError, ValueError):
            cause = f"parameter {parameter.name} is not a finite number"
            raise SpecError(
                cause, parameter.position, "Look for an overflow or a division by zero."
            ) from None
        sizes[parameter.name] = int(value) if value.denominator == 1 else value
    return sizes
