import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sure_core import SpecError, dependency_graph, load, parse, run, unfold
from sure_core.catalog import KERNELS
from sure_core.language import parse_file

SUM = """N = 3;
system ((i) | 0 <= i < N) {
    s(i) = s(i-1) + x(i);
    x(i) = 1;
}
input ((i) | i = -1) : s(i) = 0;
output S[1] ((i) | i = N-1) : S[0] = s(i);
"""


def value_of(body, parameters=""):
    """The body's value at i = 2."""
    text = SUM.replace("x(i) = 1", f"x(i) = {body}").replace("S[0] = s(i)", "S[0] = x(i)")
    return run(parse(parameters + text))["S"][0]


def data_of(numbers):
    text = f"{SUM} input X[1] ((i) | i = -1) : x(i) = 0; data X = {numbers};"
    return parse(text).data[0].values


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("1 + 2 * 3", 7), ("(1 + 2) * 3", 9), ("8 - 2 - 1", 5), ("8 / 2 / 2", 2), ("8 / (2 / 2)", 8),
        ("-2 * -3", 6), ("2--3", 5), ("+.5", 0.5), ("5.", 5), ("1e-3", 0.001), ("2E+2-1", 199), ("007", 7),
        ("3 − 1", 2), ("i * N", 6), ("sqrt(9) + abs(-1) + exp(0)", 5), ("min(1, 2) - max(1, 2)", -1),
        ("select(gt(2, 1), 10, 20) + select(0, 1, 2)", 12), ("1 /* é; // */ + // ☃ /* \n 2", 3),
    ],
)  # fmt: skip
def test_bodies(body, value):
    assert value_of(body) == value


def test_parameters_may_be_real_and_use_earlier_ones():
    assert value_of("w * h", "w = 0.5; h = 8 * w - 1;") == 1.5


@pytest.mark.parametrize(
    ("constraints", "holds"),
    [
        ("0 <= i,j,k < 3", lambda i, j, k: min(i, j, k) >= 0 and max(i, j, k) < 3),
        ("3 > i,j,k ≥ 1", lambda i, j, k: min(i, j, k) >= 1 and max(i, j, k) < 3),
        ("0 <= i, j < N", lambda i, j, k: 0 <= i < 2 and 0 <= j < 2),
        ("j <= i, k < 2", lambda i, j, k: j <= i and k < 2),
        ("0 <= i, k < j", lambda i, j, k: i >= 0 and k < j),
        ("0 <= i, j > 1", lambda i, j, k: i >= 0 and j > 1),
        ("N-1 <= k, k < N", lambda i, j, k: k == 1),
        ("0 ≤ j ≤ i", lambda i, j, k: 0 <= j <= i),
        ("0 < i - 2*j + k <= N < 3", lambda i, j, k: 0 < i - 2 * j + k <= 2),
        ("i == j, j = -(k - 1)", lambda i, j, k: i == j == 1 - k),
        ("N*i <= (N+1)*(j-1)", lambda i, j, k: 2 * i <= 3 * (j - 1)),
    ],
)
def test_constraints(constraints, holds):
    box = "-2 <= i <= 4, -2 <= j <= 4, -2 <= k <= 4"
    system = parse(f"N = 2; system ((i,j,k) | {box}, {constraints}) {{ x(i,j,k) = 0; }}")
    expected = {
        point for point in ((i - 2, j - 2, k - 2) for i, j, k in np.ndindex(7, 7, 7)) if holds(*point)
    }
    assert set(map(tuple, unfold(system).domain.coordinates().tolist())) == expected
    assert parse(str(system)) == system


@pytest.mark.parametrize(
    ("numbers", "values"),
    [
        ("-2", -2), ("- 2.5", -2.5), ("{}", []), ("{ 7 }", [7]), ("{1 2,3,}", [1, 2, 3]), ("{1 -2}", [1, -2]),
        ("{ - 1, +.5, −1e-1, 2. }", [-1, 0.5, -0.1, 2]), ("{ 1, // one; }\n 2 /* 3, */ }", [1, 2]),
        ("{{1, 2}, {3 4},}", [[1, 2], [3, 4]]), ("{{{1}{2}}}", [[[1], [2]]]), ("{1,\u00a02}", [1, 2]),
    ],
)  # fmt: skip
def test_data(numbers, values):
    assert data_of(numbers).tolist() == values


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_data_is_read_to_the_last_bit(numbers):
    assert data_of("{" + ", ".join(map(repr, numbers)) + "}").tobytes() == np.array(numbers).tobytes()


@pytest.mark.parametrize("word", ["tau", "data", "input", "output", "system", "α"])
def test_keywords_are_contextual(word):
    system = parse(f"{word} = 2;" + SUM.replace("x(i)", f"{word}(i)").replace("= 1;", f"= {word};"))
    assert run(system)["S"] == 6
    assert parse(str(system)) == system


def test_statements_may_come_in_any_order():
    system = load("axpy")
    head, rest = str(system).split("}\n", 1)
    lines = rest.splitlines()
    faces = [line for line in lines if line.startswith(("input", "output"))]
    size, block = head.split("\n", 1)
    assert (
        parse(" ".join([*(line for line in lines if line not in faces), *faces, block, "};", size])) == system
    )


def test_a_variable_may_have_faces_alone_and_tensors_may_share_names():
    system = parse("""
        system ((i,j) | 0 <= i < 2, 0 <= j < 2) { y(i,j) = x(i,-1) + z(i,-1); }
        input X[2] ((i,j) | 0 <= i < 2, j = -1) : x(i,j) = X[i];
        input X[2] ((i,j) | 0 <= i < 2, j = -1) : z(i,j) = X[1-i];
        output X[2] ((i,j) | 0 <= i < 2, j = 1) : X[i] = y(i,j) * X[i];
    """)
    assert dependency_graph(system).variables == ("y", "x", "z")
    assert run(system, X=[1, 2])["X"].tolist() == [3, 6]


@pytest.mark.parametrize("name", KERNELS)
def test_printing_then_parsing_is_the_identity(name):
    assert parse(str(load(name))) == load(name)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_may_have_a_byte_order_mark_and_any_line_ending(tmp_path, newline):
    path = tmp_path / "total.sure"
    path.write_text("// Σ\n" + SUM, encoding="utf-8-sig", newline=newline)
    system = parse_file(path)
    assert (system, system.name, str(system.position)) == (parse(SUM), "total", f"{path}:3:1")


def test_a_file_must_be_utf8(tmp_path):
    path = tmp_path / "latin.sure"
    path.write_text("N = 1;\n// café\n", encoding="latin-1")
    with pytest.raises(SpecError, match=r"latin.sure:2:7: this is not UTF-8 text: it holds the byte 0xe9"):
        parse_file(path)


def test_parse_takes_only_text():
    with pytest.raises(SpecError, match=r"expected \.sure text, not b'N'"):
        parse(b"N")
