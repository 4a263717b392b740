from fractions import Fraction

import numpy as np
import pytest
import sympy

from sure_core import RefusedError, RunError, SpecError, evaluate, evict, load, parse, run


def elementwise(body, output="y(i,j)"):
    return parse(f"""
        N = 2;
        system ((i,j) | 0 <= i < N, 0 <= j < 2) {{ y(i,j | j = 0) = {body}; y(i,j | j = 1) = y(i,j-1); }}
        input X[N] ((i,j) | 0 <= i < N, j = -1) : x(i,j) = X[i];
        output Y[N] ((i,j) | 0 <= i < N, j = 1) : Y[i] = {output};
    """.replace("@", "x(i,j-1)"))  # fmt: skip


def test_the_samples_give_the_published_results():
    assert run(load("axpy"))["R"].tolist() == [12, 24, 36, 48]
    assert run(load("scal"))["R"].tolist() == [3, 6, 9, 12]


def test_a_symbolic_run_shows_the_formula():
    alpha, x0, y0 = sympy.symbols("alpha x_0 y_0")
    outputs = run(load("axpy"), numbers="symbol")
    assert outputs["R"][0] == alpha * x0 + y0
    assert r"\alpha x_{3} + y_{3}" in outputs._repr_latex_()
    assert run(load("axpy"), numbers="symbol", Alpha=0.5)["R"][0] == x0 / 2 + y0


def test_a_symbolic_select_agrees_with_floats():
    system = elementwise("select(gt(@, 1), sqrt(@), max(@, -2))")
    formula = run(system, numbers="symbol")["Y"][0]
    for x in 4, 0, -5:
        assert float(formula.subs("x_0", x)) == run(system, X=x)["Y"][0]


def test_fractions_are_exact_and_read_decimals_as_written():
    outputs = run(load("scal", N=2), Alpha=0.1, X=[3, Fraction(1, 3)], numbers="fraction")
    assert outputs["R"].tolist() == [Fraction(3, 10), Fraction(1, 30)]
    assert run(elementwise("sqrt(@)"), X=[4, 0.25], numbers="fraction")["Y"].tolist() == [2, Fraction(1, 2)]
    with pytest.raises(RefusedError, match=r"sqrt\(2\) is not a fraction"):
        run(elementwise("sqrt(@)"), X=2, numbers="fraction")


@pytest.mark.parametrize("numbers", ["float64", "float16", "fraction"])
def test_a_division_by_zero_is_a_fault_only_when_it_reaches_an_output(numbers):
    assert run(elementwise("select(@, 1 / @, 7)"), X=[0, 2], numbers=numbers)["Y"].tolist() == [7, 0.5]
    for runner in run, evict:
        with pytest.raises(RunError, match=r"Y\[1\] is .* began in y\(1,0\)"):
            runner(elementwise("1 + 1 / @"), X=[2, 0], numbers=numbers)


def test_blame_passes_over_the_discarded_arm():
    with pytest.raises(RunError, match=r"There sqrt\(x\(i,j-1\) - 1\) is nan, from -1"):
        run(elementwise("select(@, 1 / @, sqrt(@ - 1))"), X=0)


def test_inputs_that_are_not_finite_propagate():
    assert np.isnan(run(load("axpy"), Alpha=np.inf)["R"]).all()


@pytest.mark.parametrize("size", [5, 3000])
@pytest.mark.parametrize("numbers", ["float16", "float32", "float64"])
def test_a_scan_adds_in_the_order_written(numbers, size):
    x, y = np.random.default_rng(0).normal(size=(2, size)).astype(numbers)
    total = x.dtype.type(0)
    for a, b in zip(x, y, strict=True):
        total = total + a * b
    assert run(load("dot", N=size), X=x, Y=y, numbers=numbers)["S"][0] == total


def test_every_value_can_be_read():
    values = evaluate(load("axpy"))
    assert (values["y", 2, -1], values["y", 2, 0], values["a", 3, 1]) == (30, 36, 2)


def test_a_run_leaves_its_inputs_alone():
    y = np.ones(4)
    run(load("axpy"), Y=y)["R"][:] = 0
    assert y.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"a": 1}, "Did you mean 'A'"),
        ({"A": [1, 2]}, r"has 2 numbers, but A\[M\]\[N\] needs 6"),
        ({"A": np.ones((3, 2))}, r"has the shape \(3, 2\)"),
        ({"A": [[1, 2, 3], [4]]}, "differ in length"),
        ({"A": "12"}, "must hold real numbers"),
        ({"A": None}, "must hold real numbers"),
        ({"A": 1j}, "must hold real numbers"),
        ({"A": 1e6, "numbers": "float16"}, "too large for float16"),
        ({"numbers": "float"}, "unknown number type"),
    ],
)
def test_bad_inputs(tensors, message):
    with pytest.raises(SpecError, match=message):
        run(load("matvec", M=2, N=3), **tensors)


def test_a_face_may_overhang_its_tensor_where_nothing_reads():
    text = str(load("scal")).replace("X[N] ((i,j) | 0 <= i < N,", "X[N] ((i,j) | -1 <= i <= N,")
    assert "-1 <= i <= N" in text
    assert run(parse(text))["R"].tolist() == [3, 6, 9, 12]
    with pytest.raises(SpecError, match=r"X\[i\+1\] at \(3,-1\) is X\[4\], out of range"):
        run(parse(text.replace("X[i]", "X[i+1]")))
