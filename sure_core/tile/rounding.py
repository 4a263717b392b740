"""a·x + y with one rounding or with two, exact to the bit.

Rounding is to nearest, ties to even. Subnormals are kept, overflow gives an infinity, and every NaN
result is the positive quiet NaN, so that the bits do not depend on the machine running the model.
"""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import SpecError
from sure_core.tile.tiles import FLOAT, HALF

__all__ = ["ROUNDINGS", "accumulate", "round_scalar"]

ROUNDINGS = ("fused", "twice")

# Halfway from the largest finite number to the next power of two.
_OVERFLOWS_FROM = {HALF: 2.0**16 - 2.0**4, FLOAT: 2.0**128 - 2.0**103}


def round_scalar(scalar: Any, dtype: np.dtype[Any]) -> np.floating[Any]:
    """The number of type `dtype` nearest to `scalar`. A finite scalar must stay finite."""
    if type(scalar) is not float:
        if not isinstance(scalar, Real):
            raise SpecError(f"the scalar is of type {type(scalar).__name__}", repair="Pass one real number.")
        if isinstance(scalar, np.float16 | np.float32):
            scalar = float(scalar)
        elif isinstance(scalar, Integral):
            scalar = int(scalar)
    if _OVERFLOWS_FROM[dtype] <= abs(scalar) < math.inf:
        shown = f"{float(scalar):g}" if abs(scalar) < 1e300 else "of over 1e300"
        raise SpecError(
            f"the scalar {shown} overflows {dtype}, the type of src0",
            repair=f"The largest {dtype} is {float(np.finfo(dtype).max):g}. Rescale the data.",
        )
    near = float(scalar)
    if near != scalar and not np.float64(near).view(np.int64) & 1:
        near = math.nextafter(near, math.inf if scalar > near else -math.inf)  # see _rounded_to_odd
    rounded: np.floating[Any] = dtype.type(near)
    return rounded


def _rounded_to_odd(a: np.floating[Any], x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float64]:
    """a·x + y if float64 holds it, else whichever neighbour has an odd last bit.

    Rounding to nearest could land on a tie of the narrower type and hide which side the true sum is on.
    An odd float64 is never such a tie, so narrowing it rounds the true sum correctly.
    """
    scratch = np.empty((4, *y.shape))  # in one piece: four allocations cost more than the arithmetic
    p, q, total, kept = scratch
    p[...], q[...] = x, y
    p *= a  # exact: it has at most 48 bits
    np.add(p, q, out=total)
    # Knuth's two-sum: what the addition lost of each operand, exactly.
    p -= np.subtract(total, q, out=kept)
    q -= np.subtract(total, kept, out=kept)
    p += q
    # The sign of the loss, taken outwards from zero. Where the total is not finite it is NaN: no sign.
    p *= total
    short, beyond = p > 0, p < 0
    bits = total.view(np.int64)
    bits -= beyond
    bits |= short | beyond
    return np.asarray(total)


@np.errstate(all="ignore")
def accumulate(y: NDArray[Any], a: np.floating[Any], x: NDArray[Any], rounding: str) -> None:
    """y ← a·x + y, in place and in y's type. `a` has x's type, and y is not empty."""
    if rounding == "twice" or x.dtype != y.dtype:  # a product of halves is exact in float
        y += np.multiply(x, a, dtype=y.dtype)
    else:
        y[...] = _rounded_to_odd(a, x, y)
    # The maximum is the quickest test for a NaN among floats, and the slowest among halves.
    if y.dtype == HALF or math.isnan(y.max()):
        y[np.isnan(y)] = np.nan
