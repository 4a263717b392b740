"""The free schedule: every value as early as its dependences allow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sure_core.errors import SpecError
from sure_core.model import Block, Equation, Integers, Lattice, System, Tap, unfold
from sure_core.model.points import ragged_range
from sure_core.model.printing import value_text
from sure_core.model.system import once_per_system
from sure_core.timing.stages import Chains, Tangle, accumulate, stages

__all__ = ["FreeOrder", "free_order", "reject_cycles"]

_NARROW = 20  # below this many values, a Python loop beats a round of array calls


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
        blocks = stage.blocks if isinstance(stage, Tangle) else (stage.block,)
        earliest = np.concatenate([_after_producers(block, steps) for block in blocks])
        if isinstance(stage, Tangle):
            waves[stage] = _Sweep(lattice, blocks, earliest).run()
        elif isinstance(stage, Chains):
            for bundle in stage.bundles:
                # step[n] = max(step[n-1] + 1, earliest[n]), so step[n] - n is a running maximum.
                place = np.arange(len(bundle), dtype=np.int32)[:, None]
                lead = earliest.take(bundle) - place
                accumulate(np.maximum, lead)
                earliest[bundle] = lead + place
        for block in blocks:
            steps[block.ids], earliest = earliest[: len(block)], earliest[len(block) :]
    return FreeOrder(steps, waves)


def reject_cycles(system: System) -> None:
    """Raise `SpecError` if the system has a cycle. Only a tangle can hold one."""
    if any(isinstance(stage, Tangle) for stage in stages(system)):
        free_order(system)


def _after_producers(block: Block[Equation], steps: Integers) -> Integers:
    latest = np.full(len(block), -1, np.int32)
    for ids in block.producers.values():
        np.maximum(latest, steps.take(ids), out=latest)
    return latest + 1


class _Sweep:
    """Kahn's topological sort over a tangle, a whole wave at a time. It raises `earliest` in place.

    Values are numbered from 0 across the tangle's blocks.
    """

    def __init__(self, lattice: Lattice, blocks: Sequence[Block[Equation]], earliest: Integers) -> None:
        self.lattice, self.blocks, self.earliest = lattice, blocks, earliest
        self.number = np.full(lattice.size, -1, np.int32)
        count = 0
        for block in blocks:
            self.number[block.ids] = np.arange(count, count := count + len(block), dtype=np.int32)
        self.waiting = np.zeros(count, np.int32)
        self.fanout = np.zeros(count, np.int32)
        # Producer in the high half and reader in the low half, so that one sort groups readers by producer.
        edges, filled = np.empty(sum(len(block) * len(block.producers) for block in blocks), np.int64), 0
        for block in blocks:
            for ids in block.producers.values():
                producers = self.number.take(ids)
                inner = producers >= 0
                producers, readers = producers[inner], self.number[block.ids][inner]
                self.waiting[self.number[block.start] :][: len(block)] += inner
                np.add.at(self.fanout, producers, np.int32(1))
                edges[filled : (filled := filled + len(readers))] = producers.astype(np.int64) << 32 | readers
        edges[:filled].sort()
        self.readers = edges[:filled].astype(np.int32)
        self.first_reader = self.fanout.cumsum(dtype=np.int64) - self.fanout
        self.wave = np.full(count, -1, np.int32)

    def run(self) -> Integers:
        ready, wave = np.flatnonzero(self.waiting == 0), 0
        while len(ready):
            ready, wave = (self._narrow if len(ready) < _NARROW else self._wide)(ready, wave)
        if self.wave.min() < 0:
            raise self._cycle()
        return self.wave

    def _wide(self, ready: Integers, wave: int) -> tuple[Integers, int]:
        self.wave[ready] = wave
        fanout = self.fanout.take(ready).astype(np.intp)
        readers = self.readers.take(ragged_range(self.first_reader.take(ready), fanout)).astype(np.intp)
        np.maximum.at(self.earliest, readers, (self.earliest.take(ready) + 1).repeat(fanout))
        np.subtract.at(self.waiting, readers, np.int32(1))
        ready = readers[self.waiting.take(readers) == 0]
        # A reader of two values in this wave is listed twice: keep the mention whose ticket sticks.
        self.waiting[ready] = tickets = np.arange(len(ready), dtype=np.int32)
        return ready[self.waiting.take(ready) == tickets], wave + 1

    def _narrow(self, ready: Integers, wave: int) -> tuple[Integers, int]:
        arrays = self.wave, self.earliest, self.waiting, self.readers, self.first_reader, self.fanout
        waves, earliest, waiting, readers, first_reader, fanout = (array.data for array in arrays)
        current = ready.tolist()
        while 0 < len(current) < _NARROW:
            following = []
            for value in current:
                waves[value] = wave
                after, first = earliest[value] + 1, first_reader[value]
                for reader in readers[first : first + fanout[value]]:
                    if earliest[reader] < after:
                        earliest[reader] = after
                    waiting[reader] = left = waiting[reader] - 1
                    if not left:
                        following.append(reader)
            current, wave = following, wave + 1
        return np.array(current, np.intp), wave

    def _cycle(self) -> SpecError:
        """Every value that never fired reads another such value, so following them must come round."""
        stuck = np.append(self.wave < 0, False)[self.number]
        path: dict[int, Tap] = {}
        value = int(stuck.argmax())
        while value not in path:
            block = self.lattice.block_of(value)
            reads = ((tap, int(ids[value - block.start])) for tap, ids in block.producers.items())
            path[value], value = next(read for read in reads if stuck[read[1]])
        cycle = [*list(path)[list(path).index(value) :], value]
        lines = [f"  {value_text(*self.lattice.locate(value))}"]
        for reader, producer in pairwise(cycle):
            tap = path[reader]
            line = f" on line {tap.position.line}" if tap.position else ""
            lines.append(f"  reads {value_text(*self.lattice.locate(producer))}, by {tap}{line}")
        repair = "\n".join(
            [*lines, "Change one of these taps, so that it reads an earlier value or an input."]
        )
        return SpecError(f"a cycle: {lines[0].strip()} depends on itself", path[value].position, repair)
