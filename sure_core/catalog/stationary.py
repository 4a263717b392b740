"""Jacobi and Gauss–Seidel sweeps, as SAREs and as SUREs."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sure_core.catalog.kernel import Kernel, Tensors, counting
from sure_core.polyhedra import Affine
from sure_core.timing import PerEquation

__all__ = ["KERNELS"]


def _sample(N: int, K: int) -> Tensors:
    """A matrix that is diagonally dominant and not symmetric. The solution is 1, 2, 3, ..."""
    row, column = np.indices((N, N))
    others = np.where(row == column, 0, -1 - (row + 2 * column) % 3 // 2)
    A = others + np.diag(2 - others.sum(axis=1))
    return {"A": A, "B": A @ counting(N), "X0": np.zeros(N)}


def _sweeps(A: ArrayLike, B: ArrayLike, X0: ArrayLike, N: int, K: int, *, fresh: bool) -> Tensors:
    """Split A = M + (A - M), and solve with M: its diagonal, or with `fresh` its lower triangle."""
    A = np.asarray(A)
    M = np.tril(A) if fresh else np.diag(np.diag(A))
    iterates = [np.asarray(X0)]
    for _ in range(K):
        iterates.append(np.linalg.solve(M, B - (A - M) @ iterates[-1]))
    return {"X": np.array(iterates[1:])}


def _schedule(period: Affine, *within_sweep: Affine) -> PerEquation:
    """The steps of a, b, d, accL, accU, and of xx on, below and above the diagonal."""
    return PerEquation(tuple(period * k + step for step in within_sweep))


def _schedules(period: Affine, *fastest: Affine) -> dict[str, PerEquation]:
    """A method's named schedules, from the fastest steps of its sums and unknowns.

    The last two fit on one cell for each row. "staggered" is the same for both methods.
    """
    return {
        "fastest": _schedule(period, Affine(), j, j, *fastest),
        "early carriers": _schedule(period, *[j - n] * 3, *fastest),
        "staggered": _schedule(n * 4 - 3, *[j - n * 2] * 3, *_WAVE),
    }


i, j, k, n = map(Affine.of, "ijkN")
_WAVE = (i + j, i * 2 - j, i + j, i + j, j * 3 - i)
_JACOBI = _schedules(n * 2 - 1, n - i + j, n + i - j, n, n + i - j, n - i + j)
_GAUSS_SEIDEL = _schedules(n * 4 - 3, *(step + n for step in _WAVE))
_jacobi, _gauss_seidel = partial(_sweeps, fresh=False), partial(_sweeps, fresh=True)

KERNELS = [
    Kernel("jacobi", "Jacobi sweeps for a linear system, with affine arcs", _sample, _jacobi),
    Kernel("gauss_seidel", "Gauss–Seidel sweeps, with affine arcs", _sample, _gauss_seidel),
    Kernel("jacobi_systolic", "Jacobi sweeps with uniform arcs only", _sample, _jacobi, _JACOBI),
    Kernel(
        "gauss_seidel_systolic",
        "Gauss–Seidel sweeps with uniform arcs only",
        _sample,
        _gauss_seidel,
        _GAUSS_SEIDEL,
    ),
]
