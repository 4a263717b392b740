"""When each value fires under a schedule."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sure_core.model import Block, Equation, Integers, Points, Row, System, unfold
from sure_core.model.points import chunks
from sure_core.timing.free import free_steps
from sure_core.timing.schedules import Free, Schedule

__all__ = ["Clock", "clock_of"]


@dataclass(frozen=True)
class Clock:
    """The value with id v fires at step `steps[ticks[v]]`; an input's tick is -1.

    `steps` rises by one from the first step to the last, unless most of those steps would be idle:
    then it skips the idle ones, so that a huge τ costs no more memory than a small one.
    """

    ticks: Integers
    steps: Integers


def clock_of(system: System, schedule: Schedule) -> Clock:
    """Time every value, whether or not the schedule is legal."""
    if isinstance(schedule, Free):
        free = free_steps(system)
        return Clock(free, np.arange(free.max(initial=-1) + 1, dtype=np.int64))
    lattice = unfold(system)
    timed = [
        (block, row)
        for block, row in zip(lattice.equations, schedule.rows(system), strict=True)
        if len(block)
    ]
    # Equations often share their points and their function.
    sharing: dict[tuple[Points, Row], list[Block[Equation]]] = {}
    for block, row in timed:
        sharing.setdefault((block.points, row), []).append(block)
    extremes = [step for points, row in sharing for step in points.extremes(row)]
    first, last = min(extremes, default=0), max(extremes, default=-1)
    if dense := last - first <= lattice.work + 4096:
        steps: Integers = np.arange(last - first + 1, dtype=np.int64)
    else:
        steps = np.sort(np.concatenate([points.apply(row) for points, row in sharing]))
        steps = steps[np.append(True, steps[1:] != steps[:-1])]
    ticks = np.full(lattice.size, -1, np.int32)
    for (points, row), blocks in sharing.items():
        for part in chunks(len(points)):
            times = points.apply(row, part)
            shared = times - first if dense else steps.searchsorted(times)
            for block in blocks:
                ticks[block.ids][part] = shared
    if dense:
        steps += first
    return Clock(ticks, steps)
