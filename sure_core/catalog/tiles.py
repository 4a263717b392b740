"""The tile instruction TAXPY, read as a system of recurrences."""

from __future__ import annotations

from sure_core.catalog.kernel import Kernel, counting

__all__ = ["KERNELS"]

KERNELS = [
    Kernel(
        "taxpy",
        "a scaled tile plus a tile",
        lambda M, N: {"Alpha": 2, "X": counting(M, N), "Y": 10 * counting(M, N)},
        lambda Alpha, X, Y, **_: {"R": Alpha * X + Y},
    ),
]
