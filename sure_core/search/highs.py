"""Proposals for programs too large for the exact solver. HiGHS computes in floats, so none is a proof."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sure_core.errors import LimitError
from sure_core.polyhedra import Point, dot

__all__ = ["propose", "suspects"]

MAX_BRANCHES = 2000
MAX_SECONDS = 30


def propose(waits: Mapping[Point, int], firings: Sequence[Point], slopes: Sequence[bool]) -> Point | None:
    """An x with x·v ≥ `waits[v]` for each v, which HiGHS takes to have the shortest span of firings."""
    width = len(slopes)  # one more unknown is the last step
    listed = [(*gap, 0) for gap in waits] + [(*firing, 0) for firing in firings]
    listed += [(*(-c for c in firing), 1) for firing in firings] + [(0,) * width + (1,)]
    rows, least = np.array(listed, np.float64), [*waits.values(), *[0] * (len(listed) - len(waits))]
    if (relaxed := _minimise([0] * width + [1], rows, least, integer=False)) is None:
        return None
    proposals = [relaxed * 2**doublings for doublings in range(40)]  # slowed down, it survives rounding
    if (best := _minimise([0] * width + [1], rows, least, integer=True)) is not None:
        eye = np.identity(width + 1)  # each x gains an unknown for |x|, to break the tie
        rows = np.block([[rows, 0 * rows], [eye, eye], [-eye, eye], [-eye[-1:], 0 * eye[-1:]]])
        least += [*[0] * (2 * len(eye)), -round(best[-1])]
        proposals[:0] = _minimise([0] * len(eye) + [*slopes, 0], rows, least, integer=True), best
    rounded = (tuple(map(round, x[:width].tolist())) for x in proposals if x is not None)
    return next((x for x in rounded if all(dot(x, gap) >= wait for gap, wait in waits.items())), None)


def suspects(gaps: Sequence[Point]) -> list[Point]:
    """A few of the vectors, which HiGHS takes to cancel under positive weights."""
    columns = np.array(gaps, np.float64).T
    rows = np.vstack([columns, -columns, np.identity(len(gaps)), np.ones(len(gaps))])
    shares = _minimise([1] * len(gaps), rows, [0] * (len(rows) - 1) + [1], integer=False)
    return [] if shares is None else [gap for gap, share in zip(gaps, shares, strict=True) if share > 0]


def _minimise(cost: Sequence[int], rows: Any, least: Sequence[int], integer: bool) -> Any:
    """The x with the least `cost·x` and `rows·x ≥ least`, or None."""
    try:
        from scipy.optimize import Bounds, LinearConstraint, milp
    except ModuleNotFoundError:
        cause = (
            "this system has too many equations for an affine search without SciPy, which the browser lacks"
        )
        raise LimitError(cause, repair="Use an installed copy, or give the schedule yourself.") from None

    options = {"mip_rel_gap": 0, "node_limit": MAX_BRANCHES, "time_limit": MAX_SECONDS}
    with _silence():
        constraints = LinearConstraint(rows, least)
        return milp(
            cost, integrality=int(integer), bounds=Bounds(), constraints=constraints, options=options
        ).x


@contextmanager
def _silence() -> Iterator[None]:
    """HiGHS has a stray `printf` that no option turns off, and it would corrupt `--json`."""
    saved = os.dup(1)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), 1)
        yield
    finally:
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
