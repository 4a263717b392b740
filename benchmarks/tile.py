"""TAXPY on tiles that fill the buffer, against the plain NumPy expression a * x + y on the same elements."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Row, cpu_seconds
from sure_core.tile import Tile, taxpy

HALF, FLOAT = np.float16, np.float32
CASES = [  # target, dst's type, src0's type, shape, valid shape
    ("a2a3", FLOAT, FLOAT, (128, 192), (128, 192)),
    ("a2a3", HALF, HALF, (192, 256), (192, 256)),
    ("a2a3", FLOAT, HALF, (128, 256), (128, 256)),
    ("a2a3", FLOAT, FLOAT, (341, 72), (341, 65)),
    ("a2a3", FLOAT, FLOAT, (1, 24576), (1, 24576)),
    ("a5", FLOAT, FLOAT, (128, 256), (128, 256)),
    ("a5", FLOAT, FLOAT, (4096, 8), (4096, 7)),
    ("a5", FLOAT, FLOAT, (4096, 8), (4096, 1)),
    ("a5", HALF, HALF, (4096, 16), (4096, 15)),
]
TARGET_RATIOS = {"twice": 3, "fused": 30}
CALLS = 20


def _microseconds(call) -> float:
    def batch() -> None:
        for _ in range(CALLS):
            call()

    return cpu_seconds(batch, repeats=15) / CALLS * 1e6


def _case(target, dst_type, src_type, shape, valid) -> Iterator[Row]:
    random = np.random.default_rng(0)
    dst, src0 = (Tile(random.uniform(-1, 1, shape).astype(kind), valid) for kind in (dst_type, src_type))
    x, y, a = src0.region, dst.region, dst_type(src_type(0.3))
    case = "{}, {} ← {}, {}×{}, valid {}×{}".format(target, y.dtype, x.dtype, *shape, *valid)
    for rounding, allowed in TARGET_RATIOS.items():
        plain = _microseconds(lambda: a * x + y)
        model = _microseconds(lambda r=rounding: taxpy(dst, src0, 0.3, target=target, rounding=r))
        measured = f"{model:.0f} µs, {model / plain:.1f} × NumPy"
        yield f"{case}, {rounding}", measured, f"{allowed} × NumPy ({plain:.0f} µs)"
    count = len(taxpy(dst, src0, 0.3, target=target).trace)
    if count > 300:
        seconds = cpu_seconds(lambda: list(taxpy(dst, src0, 0.3, target=target).trace))
        yield f"{case}, listing its {count:,} instructions too", f"{seconds * 1e3:.1f} ms", ""


def rows() -> Iterator[Row]:
    for case in CASES:
        yield from _case(*case)
