"""Finding schedules: the cone of legal τ, the shortest τ, and the shortest function per equation."""

from sure_core.timing.search.affine import search_affine
from sure_core.timing.search.cone import Cone, legal_cone
from sure_core.timing.search.linear import search_linear
from sure_core.timing.search.result import Condition, Search

__all__ = ["Condition", "Cone", "Search", "legal_cone", "search_affine", "search_linear"]
