import json
import os
from pathlib import Path

import numpy as np
import pytest

from sure_core import analyse, load, parse
from sure_core.catalog import KERNELS, source
from sure_core.cli import command, job

DATA = "data Alpha = 2; data X = {1, 2, 3, 4}; data Y = {10, 20, 30, 40};"
TRIANGLE = """N = 2;
system ((i,j,k) | 0 <= j <= i < N, 0 <= k < 2) {
    v(i,j,k | k = 1) = v(j,j,k-1) + v(i,j,k-1);
    v(i,j,k | k = 0) = 1 / a(i,j,-1);
}
input A[N][N] ((i,j,k) | 0 <= i,j < N, k = -1) : a(i,j,k) = A[i][j];
output file[N][N] ((i,j,k) | 0 <= j <= i < N, k = 1) : file[i][j] = v(i,j,k);
data A = {{1, 0}, {3, 4}};
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.sure").write_text(source("axpy") + DATA, encoding="utf-8")
    Path("triangle.sure").write_text(TRIANGLE)


@pytest.fixture
def sure(capsys):
    """Runs a command line and checks its exit code. Gives the report, or the error at exit 2."""

    def sure(line, code=0):
        assert command(line.split()) == code
        out, error = capsys.readouterr()
        if code == 2:
            assert not out
            return error
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return sure


def read(name):
    return json.loads(Path(name).read_text())


def test_the_text_report(sure):
    assert sure("--sure mine.sure --schedule linear --evict").splitlines() == [
        "mine, N = 4",
        "SURE: 4 uniform, 0 affine",
        *["R[0] = 12", "R[1] = 24", "R[2] = 36", "R[3] = 48"],
        "Schedule: τ = (1,1)",
        "Schedule legality: LEGAL",
        "peakLiveValues=8  latency=5  work=24",
        "  peak by variable: a=4  x=2  y=2",
        "Eviction: footprint=8",
        "OK",
    ]
    assert "R[0]" not in sure("mine.sure --quiet")


def test_the_json_report(sure):
    assert sure("mine.sure --tau 1,1 --evict --json") == {
        "operator": "mine", "ok": True, "kind": "SURE", "outputs": {"R": [12, 24, 36, 48]},
        "schedule": {"kind": "linear", "tau": [1, 1], "legal": True},
        "latency": 5, "work": 24, "peak_live": 8, "peak_live_by_variable": {"a": 4, "x": 2, "y": 2},
        "footprint": 8,
    }  # fmt: skip


def test_numbers_print_in_full_and_unwritten_elements_do_not(sure):
    lines = [line for line in sure("triangle.sure").splitlines() if line.startswith("file")]
    assert lines == ["file[0][0] = 2", "file[1][0] = 1.3333333333333333", "file[1][1] = 0.5"]
    assert sure("triangle.sure --json")["outputs"] == {"file": [[2, None], [1 + 1 / 3, 0.5]]}


def test_inputs_that_are_not_finite_propagate(sure):
    np.save("x.npy", [np.nan, np.inf, -np.inf, 1])
    assert sure("mine.sure --data X=x.npy --json")["outputs"]["R"] == ["nan", "inf", "-inf", 42]
    assert "R[0] = nan\nR[1] = inf\nR[2] = -inf\nR[3] = 42\n" in sure("mine.sure --data X=x.npy")
    assert sure("triangle.sure --data A=nan --json")["outputs"]["file"] == [["nan", None], ["nan", "nan"]]


def test_many_outputs_read_back_exactly(sure):
    x = np.random.default_rng(0).normal(size=40_000) * 10.0 ** np.arange(-20, 20).repeat(1000)
    np.save("x.npy", x)
    line = "mine.sure -D N=40000 --data X=x.npy --data Y=0 --data Alpha=1"
    names, values = zip(*(row.split(" = ") for row in sure(line).splitlines()[2:-5]), strict=True)
    assert list(names) == [f"R[{i}]" for i in range(len(x))]
    assert list(map(float, values)) == x.tolist() == sure(f"{line} --json")["outputs"]["R"]


def test_an_illegal_schedule_fails_with_its_reason(sure):
    report = sure("mine.sure --tau -1,1", 1)
    assert "Schedule legality: ILLEGAL\n  flux fails at input Alpha" in report
    assert report.endswith("\nFAILED\n")
    result = sure("mine.sure --tau 1,-1 --no-flux --json", 1)
    assert (result["schedule"]["legal"], result["latency"], result["outputs"]) == (False, None, {})
    assert result["schedule"]["reason"].endswith("(8 violations in all)")


def test_no_flux_checks_the_dependences_alone(sure):
    sure("triangle.sure --tau 0,0,1")
    Path("side.sure").write_text(
        TRIANGLE + "output S[2] ((i,j,k) | i = 1, 0 <= j < 1, 0 <= k < 2) : S[k] = v(i,j,k);"
    )
    sure("side.sure --tau 0,0,1", 1)
    sure("side.sure --tau 0,0,1 --no-flux")
    assert sure("side.sure --search linear --no-flux --json")["schedule"]["tau"] == [0, 0, 1]


def test_a_failed_run_still_gives_one_json_object(sure):
    result = sure("triangle.sure --data A=0 --json", 1)
    assert not result["ok"]
    assert "it began in v(0,0,0)" in result["error"]


def test_random_inputs_are_seeded_and_data_overrides_them(sure):
    first, again, other = (sure(f"mine.sure -D N=9 --random {seed} --json")["outputs"] for seed in (0, 0, 1))
    assert first == again != other
    assert sure("mine.sure -D N=2 --random 0 --data Alpha=0 --data Y=7 --json")["outputs"]["R"] == [7, 7]


def test_save_writes_the_outputs_under_the_name_given(sure):
    sure("triangle.sure --save out")
    np.testing.assert_array_equal(np.load("out")["file"], [[2, np.nan], [1 + 1 / 3, 0.5]])


def test_the_graph_export(sure):
    sure("triangle.sure --emit-rdg g.json")
    identity = np.eye(3, dtype=int).tolist()
    assert read("g.json") == {
        "operator": "triangle", "rank": 3, "indexNames": ["i", "j", "k"], "kind": "SARE",
        "variables": ["v", "a"],
        "arcs": [
            {"from": "v", "to": "v", "kind": "affine",
             "map": {"A": [[0, 1, 0], [0, 1, 0], [0, 0, 1]], "b": [0, 0, -1]}},
            {"from": "v", "to": "v", "kind": "uniform", "theta": [0, 0, 1],
             "map": {"A": identity, "b": [0, 0, -1]}},
            {"from": "a", "to": "v", "kind": "affine",
             "map": {"A": [[1, 0, 0], [0, 1, 0], [0, 0, 0]], "b": [0, 0, -1]}},
        ],
    }  # fmt: skip


def test_the_schedule_export(sure):
    sure("axpy -D N=2 --tau 1,2 --emit-schedule s.json")
    export = read("s.json")
    assert export.pop("variables")[0] == {
        "name": "a",
        "taps": [{"source": "a", "A": [[1, 0], [0, 1]], "b": [-1, 0]}],
        "points": [{"p": [i, j], "t": i + 2 * j} for i in range(2) for j in range(2)],
    }
    assert export == {
        "operator": "axpy", "rank": 2, "indexNames": ["i", "j"],
        "schedule": {"kind": "linear", "tau": [1, 2]},
        "bounds": {"lo": [0, 0], "hi": [1, 1]}, "latency": 4,
    }  # fmt: skip


def test_a_large_piecewise_export_lists_every_point_in_order(sure):
    sure("triangle.sure -D N=140 --data A=1 --quiet --emit-schedule s.json")
    export = read("s.json")
    assert export["schedule"] == {"kind": "free"}
    points = [{"p": [i, j, k], "t": k} for i in range(140) for j in range(i + 1) for k in range(2)]
    assert export["variables"][0]["points"] == points


def test_emit_sure_writes_a_system_that_runs(sure):
    sure("mine.sure --emit-sure same.sure")
    assert load("same.sure") == load("mine.sure")
    sure("mine.sure -D N=7 --random 0 --emit-sure larger.sure")
    assert load("larger.sure") == parse(source("axpy") + "data Alpha = 2;").with_parameters(N=7)


def test_the_searches(sure):
    assert sure("matmul --search linear --json")["schedule"]["tau"] == [1, 1, 1]
    result = sure("triangle.sure --search affine --evict --emit-schedule s.json --json")
    assert result["latency"] == analyse(load("triangle.sure")).latency
    assert result["schedule"]["functions"] == read("s.json")["schedule"]["functions"]
    late, early = result["schedule"]["functions"]
    for point in read("s.json")["variables"][0]["points"]:
        function = late if point["p"][2] else early
        assert point["t"] == np.dot(function["coefficients"], point["p"]) + function["offset"]
    assert "v(i,j,k | k = 1)" in sure("triangle.sure --search affine")


def test_a_search_that_finds_nothing_fails_with_its_proof(sure):
    schedule = sure("zigzag --search linear --json", 1)["schedule"]
    assert (schedule["kind"], schedule["legal"]) == ("linear", False)
    assert schedule["reason"].splitlines()[0] in sure("zigzag --search linear", 1)


@pytest.mark.parametrize(
    ("line", "code"),
    [("mine.sure --tau 1,-1", 1), ("triangle.sure --data A=0", 1), ("mine.sure -D N=5", 2)],
)
def test_a_failed_run_writes_and_overwrites_nothing(sure, line, code):
    Path("old").write_text("kept")
    before = set(os.listdir())
    sure(f"{line} --emit-rdg old --emit-schedule a --save b --emit-sure c", code)
    assert (set(os.listdir()), Path("old").read_text()) == (before, "kept")


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_mishap_in_the_last_file_keeps_all_the_old_ones(sure, monkeypatch, mishap):
    def save_half(stream, tensors):
        stream.write(b"half")
        raise mishap

    monkeypatch.setattr(job, "save_tensors", save_half)
    Path("old").write_text("kept")
    before = set(os.listdir())
    if isinstance(mishap, OSError):
        assert "cannot write new: No space left on device" in sure("axpy --emit-rdg old --save new", 2)
    else:
        with pytest.raises(KeyboardInterrupt):
            sure("axpy --emit-rdg old --save new")
    assert (set(os.listdir()), Path("old").read_text()) == (before, "kept")


def test_running_out_of_memory_is_reported(monkeypatch, capsys):
    monkeypatch.setattr(job, "Values", lambda _: np.empty(2**60, np.uint8))
    assert command(["axpy"]) == 1
    assert capsys.readouterr().err == "sure: out of memory\nMake the parameters smaller.\n"


def test_overwriting_follows_a_link_and_keeps_the_permissions(sure):
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    sure("axpy --emit-rdg link")
    assert Path("link").is_symlink()
    assert (read("private")["kind"], Path("private").stat().st_mode & 0o777) == ("SURE", 0o600)


def test_list_names_every_kernel(sure):
    assert [line.split()[0] for line in sure("--list").splitlines()] == list(KERNELS)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "expected one file, but got none"),
        ("axpy --sure dot", "expected one file, but got 'axpy' and 'dot'"),
        ("axpi", "there is no file or kernel 'axpi'\nDid you mean 'axpy'?"),
        ("absent.sure", "cannot read absent.sure: No such file or directory"),
        (".", "cannot read .: Is a directory"),
        ("axpy --quite", "unknown option '--quite'\nDid you mean '--quiet'?"),
        ("axpy --tau 1.9,1", "argument --tau: an integer is needed, not '1.9'"),
        ("axpy --tau 1," + "9" * 19, "an integer of at most 18 digits is needed"),
        ("axpy --tau 1 1", "Write a vector with commas and no spaces"),
        ("--dfg graph.dfg", "--dfg import is not supported"),
        ("axpy --data X=1,2,3,4", "Give the path of a .npy file, or one number"),
        ("axpy --tau 1,1,1", "τ = (1,1,1) has length 3, but the system has rank 2"),
        ("axpy --tau 1,1 --search linear", "--search finds a schedule, but --tau gives one"),
        ("triangle.sure --schedule linear", "has no τ for a linear schedule"),
        ("axpy -D N", "expected NAME=VALUE, not 'N'"),
        ("axpy -D N=four", "N must be a number, not 'four'"),
        ("axpy -D N=4.5", "N is 4.5, but an integer is needed here"),
        ("axpy -D N=inf", "parameter N must be a finite number"),
        ("axpy -D n=4", "axpy has no parameter 'n'\nDid you mean 'N'?"),
        ("mine.sure -D N=5", "pass --data X=FILE.npy or --random SEED"),
        ("axpy --random -1", "a seed is 0 or more, not -1"),
        ("axpy --data Z=1", "axpy has no input tensor 'Z'"),
        ("axpy --data X=absent.npy", "cannot read absent.npy: No such file or directory"),
        ("axpy --data X=mine.sure", "mine.sure is not a whole .npy file of numbers"),
        ("axpy --data X=objects.npy", "objects.npy is not a whole .npy file of numbers"),
        ("axpy --save no/out.npz", "cannot write no/out.npz: its folder does not exist"),
        ("axpy --save .", "cannot write .: it is a folder"),
        ("mine.sure --emit-sure ./mine.sure", "this run already reads or writes it"),
        ("axpy --save a --emit-rdg a", "this run already reads or writes it"),
    ],
)
def test_faults_in_the_options(sure, line, words):
    np.save("objects.npy", np.array([1, 2, 3, None]))
    assert words in sure(line, 2)


def test_a_number_too_large_for_a_float_is_refused(sure):
    assert "X holds 1e999, which is too large" in sure("axpy --data X=1e999", 2)
    assert "R[0] = inf" in sure("axpy --data X=inf")


def test_a_path_that_cannot_be_a_file_is_refused(sure):
    os.symlink("loop", "loop")
    for path, why in ("loop", "form a loop"), ("loop/out.npz", "form a loop"), ("newdir/", "it is a folder"):
        assert why in sure(f"axpy --save {path}", 2)
    assert not os.path.lexists("newdir")


def test_a_tau_that_only_flux_refuses_says_how_to_use_it(sure):
    report = sure("convolution --tau 2,1", 1)
    assert (
        "Schedule legality: ILLEGAL" in report
        and "The dependences all hold" in report
        and "--no-flux" in report
    )
    assert "LEGAL" in sure("convolution --tau 2,1 --no-flux")
    assert "--no-flux" not in sure("axpy --tau 0,0", 1)
