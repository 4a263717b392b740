"""The free schedule: every value as early as its dependences allow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from sure_core.model import Block, Equation, Integers, System, unfold
from sure_core.model.graph import arc_of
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
            guessed = _guess_linear(system, stage.blocks, steps)
            waves[stage] = sweep(lattice, stage.blocks, steps) if guessed is None else guessed
    return FreeOrder(steps, waves)


def reject_cycles(system: System) -> None:
    """Raise `SpecError` if the system has a cycle. Only a tangle can hold one."""
    if any(isinstance(stage, Tangle) for stage in stages(system)):
        free_order(system)


def _guess_linear(system: System, blocks: Sequence[Block[Equation]], steps: Integers) -> Integers | None:
    """Try the simplest τ as a tangle's free schedule, as it is for a stencil. Returns its waves if it is.

    Only the free schedule puts every value exactly one step after its latest producer, so that is the test.
    """
    inside = {block.definition.variable for block in blocks}
    arcs = (arc_of(system, "", tap) for block in blocks for tap in block.producers if tap.variable in inside)
    thetas = np.array([arc.theta for arc in arcs if arc.theta], float).reshape(-1, system.rank)
    taus = np.array(list(product((0, 1, -1), repeat=system.rank))[1:], np.int64)
    taus = taus[(taus @ thetas.T >= 1).all(axis=1)]
    if not len(taus):
        return None
    tau = tuple(taus[np.abs(taus).sum(axis=1).argmin()].tolist())
    extremes = [step for block in blocks for step in block.points.extremes((tau, 0))]
    if max(extremes) - min(extremes) >= sum(map(len, blocks)):
        return None
    bounds = [steps[block.ids].copy() for block in blocks]
    first = min(int(bound.min()) for bound in bounds)
    parts = [(block, part) for block in blocks for part in chunks(len(block))]
    for block, part in parts:
        steps[block.ids][part] = block.points.apply((tau, 0), part) - min(extremes) + first
    if all((_earliest(block, part, steps) == steps[block.ids][part]).all() for block, part in parts):
        return np.concatenate([steps[block.ids] for block in blocks])
    for block, bound in zip(blocks, bounds, strict=True):
        steps[block.ids] = bound
    return None


def _earliest(block: Block[Equation], at: slice | Integers, steps: Integers) -> Any:
    """One step after the latest producer that has a step so far."""
    latest: Any = np.int32(-1)
    for ids in block.producers.values():
        latest = np.maximum(latest, steps.take(ids[at]))
    return latest + 1
