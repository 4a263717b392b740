"""Small uniform systems that show what a linear schedule can and cannot do."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from sure_core.catalog.kernel import Kernel, Tensors, counting

__all__ = ["KERNELS"]


def _mesh(top: ArrayLike, left: ArrayLike, size: int, reach: int) -> Tensors:
    u = np.zeros((reach + size, reach + size))
    u[:reach, reach:], u[reach:, :reach] = top, np.reshape(left, (size, reach))
    for i, j in product(range(reach, reach + size), repeat=2):
        u[i, j] = (u[i - reach, j] + u[i, j - reach]) / 2
    return {"R": u[-1, reach:]}


def _rod(X: ArrayLike, N: int, K: int) -> Tensors:
    rod = np.append(0.0, X)
    for _, j in product(range(K), range(1, N)):
        rod[j] = (rod[j - 1] + rod[j + 1]) / 2
    return {"R": rod[1:]}


def _zigzag(A: ArrayLike, B: ArrayLike, N: int) -> Tensors:
    a, b = np.zeros((2, N + 1, N + 1, N + 1))  # the last place on each axis is the halo
    a[-1, :N, :N], b[:N, -1, :N] = A, B
    for i, j, k in product(range(N), repeat=3):
        down = N - 1 - k
        a[i, j, k] = (b[i, j - 1, k] + a[i, j, k - 1]) / 2
        b[i, j, down] = (a[i - 1, j, down] + b[i, j, down + 1]) / 2
    return {"R": (a + b)[N - 1, :N, :N]}


KERNELS = [
    Kernel(
        "mesh",
        "each point averages the two before it",
        lambda N: {"T": 16 * counting(N), "L": np.zeros(N)},
        lambda T, L, N: _mesh(T, L, N, reach=1),
    ),
    Kernel(
        "mesh_stride2",
        "the mesh with a reach of two, where the free schedule beats every τ",
        lambda N: {"T": 16 * counting(2, N), "L": np.zeros((N, 2))},
        lambda T, L, N: _mesh(T, L, N, reach=2),
    ),
    Kernel(
        "rod",
        "sweeps that smooth a rod in place, with a slanted cone of legal τ",
        lambda N, K: {"X": 64 * (counting(N) % 2)},
        _rod,
    ),
    Kernel(
        "zigzag",
        "a computable uniform system with no τ",
        lambda N: {"A": 8 * counting(N, N), "B": 8 * counting(N, N).T},
        _zigzag,
    ),
]
