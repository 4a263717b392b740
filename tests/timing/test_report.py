import pytest

from sure_core import LimitError, RefusedError, SpecError, analyse, evict, load, parse, unfold
from sure_core.timing import DependenceViolation, FluxViolation

FIGURES = [  # kernel, N, τ, latency, work, peak, peaks
    ("axpy", 4, (1, 1), 5, 24, 8, [4, 2, 2]),
    ("axpy", 4, None, 5, 24, 10, [5, 4, 2]),
    ("scal", 4, (1, 1), 5, 24, 8, [4, 2, 2]),
    ("scal", 4, None, 5, 24, 10, [5, 4, 2]),
    ("axpy", 12, (1, 1), 13, 72, 8, None),
    ("axpy", 12, None, 13, 72, 18, None),
    ("matmul", 2, (1, 1, 1), 4, 24, 9, [3, 3, 3]),
    ("matmul", 2, None, 3, 24, 12, None),
]


@pytest.mark.parametrize(("name", "size", "tau", "latency", "work", "peak", "peaks"), FIGURES)
def test_published_figures(name, size, tau, latency, work, peak, peaks):
    system = load(name, N=size)
    report = analyse(system, tau)
    assert (report.legal, report.latency, report.work, report.peak_live) == (True, latency, work, peak)
    assert evict(system, tau).footprint == peak
    if peaks:
        assert list(report.peak_live_by_variable.values()) == peaks


def test_the_large_matrix_product():
    system = load("matmul", N=100)
    linear, free = analyse(system, (1, 1, 1)), analyse(system)
    assert (linear.latency, linear.peak_live) == (298, 44_697)
    assert (free.latency, free.peak_live) == (199, 1_372_009)


def test_flux_is_checked_before_dependences():
    refusal = analyse(load("axpy"), (1, -1)).refusal
    assert isinstance(refusal, FluxViolation)
    assert (refusal.normal, refusal.flux, len(refusal.faces)) == ((0, -1), 1, 3)
    assert str(refusal) == (
        "flux fails at input X on j = -1: its normal n = (0,-1) gives τ·n = 1, and an input needs τ·n < 0"
    )


def test_a_broken_dependence_names_the_arc_a_point_and_the_true_count():
    refusal = analyse(load("matmul", N=2), (0, 0, 0), flux=False).refusal
    assert isinstance(refusal, DependenceViolation)
    assert str(refusal) == (
        "the dependence a → a, θ = (0,1,0), fails: a(0,1,0) fires at step 0 but reads a(0,0,0), "
        "which fires at step 0 (20 violations in all)"
    )


def test_a_refused_schedule_has_times_but_no_live_values_and_cannot_run():
    report = analyse(load("axpy"), (1, -1))
    assert (report.latency, report.time("y", 0, 1)) == (5, -1)
    with pytest.raises(RefusedError, match="flux fails"):
        _ = report.peak_live
    with pytest.raises(RefusedError, match="flux fails"):
        evict(load("axpy"), (1, -1))


def test_a_huge_tau_is_exact_and_takes_no_room():
    report = analyse(load("axpy"), (10**15, 1))
    assert report.latency == 3 * 10**15 + 2
    assert len(report.steps) == 8
    assert report.peak_live_by_variable == analyse(load("axpy"), (5, 1)).peak_live_by_variable
    with pytest.raises(LimitError, match="2\\^61"):
        analyse(load("axpy"), (10**19, 1))


@pytest.mark.parametrize("tau", [(1,), (1, 1, 1), (1.9, 1), "11", 3])
def test_a_malformed_tau(tau):
    with pytest.raises(SpecError, match="τ"):
        analyse(load("axpy"), tau)


def test_a_cycle_is_the_systems_fault_under_any_schedule():
    system = parse("system ((i) | 0 <= i < 2) { a(i | i = 0) = a(i+1);\n a(i | i = 1) = a(i-1); }")
    assert unfold(system).work == 2
    for tau in None, (1,):
        with pytest.raises(
            SpecError, match=r"(?s)a cycle.*a\(0\)\n  reads a\(1\).*\n  reads a\(0\), by a\(i-1\)"
        ):
            analyse(system, tau)


def test_a_report_shows_a_readers_text_as_text():
    html = analyse(parse(str(load("axpy")), name="<b>mine</b>"), (1, 1))._repr_html_()
    assert "&lt;b&gt;mine" in html
    assert "<b>" not in html
