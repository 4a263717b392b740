"""Run notebooks in place and store their outputs in a form that is small and the same every time.

python -m book._tools.refresh book/axpy.ipynb
"""

import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

__all__ = ["refresh"]

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_FOLDED_TAGS = {"remove-cell", "remove-input", "hide-input", "hide-cell"}
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def _tidy(cell: Any) -> None:
    # JupyterLab folds what the site folds or leaves out.
    if cell.source.strip() == "#### Solution":
        cell.metadata["jp-MarkdownHeadingCollapsed"] = True
    if _FOLDED_TAGS & set(cell.metadata.get("tags", [])):
        cell.metadata["jupyter"] = {"source_hidden": True}
    # A widget dies with its kernel. Without the reference to it, viewers show its picture instead.
    for output in cell.get("outputs", []):
        output.get("data", {}).pop(_WIDGET_VIEW, None)


def refresh(path: Path) -> None:
    """Run every cell of a notebook and rewrite the file. If a cell fails, the file is left alone."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    notebook.metadata = nbformat.from_dict(_METADATA)
    for cell in notebook.cells:
        _tidy(cell)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
