"""The figures that the labs of book/course.md give to check against, from a solution of each."""

import numpy as np

from sure_core import analyse, load, map_to_cells, parse, run, search_affine, uniformize
from sure_core.catalog import source


def test_lab_1():
    beta = "b(i,j) = b(i-1,j); v(i,j) = 0; y(i,j) = y(i,j-1) + b(i-1,j) * v(i,j-1) +"
    text = source("axpy").replace("y(i,j) = y(i,j-1) +", beta)
    text = text.replace("y(i,j) = Y[i];", "v(i,j) = Y[i]; input ((i,j) | 0 <= i < N, j = -1) : y(i,j) = 0;")
    axpby = parse(text + "input Beta[1] ((i,j) | i = -1, 0 <= j < 2) : b(i,j) = Beta[0];")
    assert run(axpby, Alpha=2, Beta=3, X=1, Y=10)["R"].tolist() == [32] * 4
    small, large = (analyse(axpby.with_parameters(N=n), (1, 1)) for n in (4, 40))
    assert (small.latency, large.latency, small.peak_live) == (5, 41, large.peak_live)


def test_lab_2():
    product = load("matmul", M=8, N=3, K=4)
    designs = [map_to_cells(product, (1, 1, 1), d) for d in np.identity(3, int)]
    assert sorted((design.latency, design.cells) for design in designs) == [(13, 12), (13, 24), (13, 32)]
    assert map_to_cells(product, (4, 1, 1), [(0, 1, 0)]).cells == 3


def test_lab_3():
    natural = parse("""
        N = 5;
        system ((i,j,k) | 0 <= j <= i < N, 0 <= k < 1) {
            s(i,j,k | j < i) = s(i,j-1,k) - l(i,j,k-1) * x(j,j,k);
            x(i,j,k | j = i) = s(i,j-1,k) / l(i,j,k-1);
        }
        input L[N][N] ((i,j,k) | 0 <= j <= i < N, k = -1) : l(i,j,k) = L[i][j];
        input B[N] ((i,j,k) | 0 <= i < N, j = -1, 0 <= k < 1) : s(i,j,k) = B[i];
        output X[N] ((i,j,k) | 0 <= i < N, j = i, 0 <= k < 1) : X[i] = x(i,j,k);""")
    uniform = uniformize(natural).system
    latencies = []
    for n in 5, 10, 15:
        system = uniform.with_parameters(N=n)
        lower, b = np.tril(np.ones((n, n))) + np.identity(n), np.arange(n)
        design = map_to_cells(system, search_affine(system).schedule, [(1, 0, 0)])
        trial = design.simulate(L=lower, B=b)
        assert design.cells == n and trial.matches and np.allclose(lower @ trial.outputs["X"], b)
        latencies.append(design.latency)
    assert latencies == [9, 19, 29]
