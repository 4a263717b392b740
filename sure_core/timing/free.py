"""The free schedule: every value as early as its dependences allow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sure_core.model import Block, Equation, Integers, System, unfold
from sure_core.model.points import chunks
from sure_core.model.system import once_per_system
from sure_core.timing.stages import Chains, Tangle, accumulate, stages
from sure_core.timing.sweep import sweep

__all__ = ["FreeOrder", "free_order", "reject_cycles"]


@dataclass(frozen=True)
class FreeOrder:
    """`steps` has each id's free step, with -1 for inputs.

    `waves` has, for each tangle, the round in which each of its values can fire once the stages before
    it are complete. Rounds can be far fewer, and so wider, than steps.
    """

    steps: Integers
    waves: dict[Tangle, Integers]


@once_per_system
def free_order(system: System) -> FreeOrder:
    """The free schedule. Raises `SpecError`, with the whole path, if values wait on one another."""
    lattice = unfold(system)
    steps = np.full(lattice.size, -1, np.int32)
    waves = {}
    for stage in stages(system):
        if isinstance(stage, Chains):
            own = steps[stage.block.ids]
            for _, bundle in stage.bundles:
                # step[n] = max(step[n-1] + 1, earliest[n]), so step[n] - n is a running maximum.
                positions, place = bundle.astype(np.intp), np.arange(len(bundle), dtype=np.int32)[:, None]
                lead = _earliest(stage.block, positions, steps) - place
                accumulate(np.maximum, lead)
                own[positions] = lead + place
            continue
        # Inside a tangle this is only a lower bound, which the sweep then raises.
        for block in stage.blocks if isinstance(stage, Tangle) else [stage.block]:
            for part in chunks(len(block)):
                steps[block.ids][part] = _earliest(block, part, steps)
        if isinstance(stage, Tangle):
            waves[stage] = sweep(lattice, stage.blocks, steps)
    return FreeOrder(steps, waves)


def reject_cycles(system: System) -> None:
    """Raise `SpecError` if the system has a cycle. Only a tangle can hold one."""
    if any(isinstance(stage, Tangle) for stage in stages(system)):
        free_order(system)


def _earliest(block: Block[Equation], at: slice | Integers, steps: Integers) -> Any:
    """One step after the latest producer that has a step so far."""
    latest: Any = np.int32(-1)
    for ids in block.producers.values():
        latest = np.maximum(latest, steps.take(ids[at]))
    return latest + 1
