"""What nbval cannot see for itself: that the chapters were run, are whole, and notice a broken engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))
NOT_LECTURES = {"index", "playground"}


def cells(path, kind):
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_was_run_from_top_to_bottom_and_nbval_checks_all_of_it(path):
    code = cells(path, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not re.search("nbval[-_]|raises-exception", path.read_text(encoding="utf-8"), re.IGNORECASE)
    outputs = [output for cell in code for output in cell["outputs"]]
    assert [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"] == []
    assert "widgets" not in json.loads(path.read_bytes())["metadata"]


@pytest.mark.parametrize(
    "path", [p for p in NOTEBOOKS if p.stem not in NOT_LECTURES], ids=lambda path: path.stem
)
def test_a_chapter_has_four_exercises_each_with_a_solution(path):
    text = "\n".join("".join(cell["source"]) for cell in cells(path, "markdown"))
    headings = re.findall(r"(?m)^(?:### (Exercise \d+)|#### (Solution)$)", text)
    count = len(headings) // 2
    assert count >= 4
    assert ["".join(h) for h in headings] == [
        h for n in range(count) for h in (f"Exercise {n + 1}", "Solution")
    ]


@pytest.mark.parametrize(
    ("module", "fault"),
    [
        (
            "timing/report.py",
            "_right = Report.peak_live\nReport.peak_live = property(lambda r: _right.fget(r) + 1)",
        ),
        (
            "execution/arithmetic.py",
            "_right = Arithmetic.input_values\n"
            "Arithmetic.input_values = lambda a, v=None: np.multiply(_right(a, v), 2, out=v)",
        ),
    ],
    ids=["liveness", "values"],
)
def test_nbval_fails_when_the_engine_is_wrong(tmp_path, module, fault):
    shutil.copytree(ROOT / "sure_core", tmp_path / "sure_core")
    shutil.copy(ROOT / "book/axpy.ipynb", tmp_path)
    with (tmp_path / "sure_core" / module).open("a") as file:
        file.write(f"\n{fault}\n")
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "book/_tools/nbval.cfg"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-x", *options, "axpy.ipynb"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == pytest.ExitCode.TESTS_FAILED
    # The engine still runs, and it is a wrong answer that is caught.
    assert re.search(r"1 failed, \d+ passed", result.stdout)
    assert re.search("Cell outputs differ|AssertionError", result.stdout)
