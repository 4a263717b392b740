"""No number changes on its way into a run, and a plain mistake gets a repair."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

from sure_core import (
    PerEquation,
    RefusedError,
    RunError,
    SpecError,
    analyse,
    evaluate,
    evict,
    load,
    parse,
    run,
)


def one(body, data=""):
    return parse(f"""
        system ((i,j) | 0 <= i < 2, 0 <= j < 1) {{ y(i,j) = {body.replace("#", "x(i,j-1)")}; }}
        input X[2] ((i,j) | 0 <= i < 2, j = -1) : x(i,j) = X[i];
        output Y[2] ((i,j) | 0 <= i < 2, j = 1) : Y[i] = y(i,j-1); {data}""")


@pytest.mark.parametrize("numbers", ["fraction", "symbol"])
@pytest.mark.parametrize(
    "given", [[2**60 + 1, 0.5], [2**63 + 1, -1], [10**400, True], (Fraction(1, 3), 2**53 + 1)]
)
def test_an_exact_run_keeps_every_digit(given, numbers):
    assert run(one("#"), X=given, numbers=numbers)["Y"].tolist() == list(map(Fraction, given))


def test_a_long_integer_in_a_file_is_exact_and_prints_back():
    system = one("#", "data X = {-9007199254740993, 0.1};")
    assert run(system, numbers="fraction")["Y"].tolist() == [-(2**53) - 1, Fraction(1, 10)]
    assert run(system)["Y"].tolist() == [-(2.0**53), 0.1]
    assert parse(str(system)) == system != one("#", "data X = {-9007199254740992, 0.1};")


@pytest.mark.parametrize("numbers", ["fraction", "symbol"])
@pytest.mark.parametrize("body", ["gt(1/#, 5)", "select(1/#, 1, 2)", "min(3, 1/#)", "0 * (1/#)"])
def test_an_exact_division_by_zero_is_named(body, numbers):
    with pytest.raises(RunError, match=r"There 1 / x\(i,j-1\) is nan, from 1 and 0"):
        run(one(body), X=[0, 1], numbers=numbers)


@pytest.mark.parametrize("numbers", ["fraction", "symbol"])
@pytest.mark.parametrize("arm", ["sqrt(# + 2)", "exp(# + 1)", "max(1/#, 0)", "gt(sqrt(# - 1), 1)"])
def test_an_arm_that_select_discards_does_no_harm(arm, numbers):
    system = one(f"select(gt(#, 5), {arm}, 7)")
    for outputs in run(system, X=0, numbers=numbers), evict(system, X=0, numbers=numbers).outputs:
        assert outputs["Y"].tolist() == [7, 7]


def test_an_irrational_that_is_used_is_refused():
    system = one("gt(sqrt(#), 1) + 1")
    for ask in run, evict, lambda *a, **k: evaluate(*a, **k)["y", 0, 0]:
        with pytest.raises(RefusedError, match=r"sqrt\(2\) is not a fraction"):
            ask(system, X=[2, 4], numbers="fraction")
    assert run(one("sqrt(#)"), X=[2, 4], numbers="symbol")["Y"].tolist() == [sympy.sqrt(2), 2]


@pytest.mark.parametrize(
    ("given", "numbers", "message"),
    [
        (np.ma.array([1, 2], mask=[0, 1]), "float64", "masked"),
        ([np.ma.array([1.0, 2], mask=[0, 1])], "fraction", "masked"),
        ([Fraction(10**6), 1], "float16", "1000000, which is too large for float16"),
        ([10**400, 1], "float64", "too large for float64"),
        ([-Fraction(10**400, 3), np.inf], "float32", "too large for float32"),
    ],
)
def test_an_input_that_would_change_is_refused(given, numbers, message):
    with pytest.raises(SpecError, match=message):
        run(one("#"), X=given, numbers=numbers)


@pytest.mark.parametrize(
    ("mistake", "repair"),
    [
        (lambda s: run(s, [1, 2, 3, 4]), "Alpha=…"),
        (lambda s: run(s, np.ones(4)), "Use keywords"),
        (lambda s: evict(s, None, np.ones(4)), "Use keywords"),
        (lambda s: run(s, numbers=[float]), "float"),
        (lambda _: load(None), "load"),
        (lambda _: load(["axpy"]), "load"),
        (lambda s: evaluate(s)["y", :, 0], "'y', 0, 0"),
        (lambda s: evaluate(s)["y", 1.9, 0], "one integer for each index"),
        (lambda s: analyse(s).time("y", 1.9, 0), "one integer for each index"),
        (lambda s: evaluate(s)[0], "Choose from"),
        (lambda _: PerEquation([1.5]), "integers"),
        (lambda _: PerEquation(["1.5 * j"]), "whole numbers"),
        (lambda _: PerEquation(["i; N = 2"]), "2*i + j"),
        (lambda _: PerEquation("i + j"), "Write it as in"),
        (lambda s: analyse(s, PerEquation({"a": 0, "x": 0})), "each variable"),
        (lambda s: analyse(s, PerEquation({"a": 0, "x": 0, "yy": 0})), "Did you mean 'y'"),
    ],
)
def test_a_plain_mistake_gets_a_repair(mistake, repair):
    with pytest.raises(SpecError) as raised:
        mistake(load("axpy"))
    assert repair in raised.value.repair


@pytest.mark.parametrize("functions", [["j", "i", "k + N - 1"], {"c": "k+N−1", "a": "j", "b": "1*i"}])
def test_a_per_equation_schedule_from_text(functions):
    report = analyse(load("matmul", N=4), PerEquation(functions))
    assert (report.legal, report.latency, report.time("c", 1, 2, 3)) == (True, 7, 6)
    assert analyse(one("#"), PerEquation([3])).time("y", 0, 0) == 3
