import numpy as np
import pytest

from sure_core import LimitError, SpecError, dependency_graph, load, parse, run, unfold
from sure_core.catalog import KERNELS
from sure_core.execution import count_values


def normals(system):
    return list(unfold(system).normals.values())


def test_axpy_normals_and_arcs():
    system = load("axpy")
    assert normals(system) == [(-1, 0), (0, -1), (0, -1), (0, 1)]
    graph = dependency_graph(system)
    assert graph.kind == "SURE"
    arcs = {(arc.producer, arc.consumer, arc.theta) for arc in graph.arcs}
    assert arcs == {("a", "a", (1, 0)), ("y", "y", (0, 1)), ("a", "y", (1, 0)), ("x", "y", (0, 1))}


@pytest.mark.parametrize("name", KERNELS)
def test_a_domain_one_point_thick_keeps_its_normals(name):
    assert normals(load(name, N=1)) == normals(load(name, N=4))


@pytest.mark.parametrize(
    ("plane", "normal"), [("j = i", (-1, 1)), ("i - j = -1", (-1, 1)), ("2*i = -3", (-2, 0))]
)
def test_oblique_normals_point_outwards(plane, normal):
    face = f"input ((i,j) | -2 <= i,j < 9, {plane}) : a(i,j) = 1;"
    assert normals(parse("system ((i,j) | 0 <= j <= i, i < 4) { a(i,j) = 1; }" + face)) == [normal]


def test_a_band_costs_its_points_not_its_box():
    system = parse("""
        N = 100000;
        system ((i,j) | 0 <= i < N, i <= j <= i+1) { a(i,j) = a(i-1,j-1) + 1; }
        input ((i,j) | i = -1, -1 <= j < 1) : a(i,j) = j;
        output A[2] ((i,j) | i = N-1, i <= j <= i+1) : A[j-i] = a(i,j);
    """)
    assert len(unfold(system).index(unfold(system).sources["a"]).table) < 3 * 10**5
    assert run(system)["A"].tolist() == [99_999, 100_000]


@pytest.mark.parametrize(
    "band",
    [
        "i-1 <= j <= i+1, j <= k <= j+1",
        "j = 2*i, 0 <= k < 2",
        "0 <= i+j-k <= 1, 0 <= 2*i-j <= 1",
        "0 <= 2*j-3*i <= 2, k = i",
    ],
)
def test_a_band_is_walked_along_its_length(band):
    system = parse(f"system ((i,j,k) | 0 <= i < 40, {band}) {{ a(i,j,k) = 1; }}")
    lattice, grid = unfold(system), np.indices((40, 90, 130)).reshape(3, -1).T - (0, 5, 5)
    rows = system.inequalities(system.domain)
    inside = grid[np.all([grid @ slopes + offset >= 0 for slopes, offset in rows], axis=0)].tolist()
    assert sorted(lattice.coordinates().tolist()) == inside
    assert [lattice.locate(lattice.id_of("a", point))[1] for point in inside] == list(map(tuple, inside))
    assert (len(lattice.domain.lengths) <= 6) == ("2*j" not in band)  # that one has no weight of 1


def test_a_domain_far_from_the_origin():
    system = parse("""
        L = 5000000000;
        system ((i) | L <= i < L+3) { a(i) = a(i-1) + i; }
        input ((i) | i = L-1) : a(i) = 0;
        output A[1] ((i) | i = L+2) : A[0] = a(i);
    """)
    assert run(system)["A"].tolist() == [15_000_000_003]


def test_a_parameter_may_be_a_stride():
    system = parse("""
        S = 2;
        system ((i,j) | 0 <= i < 3, 0 <= j < 2) { a(i,j) = a(i,j-1); }
        input X[3*S] ((i,j) | 0 <= i < 3, j = -1) : a(i,j) = X[S*i];
        output Y[3] ((i,j) | 0 <= i < 3, j = 1) : Y[i] = a(i,j);
    """)
    assert run(system.with_parameters(S=3), X=range(9))["Y"].tolist() == [0, 3, 6]


def test_large_triangles_are_counted_without_being_listed():
    system = parse("N = 800; system ((i,j,k) | 0 <= k <= j, j <= i, i < N) { a(i,j,k) = 1; }")
    assert count_values(system) == pytest.approx(800 * 801 * 802 / 6, rel=0.01)
    with pytest.raises(LimitError, match=r"about 10\^26 values"):
        unfold(system.with_parameters(N=10**9))


def test_a_sparse_domain_with_a_vast_outer_loop_is_refused():
    with pytest.raises(LimitError, match="the limit is"):
        unfold(parse("system ((i,j) | 0 <= i < 9000000000, 1000003*i = 1000033*j) { a(i,j) = 1; }"))


def test_ids_and_points_agree():
    lattice = unfold(load("matmul", M=2, N=3, K=4))
    for value, point in enumerate(lattice.coordinates().tolist()):
        assert lattice.locate(value)[1] == tuple(point)
        assert lattice.id_of(*lattice.locate(value)) == value
    with pytest.raises(SpecError, match=r"gives c\(2,0,0\)"):
        lattice.id_of("c", (2, 0, 0))


def test_a_band_far_from_the_diagonal():
    system = parse("""
        M = 1000000000000000;
        system ((i,j) | 0 <= i < 10000, M <= j - i <= M+2) { a(i,j) = a(i-1,j-1) + 1; }
        input ((i,j) | i = -1, M-1 <= j <= M+1) : a(i,j) = 1;
        output R[3] ((i,j) | i = 9999, M <= j-i <= M+2) : R[j-i-M] = a(i,j);
    """)
    assert run(system)["R"].tolist() == [10001] * 3
