"""Runs a schedule step by step in a pool of cells that only live values occupy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import tee
from typing import Any

import numpy as np

from sure_core.execution import Block, Outputs, Values, prepare, unfold
from sure_core.execution.arithmetic import Arithmetic
from sure_core.execution.firing import Memory
from sure_core.execution.tensors import collect_outputs
from sure_core.execution.waves import Turns, Waves
from sure_core.model import Equation, System
from sure_core.polyhedra import Integers
from sure_core.timing.report import Report, analyse
from sure_core.timing.schedules import ScheduleLike

__all__ = ["Eviction", "allocate_registers", "evict", "run_evicting"]


@dataclass(frozen=True)
class Eviction:
    """The outputs of a step-by-step run, and the number of cells that it needed."""

    outputs: Outputs
    footprint: int


def evict(
    system: System,
    tau: ScheduleLike = None,
    data: Mapping[str, Any] | None = None,
    *,
    flux: bool = True,
    numbers: str = "float64",
    **tensors: Any,
) -> Eviction:
    """Run under a schedule, overwriting each value once its last reader has fired.

    Raises `RefusedError` if the schedule is not legal.
    """
    return run_evicting(
        analyse(system, tau, flux=flux), prepare(system, {**(data or {}), **tensors}, numbers)
    )


def run_evicting(report: Report, arithmetic: Arithmetic) -> Eviction:
    """`evict`, for a schedule that is already analysed and inputs that are already prepared."""
    lattice = unfold(report.system)
    pool = _Pool(arithmetic, *allocate_registers(report.clock.ticks[: lattice.work], report.expiry))
    with np.errstate(all="ignore"):
        arithmetic.input_values(pool.cells[pool.footprint + 1 :])
        if blocks := list(filter(len, lattice.equations)):
            pool.fire_in_waves(
                Waves(lattice, blocks, lambda block, part: report.clock.ticks[block.ids][part])
            )
        outputs = collect_outputs(arithmetic, pool.drained)
    if not all(
        arithmetic.numbers.finite(outputs[name][mask]).all() for name, mask in outputs.written.items()
    ):
        Values(arithmetic).outputs()  # the trail has been evicted, so a full run must find the cause
    return Eviction(outputs, pool.footprint)


def allocate_registers(births: Integers, expiries: Integers) -> tuple[Integers, int]:
    """A cell for each value, and how many cells that takes. Values that nothing reads share one more.

    Values are born in turn. The first few open new cells, and each later one moves into the cell that
    has been vacant longest; the pool is the smallest in which that cell is always vacant in time.
    """
    kept = np.flatnonzero(expiries > births)
    kept = kept[births[kept].argsort(kind="stable")]
    vacating = expiries[kept].argsort(kind="stable")
    vacated = expiries[kept][vacating].searchsorted(births[kept], "right")
    footprint = int((np.arange(1, len(kept) + 1) - vacated).max(initial=0))
    opener = np.concatenate([np.arange(footprint), vacating[: len(kept) - footprint]])
    while opener.max(initial=-1) >= footprint:
        opener = opener[opener]
    cells = np.full(len(births), footprint, np.int32)
    cells[kept] = opener
    return cells, footprint


class _Pool(Memory):
    """The pool, one cell to discard into, then the inputs. What an output reads also leaves by a drain."""

    def __init__(self, arithmetic: Arithmetic, cells: Integers, footprint: int) -> None:
        lattice = unfold(arithmetic.system)
        inputs = np.arange(footprint + 1, footprint + 1 + lattice.size - lattice.work, dtype=np.int32)
        super().__init__(arithmetic, np.empty(footprint + 1 + len(inputs), arithmetic.numbers.dtype))
        self.footprint, self._work, self._cell_of = footprint, lattice.work, np.concatenate([cells, inputs])
        leaves = np.zeros(lattice.size, bool)
        for block in lattice.outputs:
            for ids in block.producers.values():
                leaves[ids] = True
        self._drain_of = leaves.cumsum(dtype=np.int32) * leaves  # place 0 takes what no output reads
        self._drain = np.empty(np.count_nonzero(leaves) + 1, arithmetic.numbers.dtype)

    def addresses(self, ids: Integers) -> Integers:
        return self._cell_of.take(ids)

    def store(self, block: Block[Equation], turns: Turns, values: Iterable[Any]) -> Iterator[Any]:
        cells, drains = (places[block.ids][turns.positions] for places in (self._cell_of, self._drain_of))
        if not drains.any():
            return turns.write(self.cells, cells, values)
        kept, leaving = tee(values)
        return zip(
            turns.write(self.cells, cells, kept), turns.write(self._drain, drains, leaving), strict=True
        )

    def drained(self, ids: Integers) -> Any:
        """The values that an output face reads: from the drain, or straight from an input."""
        return np.where(ids < self._work, self._drain[self._drain_of[ids]], self.cells[self.addresses(ids)])
