"""The free schedule: every value as early as its dependences allow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from sure_core.execution.lattice import Block, unfold
from sure_core.execution.stages import Chains, CyclicComponent, accumulate, stages
from sure_core.execution.waves import Batch, Turns
from sure_core.model import Equation, System, once_per_system
from sure_core.polyhedra import Integers, chunks

__all__ = ["free_steps"]


@once_per_system
def free_steps(system: System) -> Integers:
    """Each id's free step, with -1 for inputs. Raises `SpecError` if values wait on one another."""
    steps = np.full(unfold(system).size, -1, np.int32)
    for stage in stages(system):
        if isinstance(stage, Chains):
            own = steps[stage.block.ids]
            for _, bundle in stage.bundles:
                positions = bundle.astype(np.intp)
                own[positions] = _along(_latest(stage.block.producers.values(), positions, steps)) + 1
        elif not isinstance(stage, CyclicComponent):
            for part in chunks(len(stage.block)):
                steps[stage.block.ids][part] = _latest(stage.block.producers.values(), part, steps) + 1
        elif not _guess(stage, steps):
            stage.waves.fire(partial(_follow, stage, steps), stage.blocks)
    return steps


def _latest(producers: Iterable[Integers], at: int | slice | Integers, steps: Integers) -> Any:
    """The step of the latest producer that has a step so far."""
    latest: Any = np.int32(-1)
    for ids in producers:
        latest = np.maximum(latest, steps.take(ids[at]))
    return latest


def _along(latest: Integers) -> Any:
    """`latest`, once each row also reads the row above: the running maximum of `latest[n] - n`, plus n."""
    place = np.arange(len(latest), dtype=np.int32)
    lead = latest.T - place
    accumulate(np.maximum, lead.T)
    return (lead + place).T


def _guess(tangle: CyclicComponent, steps: Integers) -> bool:
    """Try a tangle's waves as its free schedule, as they are for a stencil.

    Only the free schedule puts every value exactly one step after its latest producer, so that is the test.
    """
    parts = [(block, part) for block in tangle.blocks for part in chunks(len(block))]
    first = 0
    for block, part in parts:
        steps[block.ids][part] = waves = tangle.wave(block, part)
        if not waves[at := int(waves.argmin())]:  # wave 0 reads only earlier stages
            first = 1 + int(_latest(block.producers.values(), part.start + at, steps))
    for block in tangle.blocks:
        steps[block.ids] += first
    if all((_latest(b.producers.values(), part, steps) + 1 == steps[b.ids][part]).all() for b, part in parts):
        return True
    for block in tangle.blocks:
        steps[block.ids] = -1
    return False


def _follow(tangle: CyclicComponent, steps: Integers, block: Block[Equation], turns: Turns) -> Iterator[None]:
    """Put each turn one step after its latest producer."""
    inner = tangle.waves.inner[block]
    seen: list[Iterable[Any]] = [turns.read(steps, block.producers[tap][turns.positions]) for tap in inner]
    if outer := [ids for tap, ids in block.producers.items() if tap not in inner]:
        seen.append(turns.deal(_latest(outer, turns.positions, steps)))
    latest = reduce(partial(map, _later if turns.single else np.maximum), seen)
    if turns.kind is Batch.LINE:
        latest = map(_along, latest)
    return turns.write(steps[block.ids], turns.positions, map(add, latest, turns.deal(np.int32(1))))


def _later(a: int, b: int) -> int:
    return a if a > b else b  # twice as quick as max
