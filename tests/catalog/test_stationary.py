import numpy as np
import pytest

from sure_core import analyse, dependency_graph, load, map_to_cells, search_affine, search_linear, unfold
from sure_core.catalog import KERNELS

STEPS_PER_SWEEP = {"jacobi_systolic": lambda N: 2 * N - 1, "gauss_seidel_systolic": lambda N: 4 * N - 3}


@pytest.mark.parametrize("method", ["jacobi", "gauss_seidel"])
def test_only_the_systolic_form_is_uniform(method):
    assert dependency_graph(load(method)).kind == "SARE"
    assert dependency_graph(load(f"{method}_systolic")).kind == "SURE"


@pytest.mark.parametrize(("N", "K"), [(2, 1), (2, 5), (3, 8), (6, 8), (9, 2)])
@pytest.mark.parametrize("name", STEPS_PER_SWEEP)
def test_the_formula_and_the_search_match_the_free_latency(name, N, K):
    system = load(name, N=N, K=K)
    fastest = analyse(system, KERNELS[name].schedules["fastest"])
    assert fastest.legal
    expected = STEPS_PER_SWEEP[name](N) * K + 1
    assert analyse(system).latency == fastest.latency == search_affine(system).latency == expected


@pytest.mark.parametrize("name", STEPS_PER_SWEEP)
def test_there_is_no_tau(name):
    assert search_linear(load(name), flux=False).schedule is None


@pytest.mark.parametrize("N", range(1, 8))
@pytest.mark.parametrize("name", STEPS_PER_SWEEP)
def test_staggered_fires_each_variable_once_per_row_and_step(name, N):
    system = load(name, N=N, K=3)
    report, lattice = analyse(system, KERNELS[name].schedules["staggered"]), unfold(system)
    assert report.legal
    for ids in lattice.variables.values():
        slots = list(zip(lattice.coordinates()[ids, 0], report.times[ids], strict=True))
        assert len(set(slots)) == len(slots)


@pytest.mark.parametrize("N", range(2, 7))
@pytest.mark.parametrize("name", STEPS_PER_SWEEP)
def test_with_early_carriers_a_line_sweeps_as_fast_as_the_free_schedule(name, N):
    line = map_to_cells(load(name, N=N, K=8), KERNELS[name].schedules["early carriers"], [(1, 0, 0)])
    assert (line.cells, line.latency) == (N, STEPS_PER_SWEEP[name](N) * 8 + 1 + N)
    assert line.simulate().matches


@pytest.mark.parametrize("N", [1, 2, 3, 8])
def test_the_sample_is_dominant_and_not_symmetric(N):
    A = KERNELS["jacobi"].sample(N=N, K=1)["A"]
    assert (2 * abs(np.diag(A)) > abs(A).sum(axis=1)).all()
    assert N == 1 or (A != A.T).any()
