"""Finding schedules: the cone of legal τ, the shortest τ, and the shortest function per equation."""

from sure_core.search.affine import search_affine
from sure_core.search.cone import Cone, legal_cone
from sure_core.search.linear import search_linear
from sure_core.search.result import Condition, Search
from sure_core.search.vertices import equation_vertices

__all__ = [
    "Condition",
    "Cone",
    "Search",
    "equation_vertices",
    "legal_cone",
    "search_affine",
    "search_linear",
]  # fmt: skip
