"""Scenes as plain data, figures of them for print, and explorers that draw them live."""

from importlib import import_module
from typing import Any

# Each name loads its module on first use, so that a page loads only the explorer that it shows.
_EXPORTS = {
    "palette": ["colour_of", "colours_of"],
    "scene": ["Scene", "Axis", "Dots", "Lines", "Polygons", "Labels", "Panels", "side_by_side"],
    "shapes": ["between", "boxes", "bars", "curve"],
    "explorer": ["Explorer", "View", "slider", "choice", "switch"],
    "lattice": ["draw_lattice"],
    "liveness": ["draw_live"],
    "graph": ["draw_graph"],
    "wavefront": ["explore"],
    "array": ["draw_array"],
    "designs": ["explore_array", "draw_design_space"],
    "editor": ["playground"],
    "cone": ["draw_cone", "draw_timetable", "explore_cone"],
    "tiles": ["draw_trace", "explore_tile"],
    "rounding": ["explore_rounding"],
    "convergence": ["draw_errors", "explore_convergence"],
    "slices": ["draw_slice"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
