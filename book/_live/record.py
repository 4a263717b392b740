"""Run a notebook's live cells as the browser will, and print what the page needs to show them.

python -m book._live.record book/axpy.ipynb
"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from .bridge import Bridge

__all__ = ["record"]

_HOST_ONLY = {"matplotlib", "scipy", "sympy", "pygments", "orjson"}
_EDITOR = {"kernel", "text"}


class _BrowserImportsOnly:
    """Fails the build on an import that would fail only in a reader's browser."""

    def find_spec(self, name: str, *_: object) -> None:
        if name.partition(".")[0] in _HOST_ONLY:
            raise ModuleNotFoundError(f"a live cell cannot import {name}: the browser lacks it", name=name)


def _hand_over_text(explorer: Any) -> dict[str, str]:
    """Take out a playground's editor and menu, which the page replaces, and give each kernel's text."""
    from sure_core.catalog import KERNELS
    from sure_core.views.explorers.editor import example

    box = explorer.children[0]
    box.children = [control for name, control in explorer.controls.items() if name not in _EDITOR]
    return {name: example(name) for name in KERNELS}


def record(notebook: Path) -> dict[str, Any]:
    """The live cells' code and the state of their widgets. This needs a process of its own."""
    cells = [
        {"name": cell["metadata"].get("name"), "code": "".join(cell["source"])}
        for cell in json.loads(notebook.read_bytes())["cells"]
        if "live" in cell["metadata"].get("tags", [])
    ]
    sys.meta_path.insert(0, _BrowserImportsOnly())
    bridge = Bridge(post=lambda text, buffers: None)
    with contextlib.redirect_stdout(sys.stderr):
        bridge.start(cells)
    from ipywidgets import Widget

    states = bridge.states()
    examples = {
        name: _hand_over_text(bridge.explorers[name]) for name in states if states[name].keys() >= _EDITOR
    }
    widgets = Widget.get_manager_state()["state"]
    return {
        "cells": cells,
        "roots": bridge.roots(),
        "states": states,
        "examples": examples,
        "widgets": widgets,
    }


if __name__ == "__main__":
    print(json.dumps(record(Path(sys.argv[1])), allow_nan=False, separators=(",", ":")))
