"""Scenes as plain data, figures of them for print, and explorers that draw them live."""

from sure_core.lazy import lazy_exports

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
__all__, __getattr__, __dir__ = lazy_exports(__name__, _EXPORTS)
