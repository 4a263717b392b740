"""The trunk is all that the first chapters need."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

WINGS = ["transforms", "search", "systolic", "tile", "cli"]
SCRIPT = """if True:
    import json, sys
    from IPython import InteractiveShell
    shell = InteractiveShell.instance()
    for cell in json.load(sys.stdin):
        shell.run_cell(cell, silent=True).raise_error()
    print(*sys.modules)"""


@pytest.mark.parametrize("chapter", ["foundations", "axpy", "scal"])
def test_a_first_chapter_loads_no_wing_but_the_catalog_the_views_and_the_exercises(chapter):
    cells = json.loads((Path(__file__).parents[1] / "book" / f"{chapter}.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    # An untouched starter runs no check, so answer each exercise too.
    code = json.dumps([*sources, f"for n in range(1, 6): check(f'{chapter} {{n}}', tau=(1, 1))"])
    modules = subprocess.check_output([sys.executable, "-c", SCRIPT], input=code, encoding="utf-8").split()
    assert {"sure_core.timing", "sure_core.exercises.recurrences"} <= set(modules)
    assert [wing for wing in WINGS if f"sure_core.{wing}" in modules] == []
