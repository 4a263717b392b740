"""Kernels for vectors and matrices, convolution, meshes, and the tile instruction."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from sure_core.catalog.kernel import Kernel, Tensors, counting

__all__ = ["KERNELS"]


def _edit_distance(source: Sequence[float], target: Sequence[float]) -> int:
    row = list(range(len(target) + 1))
    for done, letter in enumerate(source, 1):
        above, row = row, [done]
        for j, wanted in enumerate(target):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (letter != wanted)))
    return row[-1]


KERNELS = [
    Kernel(
        "axpy",
        "a scaled vector plus a vector",
        lambda N: {"Alpha": 2, "X": counting(N), "Y": 10 * counting(N)},
        lambda Alpha, X, Y, **_: {"R": Alpha * X + Y},
    ),
    Kernel(
        "scal",
        "a scaled vector",
        lambda N: {"Alpha": 3, "X": counting(N)},
        lambda Alpha, X, **_: {"R": Alpha * X},
    ),
    Kernel(
        "dot",
        "the dot product of two vectors",
        lambda N: {"X": counting(N), "Y": counting(N)[::-1]},
        lambda X, Y, **_: {"S": [X @ Y]},
    ),
    Kernel(
        "matvec",
        "a matrix times a vector",
        lambda M, N: {"A": counting(M, N), "X": counting(N)},
        lambda A, X, **_: {"Y": A @ X},
    ),
    Kernel(
        "matmul",
        "the matrix product",
        lambda M, N, K: {"A": counting(M, K), "B": counting(K, N) * 3 % 7 - 2},
        lambda A, B, **_: {"C": A @ B},
    ),
    Kernel(
        "edit_distance",
        "the edit distance between two strings",
        lambda M, N: {"S": counting(M) % 3, "T": (counting(N) + 1) % 4},
        lambda S, T, **_: {"D": [_edit_distance(S, T)]},
    ),
]


_SUMMARIES = {
    "convolution": "a signal convolved with weights",
    "convolution_x_reversed": "the convolution, with the samples flowing the other way",
    "convolution_y_reversed": "the convolution, with the sums flowing the other way",
}

KERNELS += [
    Kernel(
        name,
        summary,
        # With these weights, the digits of a sum show which samples are in it. They repeat after 8.
        lambda N, K: {"W": 10 ** ((counting(K) - 1) % 8), "X": (counting(N) - 1) % 9 + 1},
        lambda W, X, **_: {"Y": np.convolve(W, X)},
    )
    for name, summary in _SUMMARIES.items()
]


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


KERNELS += [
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


KERNELS += [
    Kernel(
        "taxpy",
        "a scaled tile plus a tile",
        lambda M, N: {"Alpha": 2, "X": counting(M, N), "Y": 10 * counting(M, N)},
        lambda Alpha, X, Y, **_: {"R": Alpha * X + Y},
    ),
]
