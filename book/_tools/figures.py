"""A pytest plugin that fails a notebook's cell when its stored picture is stale. nbval skips pictures.

The bytes of a PNG depend on the machine, so pictures are compared as a reader would see them: an edge may
move by a pixel and a colour may shift slightly, but a changed digit is a difference. The fonts and their
renderer come with matplotlib, and not from the machine.
"""

from base64 import b64decode
from collections.abc import Generator, Iterable
from io import BytesIO
from typing import Any

import numpy as np
import pytest
from PIL import Image, ImageFilter

__all__ = ["look_alike", "pytest_runtest_call"]

_SHADE = 48  # of 255, in any channel: more than antialiasing and the choice of a palette can change


def _covers(one: Image.Image, other: Image.Image) -> bool:
    """Whether each pixel of ``other`` lies in the range of colours that ``one`` has around that place."""
    low, high = (np.asarray(one.filter(f), int) for f in (ImageFilter.MinFilter(3), ImageFilter.MaxFilter(3)))
    pixels = np.asarray(other, int)
    return bool(((low - _SHADE <= pixels) & (pixels <= high + _SHADE)).all())


def look_alike(first: bytes, second: bytes) -> bool:
    """Whether two PNG files show the same picture."""
    if first == second:
        return True
    one, other = (Image.open(BytesIO(file)).convert("RGB") for file in (first, second))
    return one.size == other.size and _covers(one, other) and _covers(other, one)


def _pictures(outputs: Iterable[Any]) -> list[bytes]:
    return [b64decode(o["data"]["image/png"]) for o in outputs if "image/png" in o.get("data", {})]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: Any) -> Generator[None, None, None]:
    """Once nbval has run a cell and passed its text, compare its pictures."""
    yield
    if item.path.suffix == ".ipynb":
        stored, drawn = _pictures(item.cell.outputs), _pictures(item.test_outputs)
        if len(stored) != len(drawn) or not all(map(look_alike, stored, drawn)):
            item.raise_cell_error(
                "The stored picture is stale. Run `make notebooks`, and look at the new one."
            )
