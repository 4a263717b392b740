import json

import pytest

from sure_core import check_equivalence, dependency_graph, load
from sure_core.cli import command

MIRROR = """N = 3;
system ((i,j) | 0 <= i,j < N) {
    a(i,j) = a(i,j-1) + i;
    y(i,j) = y(i,j-1) + a(j,i) * a(i,0);
}
input X[N] ((i,j) | 0 <= i < N, j = -1) : a(i,j) = X[i];
input ((i,j) | 0 <= i < N, j = -1) : y(i,j) = 0;
output Y[N] ((i,j) | 0 <= i < N, j = N-1) : Y[i] = y(i,j);
data X = {1, 2, 3};
"""
SCALED = """N = 3;
system ((i,j) | 0 <= i,j < N) { y(i,j) = y(i,j-1) + x(-1,j); }
input X[N] ((i,j) | i = -1, 0 <= j < N) : x(i,j) = X[j];
input ((i,j) | 0 <= i < N, j = -1) : y(i,j) = i;
output Y[N] ((i,j) | 0 <= i < N, j = N-1) : Y[i] = y(i,j);
tau = [1, 1];
data X = {1, 2, 3};
"""


@pytest.fixture
def sure(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mirror.sure").write_text(MIRROR)
    (tmp_path / "scaled.sure").write_text(SCALED)

    def sure(line):
        assert command(line.split()) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in line else out

    return sure


@pytest.mark.parametrize("name", ["jacobi", "gauss_seidel"])
def test_the_kind_changes_and_the_outputs_do_not(sure, name):
    before, after = sure(f"{name} --json"), sure(f"{name} --json --uniformize --search affine")
    assert (before["kind"], after["kind"]) == ("SARE", "SURE")
    assert after["outputs"] == before["outputs"]
    assert after["uniformize"]["remaining"] == []
    assert "uniformize" not in before


def test_the_emitted_file_is_uniform_and_right_at_another_size(sure):
    sure("jacobi --uniformize --emit-sure out.sure")
    emitted = load("out.sure", N=5, K=2)
    assert dependency_graph(emitted).kind == "SURE"
    assert check_equivalence(emitted, load("jacobi", N=5, K=2))


def test_each_remaining_arc_is_listed_with_its_reason(sure):
    text = sure("mirror.sure --uniformize")
    assert "Uniformize: 1 affine arc left\n  pipelined a(i,0) through aa\n  left a → y: a(j,i) is no" in text
    (left,) = sure("mirror.sure --uniformize --json")["uniformize"]["remaining"]
    assert (left["from"], left["to"], left["tap"]) == ("a", "y", "a(j,i)")
    assert "is no broadcast" in left["reason"]


def test_the_files_tau_is_tried_on_the_new_system(sure):
    result = sure("scaled.sure --uniformize --schedule linear --json")
    assert (result["kind"], result["latency"], result["outputs"]) == ("SURE", 5, {"Y": [6, 7, 8]})
