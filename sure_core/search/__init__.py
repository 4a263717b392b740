"""Finding schedules and their costs: the cone of legal τ, the searches, and closed forms."""

from sure_core.search.affine import search_affine
from sure_core.search.cone import Condition, Cone, equation_vertices, legal_cone
from sure_core.search.linear import Search, search_linear

__all__ = [
    "Condition", "Cone", "Search", "equation_vertices", "legal_cone", "search_affine", "search_linear",
]  # fmt: skip
