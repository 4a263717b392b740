"""The errors of Jacobi and Gauss–Seidel, sweep by sweep, as the catalog's recurrences compute them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from sure_core.catalog import KERNELS, load
from sure_core.execution import run
from sure_core.model import System
from sure_core.timing import PerEquation
from sure_core.views.explorers.explorer import Explorer, View, choice, slider
from sure_core.views.painters.layers import Axis, Dots, Layer, Lines
from sure_core.views.painters.shapes import Reals, curve
from sure_core.views.scenes.scene import Scene, require

__all__ = ["draw_errors", "explore_convergence"]

_METHODS = {"Jacobi": "jacobi", "Gauss–Seidel": "gauss_seidel"}
_COLOURS = {"Jacobi": "orange", "Gauss–Seidel": "blue"}
_FLOOR, _CEILING = 1e-12, 1e6  # below the floor, rounding takes over
# The entries off the diagonal, from their row and column.
_MATRICES: dict[str, Callable[[Reals, Reals], Reals]] = {
    "negative": lambda row, column: -1.0 - (row + 2 * column) % 3 // 2,
    "positive": lambda row, column: np.ones_like(row),
    "skew": lambda row, column: np.sign(column - row),
}


def _to_the_ceiling(points: Reals, below: int) -> Reals:
    """The first points of a curve. One that diverges goes on, at its own slope, to the top of the chart."""
    if below in (0, len(points)):
        return points[:below]
    x, y = points[below - 1 : below + 1].T
    return np.vstack([points[:below], (np.interp(np.log(_CEILING), np.log(y), x), _CEILING)])


def draw_errors(
    errors: Mapping[str, ArrayLike], title: str = "", steps: Mapping[str, int] | None = None
) -> Scene:
    """Each named run's errors from its first guess on, against sweeps, or against `steps` to a sweep."""
    require(errors, Mapping, "draw_errors", 'errors by name, such as {"Jacobi": [1, 0.5, 0.25]}')
    layers: list[Layer] = []
    endings = []
    for name, values in errors.items():
        sizes = np.maximum(np.asarray(values, float), _FLOOR)
        points = curve(np.arange(len(sizes)) * (steps or {}).get(name, 1), sizes)
        colour = _COLOURS.get(name, "green")
        shown = points[np.logical_and.accumulate(sizes <= _CEILING)]
        layers.append(Lines(_to_the_ceiling(points, len(shown)), name=name, colour=colour, size=2))
        layers.append(
            Dots(shown, name=name, colour=colour, size=3, shape="square" if layers[1:] else "circle")
        )
        endings.append(f"{name} goes from {sizes[0]:.2g} to {sizes[-1]:.2g}.")
    every = np.concatenate([np.ravel(values) for values in errors.values()]).astype(float)
    decades = np.log10(np.clip(every, _FLOOR, _CEILING))
    limits = (
        10 ** np.floor(decades.min()),
        10 ** (np.floor(decades.max()) + (decades.max() < np.log10(_CEILING))),
    )
    axes = Axis("steps" if steps else "sweeps", whole=True), Axis("largest error", log=True, limits=limits)
    return Scene(layers, " ".join(["The error after each sweep.", *endings]), title=title, axes=axes)


@lru_cache(32)
def _system(name: str, size: int, sweeps: int) -> System:
    return load(name, N=size, K=sweeps)


def _steps_per_sweep(name: str, size: int) -> int:
    fastest = KERNELS[f"{name}_systolic"].schedules["fastest"]
    assert isinstance(fastest, PerEquation)
    return fastest.functions[-1].bind("ijk", {"N": size})[0][-1]


def _show(matrix: str, dominance: float, N: int, K: int, against: str) -> View:
    A = _MATRICES[matrix](*np.indices((N, N), float)) * (1 - np.eye(N))
    A += np.diag(dominance * abs(A).sum(axis=1))
    solution = np.arange(1.0, N + 1)
    errors, figures, fates = {}, {}, []
    for (label, name), solved in zip(_METHODS.items(), (np.diag(np.diag(A)), np.tril(A)), strict=True):
        iterates = run(_system(name, N, K), A=A, B=(A * solution).sum(axis=1), X0=0)["X"]
        errors[label] = [N, *abs(iterates - solution).max(axis=1)]
        radius = round(float(abs(np.linalg.eigvals(np.linalg.solve(solved, solved - A))).max()), 3)
        fates.append(f"{label} {'converges' if radius < 1 else 'diverges' if radius > 1 else 'stalls'}")
        last = errors[label][-1]
        figures[f"{label}: ρ"] = f"{radius:.3f}, last error " + (
            f"{last:.2g}" if last > _FLOOR else "under 1e-12"
        )
    steps = {label: _steps_per_sweep(name, N) for label, name in _METHODS.items()}
    scene = draw_errors(errors, steps=steps if against == "steps" else None)
    dominant = "is" if round(dominance, 6) > 1 else "is not"
    return View([scene], f"A {dominant} diagonally dominant. {'; '.join(fates)}.", figures=figures)


def explore_convergence(against: str = "sweeps") -> Explorer:
    """Both methods on one matrix, whose diagonal is `dominance` times the size of the rest of its row."""
    controls = {
        "matrix": choice("matrix", _MATRICES),
        "dominance": slider("dominance", 1.5, 0.4, 3.0, 0.05),
        "N": slider("N", 4, 2, 8),
        "K": slider("K", 12, 2, 30),
        "against": choice("plot against", ["sweeps", "steps"], against),
    }
    return Explorer(_show, controls)
