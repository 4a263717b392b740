"""Builds the book, or a one-page book with the same settings."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml

from book._tools.serve import SiteServer

ROOT = Path(__file__).resolve().parents[2]
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80"><circle r="60"/></svg>'


def build(source, **options):
    command = [Path(sys.executable).with_name("jupyter-book"), "build", source, "-q", "-W", "--keep-going"]
    return subprocess.run(command, capture_output=True, text=True, **options)


def picture_cell(code, **metadata):
    output = nbformat.v4.new_output("display_data", {"image/svg+xml": PICTURE})
    return nbformat.v4.new_code_cell(code, metadata=metadata, outputs=[output])


def write_book(folder, cells):
    """Each cell is a notebook cell, or a string of Markdown."""
    config = yaml.safe_load((ROOT / "_config.yml").read_bytes())
    config["sphinx"]["local_extensions"] = dict.fromkeys(config["sphinx"]["local_extensions"], str(ROOT))
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    (folder / "_toc.yml").write_text("format: jb-book\nroot: book/toy\nchapters: [file: book/bibliography]")
    shutil.copytree(ROOT / "book/_tools/static", folder / "book/_tools/static")
    for name in "references.bib", "bibliography.md":
        shutil.copy(ROOT / "book" / name, folder / "book")
    cells = [nbformat.v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}),
        folder / "book/toy.ipynb",
    )
    return folder


def toy_server(folder, cells):
    """Build a one-page book, and give a server of it."""
    result = build(write_book(folder, cells))
    assert result.returncode == 0, result.stderr
    return SiteServer(folder / "_build/html")
