import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from sure_core import (
    RefusedError,
    SpecError,
    analyse,
    check_equivalence,
    dependency_graph,
    load,
    map_to_cells,
    parse,
    pipeline,
    rewrite_tap,
    run,
    search_linear,
    split_reduction,
    uniformize,
)
from sure_core.catalog import KERNELS, source

METHODS = ["jacobi", "gauss_seidel"]
PRODUCT = """M = 2; N = 3; K = 4;
system ((i,j,k) | 0 <= i < M, 0 <= j < N, 0 <= k < K) { c(i,j,k) = c(i,j,k-1) + a(i,-1,k) * b(-1,j,k); }
input A[M][K] ((i,j,k) | 0 <= i < M, j = -1, 0 <= k < K) : a(i,j,k) = A[i][k];
input B[K][N] ((i,j,k) | i = -1, 0 <= j < N, 0 <= k < K) : b(i,j,k) = B[k][j];
input ((i,j,k) | 0 <= i < M, 0 <= j < N, k = -1) : c(i,j,k) = 0;
output R[M][N] ((i,j,k) | 0 <= i < M, 0 <= j < N, k = K-1) : R[i][j] = c(i,j,k);"""
FILTER = """N = 5; M = 3;
system ((i,j) | 0 <= i < N, 0 <= j < M) { y(i,j) = y(i,j-1) + w(-1,j) * x(2*i+j,-1); }
input W[M] ((i,j) | i = -1, 0 <= j < M) : w(i,j) = W[j];
input X[2*N+M-2] ((i,j) | 0 <= i < 2*N+M-2, j = -1) : x(i,j) = X[i];
input ((i,j) | 0 <= i < N, j = -1) : y(i,j) = 0;
output R[N] ((i,j) | 0 <= i < N, j = M-1) : R[i] = y(i,j);"""
ELIMINATION = """N = 4;
system ((i,j,k) | 0 <= k, k < i < N, k < j < N) {
    a(i,j,k) = a(i,j,k-1) - a(i,k,k-1) * a(k,j,k-1) / a(k,k,k-1);
}
input A[N][N] ((i,j,k) | 0 <= i,j < N, k = -1) : a(i,j,k) = A[i][j];
output R[N] ((i,j,k) | 0 <= i < N, i <= j <= i, k = i-1) : R[i] = a(i,j,k);"""


def on_matrix(equations, rows="N"):
    """A system in which `a` holds the matrix A, and `y` leaves as R."""
    face = f"0 <= i < {rows}, 0 <= j < N"
    return parse(f"""N = 3; M = 5;
        system ((i,j,k) | {face}, 0 <= k < 2) {{ a(i,j,k) = a(i,j,k-1); {equations} }}
        input A[{rows}][N] ((i,j,k) | {face}, k = -1) : a(i,j,k) = A[i][j];
        output R[{rows}][N] ((i,j,k) | {face}, k = 1) : R[i][j] = y(i,j,k);""")


def edited(name, old, new):
    assert old in source(name)
    return parse(source(name).replace(old, new))


def by_hand(system):
    piped = pipeline(system, "x(j, j, k-1)")
    split = split_reduction(piped, "acc")
    half = rewrite_tap(split, "accL(i,i-1,k)")
    return [system, piped, split, half, rewrite_tap(half, "accU(i,i+1,k)")]


def exact_sweeps(A, B, x, sweeps, fresh):
    for _ in range(sweeps):
        old, x = x, x.copy()
        for i in range(len(x)):
            known = x if fresh else old
            x[i] = (B[i] - A[i] @ known + A[i, i] * known[i]) / A[i, i]
        yield x.tolist()


@pytest.mark.parametrize("N", range(1, 9))
@pytest.mark.parametrize("method", METHODS)
def test_both_methods_become_uniform_with_exactly_equal_outputs(method, N):
    sare = load(method, N=2)  # transformed at one size, and run at another
    random = np.random.default_rng(N)
    A, B, X0 = (random.integers(1, 99, shape) * Fraction(1, 7) for shape in [(N, N), N, N])
    assert N == 1 or (A != A.T).any()
    expected = list(exact_sweeps(A, B, X0, 3, fresh=method == "gauss_seidel"))
    stages = [*by_hand(sare), uniformize(sare).system]
    for stage in stages:
        printed = parse(str(stage))
        assert printed == stage
        outputs = run(printed.with_parameters(N=N, K=3), A=A, B=B, X0=X0, numbers="fraction")
        assert outputs["X"].tolist() == expected
    assert [len(dependency_graph(stage).affine_arcs) for stage in stages[1:]] == [1, 2, 1, 0, 0]


@pytest.mark.parametrize("method", METHODS)
def test_the_three_transforms_give_the_catalog_equations_and_their_schedules(method):
    made = by_hand(load(method))[-1]
    assert made.equations == load(f"{method}_systolic").equations
    assert all(analyse(made, known).legal for known in KERNELS[f"{method}_systolic"].schedules.values())


def pivots(A):
    minors = np.array([np.linalg.det(A[:n, :n]) for n in range(len(A) + 1)])
    return minors[1:] / minors[:-1]


@pytest.mark.parametrize(
    ("system", "reference", "has_tau"),
    [
        (parse(PRODUCT), lambda A, B: A @ B, True),
        (parse(FILTER), lambda W, X: np.correlate(X, W)[::2], True),
        (parse(ELIMINATION), pivots, True),
        (on_matrix("y(i,j,k) = a(i,j,k) / a(j,j,k);"), lambda A: A / np.diag(A), False),
        (on_matrix("y(i,j,k) = a(i,j,k-1) / a(j,j,k-1);", rows="M"), lambda A: A / np.diag(A), False),
        (on_matrix("y(i,j,k) = a(i,j,k-1) - a(N-1,0,k-1);"), lambda A: A - A[-1, 0], True),
        (on_matrix("y(i,j,k) = a(j,i,-1);"), lambda A: A.T, True),
        (on_matrix("y(i,j,k) = a(j,0,k) * a(i,0,k);"), lambda A: np.outer(A[:, 0], A[:, 0]), False),
    ],
)
def test_uniformize_on_other_systems(system, reference, has_tau):
    result = uniformize(system)
    assert result.steps and not result.remaining
    assert dependency_graph(result.system).kind == "SURE"
    assert (search_linear(result.system, flux=False).tau is not None) == has_tau
    for N in 2, 3, 5:
        sized = parse(str(result.system)).with_parameters(N=N)
        random = np.random.default_rng(N)
        tensors = {name: random.normal(size=sized.shape(t)) for name, t in sized.input_tensors.items()}
        np.testing.assert_allclose(run(sized, tensors)["R"], reference(**tensors))


def test_the_product_with_two_broadcasts_becomes_the_classic_one():
    system = uniformize(parse(PRODUCT)).system.with_parameters(M=2, N=2, K=2)
    report = analyse(system, (1, 1, 1))
    assert (report.work, report.latency, report.peak_live) == (24, 4, 9)


@pytest.mark.parametrize(
    ("tap", "reason"),
    [
        ("a(j,i,k)", "is no broadcast"),
        ("a(N-1-i,j,k)", "is no broadcast"),
        ("a(N*k-k,j,k)", "multiplies an index by a parameter"),
    ],
)
def test_what_remains_is_listed_with_its_reason(tap, reason):
    system = on_matrix(f"y(i,j,k) = {tap};")
    result = uniformize(system)
    assert result.system == system
    ((arc, why),) = result.remaining
    assert (arc,) == dependency_graph(system).affine_arcs
    assert reason in why and why in repr(result)


def test_a_value_whose_line_misses_the_domain_is_not_pipelined():
    text = FILTER.replace("0 <= j < M) {", "0 <= j < M) { x(i,j) = i;").replace("2*i+j,-1", "i+j,0")
    halo = "input ((i,j) | N <= i < N+M, j = 0) : x(i,j) = 7;"
    two_halos = text.replace("i+j,0", "i+j-1,0") + halo + halo.replace("N <= i < N+M", "-1 <= i < 0")
    with pytest.raises(RefusedError, match=r"broadcast along \(1,-1\), but its readers' lines"):
        pipeline(parse(two_halos), "x(i+j-1,0)")
    one_halo = parse(text + halo)  # its readers part in two
    assert not uniformize(one_halo).remaining and check_equivalence(one_halo, uniformize(one_halo).system)


@pytest.mark.parametrize("size", [{"N": 1, "M": 1}, {"N": 2, "M": 4}, {"N": 7, "M": 3}])
def test_a_filter_that_feeds_back_reads_both_inputs_and_its_own_values(size):
    result = uniformize(
        parse("""N = 5; M = 2;
        system ((i,j) | 0 <= i < N, 1 <= j <= M) { y(i,j) = y(i,j+1) + w(-1,j) * y(i-j,1); }
        input W[M] ((i,j) | i = -1, 1 <= j <= M) : w(i,j) = W[j-1];
        input X[N] ((i,j) | j = M+1, 0 <= i < N) : y(i,j) = X[i];
        input ((i,j) | j = 1, -M <= i < 0) : y(i,j) = 1;
        output R[N] ((i,j) | j = 1, 0 <= i < N) : R[i] = y(i,j);""")
    )
    assert not result.remaining
    assert "input W[M] ((i,j) | 1 <= j <= M, i = -1)" in str(result.system)
    W, X, past = np.arange(size["M"]) + 2, np.arange(size["N"]) - 3, [1] * size["M"]
    for x in X:
        past.append(x + W @ past[: -size["M"] - 1 : -1])
    assert run(result.system.with_parameters(**size), W=W, X=X)["R"].tolist() == past[size["M"] :]


def test_an_input_flows_in_the_direction_that_leaves_a_tau():
    assert search_linear(uniformize(parse(FILTER)).system).tau == (-1, 1)  # flux rules the other way out
    backwards = PRODUCT.replace("c(i,j,k-1)", "c(i,j+1,k)").replace("0 <= j < N, k = -1", "j = N, 0 <= k < K")
    assert search_linear(uniformize(parse(backwards)).system).tau == (1, -1, 1)


def test_copies_start_a_step_away_if_that_leaves_a_tau():
    cholesky = parse("""N = 4;
        system ((i,j,k) | 0 <= k <= j, j <= i < N) {
            l(i,j,k | i = k) = sqrt(a(i,j,k-1));
            l(i,j,k | j = k, i > k) = a(i,j,k-1) / l(k,k,k);
            a(i,j,k | j > k) = a(i,j,k-1) - l(i,k,k) * l(j,k,k);
        }
        input A[N][N] ((i,j,k) | 0 <= j <= i, i < N, k = -1) : a(i,j,k) = A[i][j];
        output L[N][N] ((i,j,k) | 0 <= k <= i, i < N, j = k) : L[i][j] = l(i,j,k);""")
    uniform, A = uniformize(cholesky).system.with_parameters(N=6), np.ones((6, 6)) + np.diag(range(1, 7))
    array = map_to_cells(uniform, search_linear(uniform).tau, (0, 0, 1))
    np.testing.assert_allclose(np.nan_to_num(array.simulate(A=A).outputs["L"]), np.linalg.cholesky(A))


def test_a_uniform_system_is_left_alone():
    result = uniformize(load("matmul"))
    assert (result.system, result.steps, result.remaining) == (load("matmul"), (), ())


def test_a_shift_that_grows_with_n_is_not_called_uniform():
    with pytest.raises(RefusedError, match=r"do not make a\(i,N-1,k\) a constant shift"):
        rewrite_tap(on_matrix("y(i,j,k | j = 0) = a(i,N-1,k); y(i,j,k | j > 0) = 1;"), "a(i,N-1,k)")


def test_a_tap_is_rewritten_only_where_the_equality_holds():
    system = rewrite_tap(
        on_matrix("y(i,j,k | i = j) = a(j,i,k); y(i,j,k | i > j) = a(j,i,k); y(i,j,k | i < j) = 0;"),
        "a(j,i,k)",
    )
    assert [str(equation.body) for equation in system.equations[1:3]] == ["a(i,j,k)", "a(j,i,k)"]


JACOBI = load("jacobi")
SOLVE = "acc(i,N-1,k))"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pipeline(JACOBI, "x(j,j,k-2)"), SpecError, r"Did you mean 'x\(j,j,k-1\)'"),
        (lambda: pipeline(JACOBI, "a(i,j,k-1)"), RefusedError, "uniform already"),
        (lambda: pipeline(JACOBI, "x(j,j,k-1)", "acc"), SpecError, "cannot be called 'acc'"),
        (lambda: pipeline(JACOBI, "x(j,j,k-1)", "x y"), SpecError, "cannot be called 'x y'"),
        (lambda: pipeline(JACOBI, "x(j,j,k-1)", "sqrt"), SpecError, "cannot be called 'sqrt'"),
        (lambda: pipeline("jacobi", "x(j,j,k-1)"), SpecError, "expected a System"),
        (lambda: uniformize(on_matrix("y(i,j,k) = a(N,j,k);")), SpecError, "no equation or input face"),
        (lambda: rewrite_tap(JACOBI, "acc(i,N-1,k)"), RefusedError, r"equalities of x\(i,j,k \| i = j\)"),
        (lambda: split_reduction(JACOBI, "ac"), SpecError, "Did you mean 'acc'"),
        (lambda: split_reduction(JACOBI, "acc", ("p", "p")), SpecError, "two different names"),
        (lambda: split_reduction(JACOBI, "x"), RefusedError, "not a step of one sum"),
        (lambda: split_reduction(load("dot"), load("dot").variables[-1]), RefusedError, "an output reads"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= acc(i,j-1,k);", "= 2 * acc(i,j-1,k);", "not a step of one sum"),
        ("= acc(i,j-1,k);", "= 1 - acc(i,j-1,k);", "not a step of one sum"),
        ("= acc(i,j-1,k);", "= acc(i,j-1,k) + acc(i,j-1,k);", "not a step of one sum"),
        ("= acc(i,j-1,k);", "= 0;", "not a step of one sum"),
        (SOLVE, "acc(i,N-2,k))", "not the end of an unbroken run"),
        (SOLVE, "acc(0,N-1,k))", "not on the line"),
        (SOLVE, "acc(i,N-1,k) + acc(i,0,k))", "read through 2 taps"),
        ("x(i,j,k | i = j) ", "x(i,j,k)", "nowhere to meet"),
    ],
)
def test_what_is_not_one_reduction_is_not_split(old, new, message):
    with pytest.raises(RefusedError, match=message):
        split_reduction(edited("jacobi", old, new), "acc")


FOLDER = os.environ.get("SURE_CONFORMANCE")


@pytest.mark.skipif(not FOLDER, reason="SURE_CONFORMANCE names no folder")
@pytest.mark.parametrize("path", sorted(Path(FOLDER).glob("*.sure")) if FOLDER else [], ids=lambda p: p.stem)
def test_public_files_become_uniform_and_keep_every_bit(path):
    system = load(path)
    uniform = parse(str(uniformize(system).system))
    assert dependency_graph(uniform).kind == "SURE"
    np.testing.assert_equal(dict(run(uniform)), dict(run(system)))
    assert check_equivalence(system, uniform, trials=1)
