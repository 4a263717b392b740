"""From recurrence equations to systolic arrays.

>>> from sure_core import analyse, load, run
>>> axpy = load("axpy", N=4)
>>> run(axpy, Alpha=2, X=[1, 2, 3, 4], Y=[10, 20, 30, 40])["R"]
array([12., 24., 36., 48.])
>>> analyse(axpy, (1, 1)).latency
5
"""

from importlib import import_module
from typing import Any

# Each name loads its layer on first use, so that the command and the browser start quickly.
_EXPORTS = {
    "errors": ["SureError", "SpecError", "LimitError", "RefusedError", "RunError"],
    "model": ["System", "Affine", "Table", "dependency_graph", "unfold"],
    "language": ["parse"],
    "timing": ["analyse", "Free", "Linear", "PerEquation"],
    "timing.search": ["legal_cone", "search_linear", "search_affine"],
    "timing.formulas": ["closed_forms"],
    "execution": ["run", "evaluate", "evict"],
    "systolic": ["map_to_cells", "design_space"],
    "transforms": ["pipeline", "split_reduction", "rewrite_tap", "uniformize", "check_equivalence"],
    "catalog": ["load"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext sure_core` adds the `%%sure` cell magic."""
    import_module(f"{__name__}.magic").register_magic(shell)


def __dir__() -> list[str]:
    return __all__
