"""Fires equations into a memory: in a given order, or by scanning along chains."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sure_core.execution.arithmetic import Arithmetic, Formula
from sure_core.execution.numbers import Array
from sure_core.model import Apply, Block, Equation, Expression, Integers, Tap
from sure_core.model.expressions import taps
from sure_core.model.points import chunks
from sure_core.timing.stages import Chains, accumulate

__all__ = ["Memory"]

_WIDE = 8  # from this many points, one call on arrays beats a call for each point
_SCANNABLE = {"+", "-", "*", "/", "min", "max"}
_COMMUTATIVE = {"+", "*", "min", "max"}


class Memory:
    """One cell for each id, and the means to fill the cells."""

    def __init__(self, arithmetic: Arithmetic, cells: Array) -> None:
        self.arithmetic, self.cells = arithmetic, cells

    def addresses(self, ids: Integers) -> Integers:
        """The cells that hold some values."""
        return ids

    def writer(self, block: Block[Equation]) -> Callable[[Any, Any], None]:
        """A function that stores values, given their positions in the block."""
        return self.cells[block.ids].__setitem__

    def formula(self, body: Expression, block: Block[Any], scalar: bool = False) -> Formula:
        """Part or all of a block's body, reading its taps from this memory."""
        cells = self.cells

        def read(tap: Tap) -> Formula:
            addresses = self.addresses(block.producers[tap])
            if scalar:
                view = addresses.data
                return lambda at: cells[view[at]]
            return lambda at: cells.take(addresses[at])

        return self.arithmetic.formula(body, block, read, scalar=scalar)

    def fire_together(self, block: Block[Equation]) -> None:
        """Fire every point of a block."""
        write, formula = self.writer(block), self.formula(block.definition.body, block)
        for part in chunks(len(block)):
            write(part, formula(part))

    def fire_in_waves(self, blocks: Sequence[Block[Equation]], waves: Integers) -> None:
        """Fire wave by wave. `waves` numbers each value of the blocks, laid end to end."""
        on_arrays = [self.formula(block.definition.body, block) for block in blocks]
        on_scalars = [self.formula(block.definition.body, block, scalar=True) for block in blocks]
        writers = list(map(self.writer, blocks))
        for positions, owners, stops in _batches(blocks, waves):
            singles, start = positions.data, 0
            for owner, stop in zip(owners.tolist(), stops.tolist(), strict=True):
                if stop - start >= _WIDE:
                    batch = positions[start:stop]
                    writers[owner](batch, on_arrays[owner](batch))
                    start = stop
                while start < stop:
                    position = singles[start]
                    writers[owner](position, on_scalars[owner](position))
                    start += 1

    def fire_chains(self, chains: Chains) -> None:
        """Copy or accumulate along whole lines where the body allows, else step along them."""
        block, write = chains.block, self.writer(chains.block)
        fold = _as_fold(block.definition.body, chains.tap)
        if fold is None:
            waves = np.empty(len(block), np.int32)
            for start, bundle in chains.bundles:
                waves[bundle] = np.arange(start, start + len(bundle), dtype=np.int32)[:, None]
            self.fire_in_waves([block], waves)
            return
        operator, terms = fold
        seed, *addends = (self.formula(expression, block) for expression in [chains.tap, *terms])
        for _, bundle in chains.bundles:
            positions = bundle.astype(np.intp)
            if not terms:
                write(positions, seed(positions[0]))
                continue
            # The seed, then each point's terms in the order written, so that rounding matches a plain loop.
            rows = np.empty((1 + len(bundle) * len(terms), bundle.shape[1]), self.cells.dtype)
            rows[0] = seed(positions[0])
            for place, addend in enumerate(addends, 1):
                rows[place :: len(terms)] = addend(positions)
            accumulate(self.arithmetic.numbers.on_arrays[operator], rows)  # type: ignore[arg-type]
            write(positions, rows[len(terms) :: len(terms)])


def _batches(
    blocks: Sequence[Block[Equation]], waves: Integers
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Positions sorted by wave and block, a chunk at a time, with each batch's block and where it stops."""
    shift = max(map(len, blocks)).bit_length()
    keys, filled = waves.astype(np.int64), 0
    keys *= len(blocks) << shift
    for owner, block in enumerate(blocks):
        for part in chunks(len(block)):
            keys[filled:][part] += np.arange(part.start, part.stop, dtype=np.int64) + (owner << shift)
        filled += len(block)
    keys.sort()
    for part in chunks(len(keys)):
        batches = keys[part] >> shift
        cuts = np.flatnonzero(np.append(batches[1:] != batches[:-1], True))
        yield (keys[part] & (1 << shift) - 1).astype(np.intp), batches[cuts] % len(blocks), cuts + 1


def _as_fold(body: Expression, tap: Tap) -> tuple[str, list[Expression]] | None:
    """Read a body as `tap ∘ t₁ ∘ t₂ ...` for one operator ∘, with no term that reads the tap."""
    steps: list[tuple[str, Expression]] = []
    while isinstance(body, Apply) and body.operator in _SCANNABLE:
        left, right = body.operands
        if tap in taps(right):
            if tap in taps(left) or body.operator not in _COMMUTATIVE:
                return None
            left, right = right, left
        # a - b is a + (-b) to the last bit, so sums may mix both.
        steps.insert(0, ("+", Apply("neg", (right,))) if body.operator == "-" else (body.operator, right))
        body = left
    operators = {operator for operator, _ in steps}
    return (
        (min(operators, default=""), [term for _, term in steps])
        if body == tap and len(operators) < 2
        else None
    )
