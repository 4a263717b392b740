"""The operators: one row each, with everything that the rest of the package knows about them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

__all__ = [
    "ADD", "DIVIDE", "FUNCTIONS", "MULTIPLY", "NEGATE", "SUBTRACT", "IrrationalError", "Operator", "spelt",
]  # fmt: skip

Meaning = Callable[..., Any]


class IrrationalError(ArithmeticError):
    """An exact result is not a fraction."""


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """One with a `sign` is written before or between its operands, and any other as `name(operands)`."""

    name: str
    arity: int
    on_fractions: Meaning  # may raise ArithmeticError
    on_arrays: Meaning
    _: KW_ONLY
    on_floats: Meaning | None = None  # on single floats, where `on_fractions` will not do
    on_symbols: Meaning | None = None  # likewise; it is given the SymPy module first
    rounded: Meaning | None = None  # for a parameter, if results may be irrational
    sign: str = ""
    precedence: int = 4
    latex: str = ""  # a template for one that needs no brackets
    latex_sign: str = ""
    associative: bool = False  # and commutative, so a reduction may take its terms in any order
    identity: int | None = None
    inverts: Operator | None = None
    picks: bool = False  # gives one of its two operands: the second, if they tie
    chooses: bool = False  # gives its second operand if the first is not 0, and else its third
    latency: int = 0  # clocks of pipeline

    def __repr__(self) -> str:
        return self.sign or self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return spelt, (repr(self), self.arity)


def _undefined() -> NoReturn:
    raise ArithmeticError


def _square_root(value: Fraction) -> Fraction:
    if not 0 <= value < math.inf:
        raise ArithmeticError
    root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
    if root * root != value:
        raise IrrationalError
    return root


def _exponential(value: Fraction) -> Fraction:
    if value:
        raise IrrationalError
    return Fraction(1)


ADD = Operator("add", 2, operator.add, np.add, sign="+", precedence=1, associative=True, identity=0)
SUBTRACT = Operator("subtract", 2, operator.sub, np.subtract, sign="-", precedence=1, inverts=ADD)
MULTIPLY = Operator(
    "multiply", 2, operator.mul, np.multiply,
    sign="*", precedence=2, latex_sign=r"\cdot", associative=True, identity=1,
)  # fmt: skip
DIVIDE = Operator(
    "divide", 2, operator.truediv, np.divide,
    on_floats=lambda a, b: a / b if b else np.divide(a, b),  # a Python float would raise
    on_symbols=lambda _, a, b: _undefined() if b == 0 else a / b,
    sign="/", precedence=2, latex=r"\dfrac{%s}{%s}", inverts=MULTIPLY,
)  # fmt: skip
NEGATE = Operator("negate", 1, operator.neg, np.negative, sign="-", precedence=3)

OPERATORS = [
    ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE,
    Operator(
        "sqrt", 1, _square_root, np.sqrt,
        on_floats=np.sqrt, on_symbols=lambda sympy, a: _undefined() if a.is_negative else sympy.sqrt(a),
        rounded=math.sqrt, latex=r"\sqrt{%s}",
    ),
    Operator(
        "exp", 1, _exponential, np.exp,
        on_floats=np.exp, on_symbols=lambda sympy, a: sympy.exp(a), rounded=math.exp,
    ),
    Operator("abs", 1, abs, np.abs),
    Operator(
        "gt", 2, lambda a, b: Fraction(int(a > b)), lambda a, b: np.greater(a, b).astype(np.result_type(a)),
        on_floats=lambda a, b: type(a)(a > b),
        on_symbols=lambda sympy, a, b: sympy.Piecewise((1, a > b), (0, True)),
    ),
    Operator(
        "min", 2, lambda a, b: a if a < b or a != a else b, np.minimum,  # a NaN on either side wins
        on_symbols=lambda sympy, a, b: sympy.Min(a, b), associative=True, picks=True,
    ),
    Operator(
        "max", 2, lambda a, b: a if a > b or a != a else b, np.maximum,
        on_symbols=lambda sympy, a, b: sympy.Max(a, b), associative=True, picks=True,
    ),
    Operator(
        "select", 3, lambda c, a, b: a if c != 0 else b, lambda c, a, b: np.where(c != 0, a, b),
        on_symbols=lambda sympy, c, a, b: sympy.Piecewise((a, sympy.Ne(c, 0)), (b, True)), chooses=True,
    ),
]  # fmt: skip
FUNCTIONS = {each.name: each for each in OPERATORS if not each.sign}


def spelt(spelling: str, arity: int) -> Operator:
    """The operator with a sign or a function's name."""
    return next(each for each in OPERATORS if (each.sign or each.name, each.arity) == (spelling, arity))
