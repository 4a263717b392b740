"""What nbval cannot see for itself: that the chapters were run, are whole, and notice a broken engine."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from PIL import Image

from book._tools.figures import look_alike
from book._tools.refresh import refresh
from sure_core.views import Dots, Labels, Scene, side_by_side

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))
NOT_LECTURES = {"index", "playground", "lab-1", "lab-2", "lab-3"}


def cells(path, kind):
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]


def nbval(path, *more):
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "book/_tools/nbval.cfg"]
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", *options, *more, path],
        cwd=path.parent,
        env={**os.environ, "PYTHONPATH": str(path.parent)},
        capture_output=True,
        text=True,
    )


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
    result = nbval(tmp_path / "axpy.ipynb", "-x")
    assert result.returncode == pytest.ExitCode.TESTS_FAILED
    # The engine still runs, and it is a wrong answer that is caught.
    assert re.search(r"1 failed, \d+ passed", result.stdout)
    assert re.search("Cell outputs differ|AssertionError", result.stdout)


def test_nbval_fails_on_a_stale_picture_and_only_there(tmp_path):
    path = tmp_path / "toy.ipynb"
    draw = 'from sure_core.views import Dots, Scene\nScene([Dots([(0, 0), (1, {}), (2, 3)])], "dots")'
    code = [nbformat.v4.new_code_cell(draw.format(height)) for height in (1, 1)]
    nbformat.write(nbformat.v4.new_notebook(cells=code), path)
    refresh(path)
    notebook = nbformat.read(path, as_version=4)
    notebook.cells[1].source = draw.format(2)  # its text stays the same
    nbformat.write(notebook, path)
    result = nbval(path)
    assert "1 failed, 1 passed" in result.stdout
    assert "Cell 1: The stored picture is stale" in result.stdout


def labelled(text):
    return side_by_side(Scene([Dots([(0, 0), (2, 2)]), Labels([(1, 1)], [text])], "a label")).png()


@pytest.mark.parametrize("other", ["148", "169", "-168", "1.68"])
def test_one_changed_character_makes_another_picture(other):
    assert not look_alike(labelled("168"), labelled(other))


def test_what_differs_between_machines_does_not_make_another_picture():
    original = labelled("168")
    pixels = np.asarray(Image.open(io.BytesIO(original)).convert("RGB"), int)
    moved = np.roll(pixels, (1, 1), (0, 1)) + np.random.default_rng(1).integers(-12, 13, pixels.shape)
    file = io.BytesIO()
    Image.fromarray(moved.clip(0, 255).astype(np.uint8)).save(file, "png")
    assert look_alike(original, file.getvalue())
