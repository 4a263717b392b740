from contextlib import suppress

import pytest
import sympy

from sure_core import RefusedError, SpecError, analyse, closed_forms, load, parse
from tests.interpreter import Interpreter

K, M, N = sympy.symbols("K M N")


def same(form, expected):
    return sympy.expand(form.formula - expected) == 0


def chain(domain, sizes="N = 5;"):
    """Rows that count along j, on any part of the first quadrant that holds its left edge."""
    return parse(f"""{sizes}
        system ((i,j) | {domain}) {{ x(i,j) = x(i,j-1) + 1; }}
        input ((i,j) | 0 <= i < 999, j = -1) : x(i,j) = 0;""")


def test_the_matrix_product():
    forms = closed_forms(load("matmul", N=100), (1, 1, 1))
    assert same(forms.work, 3 * N**3)
    assert same(forms.latency, 3 * N - 2)
    assert forms.work.label == forms.latency.label == "derived, for N ≥ 1"
    assert forms.peak_live.label == "fitted; checked for N from 1 to 32, and N = 100"
    assert (forms.peak_live.at(N=2), forms.peak_live.at(N=100)) == (9, 44_697)
    assert (str(forms.work), str(forms.latency)) == ("3N³", "3N − 2")
    assert "3(N − 1)(3N + 1)/2 if N mod 2 = 1" in str(forms.peak_live)


def test_the_free_matrix_product():
    forms = closed_forms(load("matmul", N=100))
    assert same(forms.latency, 2 * N - 1)
    assert forms.peak_live.at(N=100) == 1_372_009


def test_no_formula_is_claimed_when_none_fits():
    forms = closed_forms(chain("0 <= i < N, 0 <= j < N, 7*j <= i"))
    assert forms.peak_live.formula is None
    assert "no polynomial" in repr(forms)
    with pytest.raises(SpecError, match="there is no formula"):
        forms.peak_live.at(N=4)


def test_a_formula_that_holds_only_from_some_size_says_so():
    peak = closed_forms(load("axpy"), (1, 1)).peak_live
    assert same(peak, 8)
    start = int(peak.label.split("N from ")[1].split()[0])
    assert analyse(load("axpy", N=start - 1), (1, 1)).peak_live != 8


def test_the_system_with_no_tau():
    assert same(closed_forms(load("zigzag")).latency, 2 * N**2 - N)


@pytest.mark.parametrize(
    ("name", "sweep"), [("jacobi_systolic", 2 * N - 1), ("gauss_seidel_systolic", 4 * N - 3)]
)
def test_two_parameters(name, sweep):
    forms = closed_forms(load(name))
    assert same(forms.latency, sweep * K + 1)
    assert forms.work.label.startswith("derived")
    assert forms.work.at(N=7, K=3) == analyse(load(name, N=7, K=3)).work


def test_a_hidden_minimum_is_not_mistaken_for_a_polynomial():
    system = chain("0 <= i < M, 0 <= j < N", "M = 9; N = 4;")
    forms = closed_forms(system, (1, 1))
    assert same(forms.latency, M + N - 1)
    assert forms.peak_live.formula is None
    assert same(closed_forms(system, (1, 1), "N").latency, N + 8)


@pytest.mark.parametrize(
    ("domain", "sizes", "standing"),
    [
        ("0 <= i < N, 0 <= j <= i", "N = 5;", "derived"),
        ("0 <= i < N, 0 <= j < N, i + j < N", "N = 5;", "derived"),
        ("0 <= i < N, 0 <= j < M", "N = 5; M = 2*N*N + 1;", "derived"),
        ("0 <= i < N, 0 <= j < M", "N = 5; H = 7/2; M = 2*H;", "derived"),
        ("0 <= i < N, 0 <= j < N, 2*j <= i", "N = 5;", "fitted"),
        ("0 <= i < N, 0 <= j < 3, j <= i", "N = 5;", "fitted"),
        ("0 <= i < N, 0 <= j < M", "N = 5; M = min(N, 3);", "fitted"),
    ],
)
def test_formulas_predict_sizes_that_they_have_not_seen(domain, sizes, standing):
    system = chain(domain, sizes)
    forms = closed_forms(system, (-1, 2), "N")
    assert forms.work.label.startswith(standing)
    for size in 15, 16:
        steps = Interpreter(system.with_parameters(N=size)).linear_times((-1, 2)).values()
        assert forms.work.at(N=size) == len(steps)
        assert forms.latency.at(N=size) == max(steps) - min(steps) + 1


def test_a_system_with_no_parameter_is_measured():
    forms = closed_forms(chain("0 <= i < 2, 0 <= j < 3", ""))
    assert (forms.work.formula, forms.latency.formula, forms.latency.label) == (6, 3, "measured")


def test_bad_requests():
    with pytest.raises(RefusedError, match="refused"):
        closed_forms(load("mesh"), (1, -1))
    with pytest.raises(SpecError, match="Did you mean 'N'"):
        closed_forms(load("mesh"), None, "n")
    with pytest.raises(SpecError, match="needs a value for N"):
        closed_forms(load("mesh")).work.at()


def test_a_schedule_that_fails_at_a_larger_size_gets_no_formula():
    rows = "s(i,j | j = 0) = 1; s(i,j | j > 0, i = 0) = 1; s(i,j | j > 0, i > 0) = s(i-1,N-1);"
    forms = closed_forms(parse(f"N = 3; system ((i,j) | 0 <= i,j < N) {{ {rows} }}"), (2, 1))
    assert same(forms.work, N**2)
    assert forms.latency.formula is None and forms.peak_live.label.endswith("fails at N = 4")


@pytest.mark.parametrize("size", [3, 4.5, "x", 33])
def test_a_formula_is_not_used_where_it_does_not_hold(size):
    with pytest.raises(SpecError, match="checked for N from 4 to 32"):
        closed_forms(load("matmul")).peak_live.at(N=size)


def test_a_name_is_not_a_system():
    with pytest.raises(SpecError, match="expected a System"):
        closed_forms("matmul")


@pytest.mark.parametrize(
    ("system", "tau", "largest"),
    [
        (load("convolution", N=6, K=50), None, 60),
        (load("convolution", N=200, K=50), None, 200),
        (chain("0 <= i < N, 0 <= j < N, j - i <= 40", "N = 8;"), None, 60),
        (load("mesh"), (1, 1), 40),
    ],
)
def test_a_formula_is_right_wherever_it_answers(system, tau, largest):
    forms, answers = closed_forms(system, tau, "N"), 0
    for size in 1, 2, 7, 32, 33, largest:
        report = analyse(system.with_parameters(N=size), tau)
        for cost in "work", "latency", "peak_live":
            with suppress(SpecError):
                assert getattr(forms, cost).at(N=size) == getattr(report, cost)
                answers += 1
    assert answers >= 6


def test_a_formula_takes_only_its_own_parameters():
    latency = closed_forms(load("matmul"), (1, 1, 1)).latency
    for other in "K", "Q":
        with pytest.raises(SpecError, match=f"in N, not in {other}"):
            latency.at(N=10, **{other: 100})
    assert closed_forms(load("matmul", N=2), (1, 1, 1), "N", "K").latency.at(N=10, K=100) == 118


def test_a_tau_that_fails_only_at_a_much_larger_size_is_not_called_derived():
    system = parse("""N = 3;
        system ((i,j) | 0 <= i,j < N) { a(i,j) = a(i,j-1) + a(i-1,N-1); }
        input ((i,j) | 0 <= i < N, j = -1) : a(i,j) = 0;
        input ((i,j) | i = -1, 0 <= j < N) : a(i,j) = 1;""")
    latency = closed_forms(system, (10, 1)).latency
    assert latency.label == "fitted; checked for N from 1 to 10; the schedule fails at N = 11"
    assert latency.at(N=10) == 100
    with pytest.raises(SpecError, match="not known to hold"):
        latency.at(N=11)
