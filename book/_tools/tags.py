"""What a cell's tags mean, for the tools that must agree on it."""

from collections.abc import Mapping
from typing import Any

__all__ = ["is_check", "is_live"]


def is_live(cell: Mapping[str, Any]) -> bool:
    """Whether the site runs a cell as its page opens."""
    return "live" in cell["metadata"].get("tags", [])


def is_check(cell: Mapping[str, Any]) -> bool:
    """Whether a cell is the authors' own, which no reader gets. A hidden live cell holds imports."""
    return "remove-cell" in cell["metadata"].get("tags", []) and not is_live(cell)
