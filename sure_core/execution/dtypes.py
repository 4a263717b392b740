"""The kinds of number that a system can compute with."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import RefusedError, SpecError, nearest
from sure_core.model.expressions import FUNCTIONS, exact
from sure_core.model.parameters import EXACT_OPERATIONS

__all__ = ["NUMBER_TYPES", "Array", "DType", "number_type"]

Array = NDArray[Any]
Operations = Mapping[str, Callable[..., Any]]

NUMBER_TYPES = ("float64", "float32", "float16", "fraction", "symbol")
_ARITY = FUNCTIONS | {"+": 2, "-": 2, "*": 2, "/": 2, "neg": 1}


@dataclass(frozen=True)
class DType:
    """One kind of number, with every operator twice: on whole arrays, and on single values."""

    name: str
    dtype: np.dtype[Any]
    scalar: Callable[[Any], Any]  # converts one number
    on_arrays: Operations
    on_scalars: Operations

    def array(self, values: Array) -> Array:
        """Convert an array of numbers."""
        if self.dtype.hasobject:
            return np.array([self.scalar(value) for value in values.flat], object).reshape(values.shape)
        return values.astype(self.dtype, copy=False)

    def finite(self, values: Array) -> NDArray[np.bool_]:
        """Which values are finite."""
        if not self.dtype.hasobject:
            return np.asarray(np.isfinite(values))
        # Exact values turn into floats only when they stop being finite.
        return np.array([not isinstance(value, float) for value in values.flat], bool).reshape(values.shape)


def _pick(extreme: np.ufunc, a: Array, b: Array) -> Any:
    """The second operand wins a tie. NumPy's choice between 0 and -0 varies by type and processor."""
    picked = extreme(a, b)
    return picked if np.count_nonzero(picked) == picked.size else np.where(a == b, b, picked)


def _floats(name: str) -> DType:
    kind = np.dtype(name).type
    one, zero = kind(1), kind(0)
    functions: Operations = {"sqrt": np.sqrt, "exp": np.exp}
    on_arrays: Operations = {
        "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "neg": np.negative,
        "abs": np.abs, "min": partial(_pick, np.minimum), "max": partial(_pick, np.maximum),
        "gt": lambda a, b: np.where(a > b, one, zero),
        "select": lambda condition, a, b: np.where(condition != 0, a, b),
    }  # fmt: skip
    on_scalars = {
        **EXACT_OPERATIONS, **functions,
        "/": lambda a, b: a / b if b else np.divide(a, b),  # a Python float would raise
        "gt": lambda a, b: one if a > b else zero,
    }  # fmt: skip
    return DType(name, np.dtype(name), kind, {**on_arrays, **functions}, on_scalars)


def _objects(name: str, scalar: Callable[[Any], Any], operations: Operations) -> DType:
    on_arrays = {key: np.frompyfunc(function, _ARITY[key], 1) for key, function in operations.items()}
    return DType(name, np.dtype(object), scalar, on_arrays, operations)


def _fraction(value: Any) -> Fraction | float:
    return exact(value) if isinstance(value, Fraction | int) or math.isfinite(value) else float(value)


def _exact_root(value: Fraction | float) -> Fraction | float:
    if isinstance(value, float) or value < 0:
        return math.nan
    root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
    return root if root * root == value else _irrational("sqrt", value)


def _irrational(function: str, value: Fraction | float) -> float:
    repair = 'Run with numbers="float64" or numbers="symbol".'
    raise RefusedError(f"{function}({value}) is not a fraction", repair=repair)


def _fractions() -> DType:
    beyond: Operations = {
        "/": lambda a, b: a / b if b else math.nan,  # a select may yet discard it
        "sqrt": _exact_root,
        "exp": lambda a: _irrational("exp", a) if a else Fraction(1),
    }
    return _objects("fraction", _fraction, {**EXACT_OPERATIONS, **beyond})


def _symbols() -> DType:
    import sympy

    def scalar(value: Any) -> Any:
        if not isinstance(value, Real):
            return value
        number = _fraction(value)
        return (
            sympy.Float(number) if isinstance(number, float) else sympy.Rational(*number.as_integer_ratio())
        )

    def either(condition: Any, a: Any, b: Any) -> Any:
        return sympy.Piecewise((a, condition), (b, True))

    symbolic: Operations = {
        "abs": sympy.Abs, "min": sympy.Min, "max": sympy.Max,
        "sqrt": sympy.sqrt, "exp": sympy.exp,
        "gt": lambda a, b: either(a > b, 1, 0),
        "select": lambda condition, a, b: either(sympy.Ne(condition, 0), a, b),
    }  # fmt: skip
    return _objects("symbol", scalar, {**EXACT_OPERATIONS, **symbolic})


@cache
def number_type(name: str) -> DType:
    """The number type with one of the names in `NUMBER_TYPES`."""
    if name not in NUMBER_TYPES:
        raise SpecError(f"unknown number type {name!r}", repair=nearest(str(name), NUMBER_TYPES))
    return _fractions() if name == "fraction" else _symbols() if name == "symbol" else _floats(name)
