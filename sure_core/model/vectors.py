"""Integer vectors as tuples, in exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import starmap
from operator import mul

__all__ = ["Point", "dot", "minus", "primitive", "units"]

Point = tuple[int, ...]


def units(rank: int) -> list[Point]:
    """One step along each axis."""
    return [tuple(int(other == axis) for other in range(rank)) for axis in range(rank)]


def dot(left: Iterable[int], right: Iterable[int]) -> int:
    """The inner product."""
    return sum(starmap(mul, zip(left, right, strict=True)))


def minus(left: Iterable[int], right: Iterable[int]) -> Point:
    """The difference."""
    return tuple(a - b for a, b in zip(left, right, strict=True))


def primitive(vector: Sequence[int]) -> Point:
    """The shortest integer vector in the same direction."""
    divisor = math.gcd(*vector) or 1
    return tuple(component // divisor for component in vector)
