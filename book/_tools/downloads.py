"""A Sphinx extension for what a reader takes away: the notebooks, and the wheel that they need."""

from pathlib import Path

import nbformat
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from .tags import is_check

__all__ = ["setup"]

_ROOT = Path(__file__).resolve().parents[2]


def _drop_checks(source: Path, target: Path) -> None:
    """The checks hold the prose to the book's own numbers, so they would stop a reader who changes one."""
    notebook = nbformat.read(source, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if not is_check(cell)]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, 1):
        for numbered in cell, *(output for output in cell.outputs if "execution_count" in output):
            numbered.execution_count = count
    nbformat.write(notebook, target)


def _write_downloads(app: Sphinx, failure: Exception | None) -> None:
    if failure or app.builder.format != "html":
        return
    for page in app.env.found_docs:
        source = Path(app.env.doc2path(page))
        if source.suffix == ".ipynb":
            _drop_checks(source, app.outdir / "_sources" / f"{page}.ipynb")
    list(WheelBuilder(str(_ROOT)).build(directory=str(app.outdir), versions=["standard"]))


def setup(app: Sphinx) -> ExtensionMetadata:
    """Register the extension."""
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True}
