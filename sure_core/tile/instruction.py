"""TAXPY itself: the constraints, the whole-tile update, and the same update lane by lane."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple, SupportsFloat

import numpy as np

from sure_core.errors import LimitError, SpecError, nearest
from sure_core.tile.events import Event
from sure_core.tile.rounding import ROUNDINGS, accumulate, round_scalar
from sure_core.tile.tiles import FLOAT, HALF, Tile, require_tile
from sure_core.tile.trace import Trace

__all__ = ["TARGETS", "Target", "replay", "taxpy"]


class Target(NamedTuple):
    """A family of processors."""

    title: str
    buffer_bytes: int  #: the unified buffer, which holds both tiles
    rounding: str  #: inferred from the expected values of the target's tests; not measured on hardware


TARGETS = {"a2a3": Target("A2/A3", 192 * 1024, "twice"), "a5": Target("A5", 256 * 1024, "fused")}

_PAIRS = {(HALF, HALF), (FLOAT, FLOAT), (FLOAT, HALF)}


def _require_choice(kind: str, choice: object, known: Collection[str]) -> None:
    if not isinstance(choice, str) or choice not in known:
        raise SpecError(f"there is no {kind} {choice!r}", repair=nearest(str(choice), known))


def _require_operands(dst: Tile, src0: Tile, target: Target) -> None:
    require_tile("dst", dst, read=True, written=True)
    require_tile("src0", src0, read=True, written=False)
    y, x = dst.data, src0.data
    if (y.dtype, x.dtype) not in _PAIRS:
        raise SpecError(
            f"TAXPY cannot accumulate a {x.dtype} src0 into a {y.dtype} dst",
            repair="The pairs (dst ← src0) are float16 ← float16, float32 ← float32 and float32 ← float16.",
        )
    if dst.location != "Vec" or src0.location != "Vec":
        name, tile = ("dst", dst) if dst.location != "Vec" else ("src0", src0)
        raise SpecError(
            f"{name} is located in {tile.location!r}", repair="The vector pipe needs 'Vec' tiles."
        )
    if dst.valid != src0.valid:
        raise SpecError(
            "the valid shapes differ: dst has {}×{} and src0 has {}×{}".format(*dst.valid, *src0.valid),
            repair="Give both tiles the same valid=(M, N); their arrays may still differ in shape.",
        )
    needed = y.nbytes + x.nbytes
    if np.may_share_memory(y, x):  # exact, since tiles are contiguous
        if (y.ctypes.data, y.dtype, y.shape[1]) != (x.ctypes.data, x.dtype, x.shape[1]):
            raise SpecError(
                "dst and src0 partly overlap, so the result would depend on the order of the repeats",
                repair="Copy one of them. Operands may share memory only if they coincide exactly.",
            )
        needed = max(y.nbytes, x.nbytes)
    if needed > target.buffer_bytes:
        raise LimitError(
            f"the tiles take {needed:,} bytes, and the {target.title} buffer holds {target.buffer_bytes:,}",
            repair="Cut the data into smaller tiles. Storage outside the valid region counts too.",
        )


def taxpy(
    dst: Tile,
    src0: Tile,
    scalar: SupportsFloat,
    *events: Event,
    target: str = "a2a3",
    rounding: str | None = None,
) -> Event:
    """dst ← scalar · src0 + dst over the valid region, after `events`. The event returned carries the trace.

    The scalar is first rounded to src0's type. `rounding` is "fused" (the exact result, rounded once) or
    "twice" (the product, then the sum); the default is "twice" on "a2a3" and "fused" on "a5". Ties go to
    even, subnormals are kept, infinities follow IEEE 754, and every NaN result is the positive quiet NaN.
    An empty region does nothing. A broken constraint raises a `SureError` before anything is written.
    """
    _require_choice("target", target, TARGETS)
    if rounding is None:
        rounding = TARGETS[target].rounding
    _require_choice("rounding", rounding, ROUNDINGS)
    _require_operands(dst, src0, TARGETS[target])
    y, x = dst.region, src0.region
    a = round_scalar(scalar, x.dtype)
    event = Event("TAXPY", "V", events, Trace(dst.layout, src0.layout, a, target, rounding))
    if y.size:
        accumulate(y, a, x, rounding)
    return event


def replay(trace: Trace, dst: Tile, src0: Tile) -> None:
    """Run a trace on tiles laid out like the traced ones: a repeat at a time, enabled lanes only."""
    if not isinstance(trace, Trace):
        raise SpecError(f"the trace is of type {type(trace).__name__}", repair="Pass taxpy(...).trace.")
    _require_operands(dst, src0, TARGETS[trace.target])
    for name, tile, traced in ("dst", dst, trace.dst), ("src0", src0, trace.src0):
        if tile.layout != traced:
            raise SpecError(f"{name} is {tile.layout}, but the trace is for {traced}")
    y, x = np.ravel(dst.data), np.ravel(src0.data)
    for instruction in trace:
        for written, read, enabled in zip(*trace.lanes(instruction), strict=True):
            register = y[written[enabled]]
            accumulate(register, trace.scalar, x[read[enabled]], trace.rounding)
            y[written[enabled]] = register
