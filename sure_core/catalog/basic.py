"""Vector and matrix kernels, and edit distance."""

from __future__ import annotations

from collections.abc import Sequence

from sure_core.catalog.kernel import Kernel, counting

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
