"""Named kernels, each with its `.sure` file, a reference, sample data and known schedules."""

from __future__ import annotations

from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from sure_core.catalog import basic, filters, meshes, stationary, tiles
from sure_core.catalog.kernel import Kernel
from sure_core.errors import SpecError, nearest
from sure_core.execution import count_values
from sure_core.language import parse, parse_file
from sure_core.model import Data, System

__all__ = ["KERNELS", "Kernel", "load", "source"]

_FAMILIES = [
    basic,
    filters,
    meshes,
    stationary,
    tiles,
]
KERNELS: dict[str, Kernel] = {kernel.name: kernel for family in _FAMILIES for kernel in family.KERNELS}


def source(name: str) -> str:
    """The `.sure` text of a kernel, with its comments and without data."""
    if name not in KERNELS:
        raise SpecError(f"there is no kernel '{name}'", repair=nearest(name, KERNELS))
    return Path(__file__).with_name(f"{name}.sure").read_text(encoding="utf-8")


@cache
def _parsed(name: str) -> System:
    return parse(source(name), file=f"{name}.sure", name=name)


def load(name_or_path: str | PathLike[str], /, **parameters: float) -> System:
    """A kernel by name, with sample data for its size, or a `.sure` file by path. Keywords set parameters."""
    if name_or_path not in KERNELS:
        path = Path(name_or_path)
        if str(path).isidentifier() and not path.exists():
            raise SpecError(f"there is no file or kernel '{path}'", repair=nearest(str(path), KERNELS))
        return parse_file(path).with_parameters(**parameters)
    system = _parsed(str(name_or_path)).with_parameters(**parameters)
    count_values(system)  # refuses a bad size before the samples are allocated
    samples = KERNELS[system.name].sample(**system.sizes)
    return system.with_data(Data(name, np.asarray(values, np.float64)) for name, values in samples.items())
