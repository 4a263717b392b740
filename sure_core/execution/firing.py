"""Fires equations into a memory: in a given order, or by scanning along chains."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from typing import Any, cast

import numpy as np

from sure_core.execution.arithmetic import Arithmetic, Formula
from sure_core.execution.dtypes import Array
from sure_core.execution.folds import as_fold
from sure_core.execution.lattice import Block, unfold
from sure_core.execution.stages import Chains
from sure_core.execution.waves import Batch, Turns, Waves
from sure_core.model import Apply, Equation, Expression, Tap, taps
from sure_core.polyhedra import Integers, chunks

__all__ = ["Memory"]


class Memory:
    """One cell for each id, and the means to fill the cells."""

    def __init__(self, arithmetic: Arithmetic, cells: Array) -> None:
        self.arithmetic, self.cells = arithmetic, cells

    def addresses(self, ids: Integers) -> Integers:
        """The cells that hold some values."""
        return ids

    def store(self, block: Block[Equation], turns: Turns, values: Iterable[Any]) -> Iterator[Any]:
        """Write each turn's values."""
        return turns.write(self.cells[block.ids], turns.positions, values)

    def formula(self, body: Expression, block: Block[Any], scalar: bool = False) -> Formula:
        """Part or all of a block's body, reading its taps from this memory."""

        def read(tap: Tap) -> Formula:
            ids = block.producers[tap]
            return lambda at: self.cells.take(self.addresses(ids[at]))

        return self.arithmetic.formula(body, block, read, scalar=scalar)

    def fire_together(self, block: Block[Equation]) -> None:
        """Fire every point of a block."""
        formula = self.formula(block.definition.body, block)
        for part in chunks(len(block)):
            self.cells[block.ids][part] = formula(part)

    def fire_in_waves(self, waves: Waves) -> None:
        """Fire wave by wave."""
        folds = {b: fold for b, tap in waves.links.items() if (fold := as_fold(b.definition.body, tap))}
        stream_of = cache(lambda node, block: self._stream(node, block, waves.inner[block]))

        def stream(block: Block[Equation], turns: Turns) -> Iterator[Any]:
            if turns.kind is not Batch.LINE:
                return self.store(block, turns, stream_of(block.definition.body, block)(turns))
            scan, terms = partial(folds[block].scan, self.arithmetic.numbers), folds[block].terms
            operands = (stream_of(node, block)(turns) for node in (waves.links[block], *terms))
            return self.store(block, turns, map(scan, *operands))

        waves.fire(stream, folds)

    def _stream(
        self, node: Expression, block: Block[Equation], inner: Collection[Tap]
    ) -> Callable[[Turns], Iterable[Any]]:
        """A node's value in each turn. One that reads none of the `inner` taps is computed beforehand."""
        if not any(tap in inner for tap in taps(node)):
            formula = self.formula(node, block)
            return lambda turns: turns.deal(formula(turns.positions))
        if isinstance(node, Apply):
            numbers = self.arithmetic.numbers
            operands = [self._stream(operand, block, inner) for operand in node.operands]
            return lambda turns: map(
                (numbers.on_scalars if turns.single else numbers.on_arrays)[node.operator],
                *(operand(turns) for operand in operands),
            )
        ids = block.producers[cast(Tap, node)]
        return lambda turns: turns.read(self.cells, self.addresses(ids[turns.positions]))

    def fire_chains(self, chains: Chains) -> None:
        """Copy or accumulate along whole lines where the body allows, else step along them."""
        block, own = chains.block, self.cells[chains.block.ids]
        if not (fold := as_fold(block.definition.body, chains.tap)):
            waves = np.empty(len(block), np.int32)
            for start, bundle in chains.bundles:
                waves[bundle] = np.arange(start, start + len(bundle), dtype=np.int32)[:, None]
            self.fire_in_waves(Waves(unfold(self.arithmetic.system), [block], lambda _, part: waves[part]))
            return
        before, *addends = (self.formula(node, block) for node in (chains.tap, *fold.terms))
        for _, bundle in chains.bundles:
            positions = bundle.astype(np.intp)
            seeds = np.broadcast_to(before(positions[0]), bundle.shape)
            own[positions] = fold.scan(
                self.arithmetic.numbers, seeds, *(addend(positions) for addend in addends)
            )
