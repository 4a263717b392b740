"""Affine forms and the integer points that they bound, in exact arithmetic. It knows no system."""

from sure_core.polyhedra.affine import Affine, Constraint, Domain, Point, Row, dot, minus, primitive, units
from sure_core.polyhedra.points import Integers, Points, chunks

__all__ = [
    "Affine", "Constraint", "Domain", "Integers", "Point", "Points", "Row", "chunks", "dot", "minus",
    "primitive", "units",
]  # fmt: skip
