"""Installs the browser's packages: SymPy and the rest of the library only when they are imported."""

import importlib
import json
import marshal
import site
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

__all__ = ["import_on_demand", "install"]

_FOLDER = Path(site.getsitepackages()[0])
_HOST_ONLY = {"matplotlib", "scipy"}


def install(pack: Any) -> None:
    """Write out the files of a pack that ``precompile`` made, given as a JavaScript buffer."""
    files = marshal.loads(importlib.import_module("compression.zstd").decompress(pack.to_bytes()))
    for folder in {name.rpartition("/")[0] for name in files}:
        (_FOLDER / folder).mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        with open(f"{_FOLDER}/{name}", "wb", buffering=0) as file:
            file.write(data)
    importlib.invalidate_caches()


class _Finder:
    def __init__(self, fetch: Callable[[str], Any]) -> None:
        self._fetch = fetch
        self._packs: dict[str, str] = json.loads((_FOLDER / "ondemand.json").read_bytes())
        self._installed: set[str] = set()

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name in _HOST_ONLY:
            advice = "Download the notebook to use it in JupyterLab."
            raise ModuleNotFoundError(f"{name} does not run in the page. {advice}", name=name)
        if (pack := self._packs.get(name)) is None:
            return None
        if pack not in self._installed:
            if (content := self._fetch(pack)) is None:
                raise OSError(f"{name} could not be fetched. Run the cell again, or reload the page.")
            install(content)
            self._installed.add(pack)
        # A package of the standard library may have begun in its zip file, and go on here.
        return PathFinder.find_spec(name, [str(_FOLDER.joinpath(*name.split(".")[:-1]))])


def import_on_demand(fetch: Callable[[str], Any]) -> None:
    """``fetch(name)`` gives the pack of that name, or None if it cannot be had."""
    sys.meta_path.insert(0, _Finder(fetch))
