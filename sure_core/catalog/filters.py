"""One convolution, with its edges run in three ways."""

from __future__ import annotations

import numpy as np

from sure_core.catalog.kernel import Kernel, counting

__all__ = ["KERNELS"]

_SUMMARIES = {
    "convolution": "a signal convolved with weights",
    "convolution_x_reversed": "the convolution, with the samples flowing the other way",
    "convolution_y_reversed": "the convolution, with the sums flowing the other way",
}

KERNELS = [
    Kernel(
        name,
        summary,
        # With these weights, the digits of a sum show which samples are in it.
        lambda N, K: {"W": 10 ** ((counting(K) - 1) % 3), "X": (counting(N) - 1) % 9 + 1},
        lambda W, X, **_: {"Y": np.convolve(W, X)},
    )
    for name, summary in _SUMMARIES.items()
]
