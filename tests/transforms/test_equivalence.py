import re

import pytest

from sure_core import RefusedError, SpecError, check_equivalence, load, parse
from sure_core.catalog import source


def mapping(body, written="0 <= i < N"):
    body = re.sub(r"\bx\b", "x(i,j)", body)
    return parse(f"""N = 6;
        system ((i,j) | 0 <= i < N, 0 <= j < 2) {{ x(i,j) = x(i,j-1); y(i,j) = {body}; }}
        input X[N] ((i,j) | 0 <= i < N, j = -1) : x(i,j) = X[i];
        output Y[N] ((i,j) | {written}, j = 1) : Y[i] = y(i,j);""")


@pytest.mark.parametrize(
    ("first", "second", "equal", "exact"),
    [
        ("(x + 1) * (x - 1)", "x * x - 1", True, True),
        ("x + 1e30 - 1e30", "x", True, True),
        ("x + 1e-30", "x", False, True),
        ("abs(x)", "x", False, True),
        ("min(x, 10)", "x", False, True),
        ("max(x, -1234.5)", "x", False, True),
        ("select(x, x, 1)", "x", False, True),
        ("select(x - N, x, 0)", "x", False, True),
        ("gt(x, 3)", "1 - gt(3, x)", False, True),
        ("select(x, x, 0)", "max(x, x)", True, True),
        ("x / (x - x)", "x", False, True),
        ("sqrt(x * x)", "abs(x)", True, False),
        ("sqrt(x) * sqrt(x)", "sqrt(x * x) + 0 * sqrt(x)", True, False),
        ("exp(x) * exp(x)", "exp(2 * x)", True, False),
        ("exp(x) * 1.00000001", "exp(x)", False, False),
    ],
)
def test_verdicts(first, second, equal, exact):
    for pair in (first, second), (second, first):
        verdict = check_equivalence(*map(mapping, pair))
        assert (bool(verdict), verdict.exact) == (equal, exact)
        assert ("relative 1e-09" in repr(verdict)) == (not exact)


def test_a_difference_names_its_element():
    assert "X[0][1] is" in check_equivalence(load("jacobi"), load("gauss_seidel")).reason


def test_an_unwritten_element_equals_only_an_unwritten_one():
    part = mapping("x", written="1 <= i < N")
    assert check_equivalence(part, part)
    assert "Y[0] is unwritten" in check_equivalence(part, mapping("x")).reason


def test_other_shapes_differ():
    assert "the inputs have the shapes" in check_equivalence(load("axpy"), load("axpy", N=9)).reason


def test_no_evidence_is_not_agreement():
    with pytest.raises(RefusedError, match="neither system gave finite outputs"):
        check_equivalence(mapping("1 / (x - x)"), mapping("2 / (x - x)"))
    with pytest.raises(SpecError, match="1 trial or more"):
        check_equivalence(mapping("x"), mapping("2 * x"), trials=0)


def test_ties_between_inputs_are_tried():
    text = re.sub(r"select\(.*?, *1, *0\)", "1", source("edit_distance"))
    assert text != source("edit_distance")
    assert "D[0] is 0 in one" in check_equivalence(load("edit_distance"), parse(text)).reason


def test_the_callers_data_is_tried():
    pair = mapping("select(x * x - 289, x, 0)"), mapping("x")
    assert repr(check_equivalence(*pair)).startswith("No difference found")
    assert check_equivalence(*pair, {"X": 17}).reason.startswith("on your data, Y[0] is 0 in one and 17")
