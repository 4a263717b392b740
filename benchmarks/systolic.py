"""Mapping to cells and then running the array clock by clock. Each time includes unfolding."""

from collections.abc import Iterator

from benchmarks.measure import Row, cpu_seconds
from sure_core import design_space, load, map_to_cells
from sure_core.catalog import KERNELS

STAGGERED = KERNELS["jacobi_systolic"].schedules["staggered"]
CASES = [
    ("64×64 array, 64³ product", "matmul", {"N": 64}, (1, 1, 1), (0, 0, 1), "2 s"),
    ("hexagonal array, 64³ product", "matmul", {"N": 64}, (1, 1, 1), (1, 1, 1), ""),
    ("64 cells, Jacobi N = 64, K = 32", "jacobi_systolic", {"N": 64, "K": 32}, STAGGERED, [(1, 0, 0)], ""),
    ("32 cells, convolution of 10⁴ samples", "convolution", {"N": 10**4, "K": 32}, (2, 1), (1, 0), ""),
]


def rows() -> Iterator[Row]:
    for label, name, sizes, tau, allocation, target in CASES:

        def simulate(name=name, sizes=sizes, tau=tau, allocation=allocation):
            map_to_cells(load(name, **sizes), tau, allocation, flux=False).simulate()

        yield label, f"{cpu_seconds(simulate, repeats=2):.2f} s", target
    seconds = cpu_seconds(lambda: design_space(load("matmul", N=4)), repeats=2)
    yield "design space of the 4³ product", f"{seconds:.2f} s", ""
