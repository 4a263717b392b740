"""Values in an order in which they can fire, and the means to fire them with no Python loop.

An equation becomes a chain of lazy `map`s that fires one turn whenever it is asked for an item. Being lazy,
each turn reads what the turns before it wrote.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import repeat
from operator import getitem, setitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.execution.lattice import Block, Lattice
from sure_core.model import Equation
from sure_core.polyhedra import Integers, chunks

__all__ = ["LEAST_BATCH", "Batch", "Numbering", "Turns", "Waves"]

Numbering = Callable[[Block[Equation], slice], Integers]
"""The wave of each point in a chunk of a block: above that of any that it reads. The first is 0."""

Stream = Callable[[Block[Equation], "Turns"], Iterator[Any]]
"""Fires one of the turns for each item that it gives."""

LEAST_BATCH = 12  # from this many values, one call on arrays beats a call for each value


class Batch(IntEnum):
    """What one turn fires."""

    SINGLE = 0
    WAVE = 1  # an array of values that do not read one another
    LINE = 2  # an array of values of which each reads the one before, through the block's link


class Turns:
    """One block's batches of one kind, from a stretch of the order: their positions, laid end to end."""

    def __init__(self, kind: Batch, positions: Integers, sizes: Integers) -> None:
        self.kind, self.positions, self.single = kind, positions, kind is Batch.SINGLE
        stops = [] if self.single else sizes.cumsum().tolist()
        self._slices = list(map(slice, [0, *stops], stops))

    def deal(self, values: Any) -> Iterable[Any]:
        """Each turn's share of an array that is parallel to `positions`, or a lone number in every turn."""
        if not np.ndim(values):
            lone = np.asarray(values)
            return repeat(_items(lone)[()] if self.single else lone)
        return _items(values) if self.single else map(getitem, repeat(values), self._slices)

    def read(self, cells: NDArray[Any], addresses: Integers) -> Iterator[Any]:
        """What each turn finds at its addresses."""
        return map(getitem, *self._places(cells, addresses))

    def write(self, cells: NDArray[Any], addresses: Integers, values: Iterable[Any]) -> Iterator[None]:
        """Store each turn's values."""
        return map(setitem, *self._places(cells, addresses), values)

    def _places(self, cells: NDArray[Any], addresses: Integers) -> tuple[Iterable[Any], Iterable[Any]]:
        memory = _items(cells) if self.single else cells
        return repeat(memory), self.deal(addresses.astype(np.intp, copy=False))


def _items(array: NDArray[Any]) -> Any:
    """The array, giving Python's own numbers where those round the same way, for they are much quicker."""
    return array.data if array.dtype == np.float64 or array.dtype.kind == "i" else array


class Waves:
    """The values of some blocks, sorted by wave, and cut into batches from one block each.

    `inner` has the taps that read these blocks; what any other reads is known before the first wave.
    `links` has the tap by which a block reads itself, where there is just one.
    """

    def __init__(self, lattice: Lattice, blocks: Sequence[Block[Equation]], wave: Numbering) -> None:
        self.blocks = sorted(blocks, key=lambda block: block.start)
        self._starts = np.array([block.start for block in self.blocks], np.int32)
        reads, own = lattice.pieces_read, set(blocks)
        self.inner = {b: [tap for tap, pieces in reads[b].items() if own & {*pieces}] for b in blocks}
        loops = {b: [tap for tap, pieces in reads[b].items() if b in pieces] for b in blocks}
        self.links = {block: taps[0] for block, taps in loops.items() if len(taps) == 1}

        keys, filled = np.empty(sum(map(len, blocks)), np.int64), 0
        for block in blocks:
            for part in chunks(len(block)):
                ids = np.arange(block.start + part.start, block.start + part.stop, dtype=np.int64)
                keys[filled:][part] = wave(block, part).astype(np.int64) << 32 | ids
            filled += len(block)
        keys.sort()
        self._ids, self._joins = keys.astype(np.int32), np.empty(filled, np.int8)
        # Each stretch builds every block's stream anew, so many blocks need long stretches.
        self._stretches = list(chunks(filled, 128 * len(blocks) if len(blocks) > 256 else None))
        for part in self._stretches:
            self._joins[part] = self._join(self._ids[part], keys[part] >> 32)

    def _owners(self, ids: Integers) -> Integers:
        return self._starts[1:].searchsorted(ids, "right")

    def _join(self, ids: Integers, waves: Integers) -> Integers:
        """How each value belongs with the one before it: in a `WAVE`, in a `LINE`, or else not at all."""
        owners, joins = self._owners(ids), np.zeros(len(ids) + 1, np.int8)
        alike = owners[1:] == owners[:-1]
        joins[1:-1][alike & (waves[1:] == waves[:-1])] = Batch.WAVE
        lone = 1 + np.flatnonzero(alike & (joins[:-2] | joins[1:-1] | joins[2:] == 0))
        for owner in np.flatnonzero(np.bincount(owners[lone]) >= LEAST_BATCH).tolist():
            if tap := self.links.get(block := self.blocks[owner]):
                at = lone[owners[lone] == owner]
                joins[at[block.producers[tap][ids[at] - block.start] == ids[at - 1]]] = Batch.LINE
        return joins[:-1]

    def fire(self, stream: Stream, scans: Container[Block[Equation]]) -> None:
        """Fire every value in order. Only the blocks in `scans` are given lines."""
        scanning = np.array([block in scans for block in self.blocks])
        for part in self._stretches:
            ids, joins = self._ids[part], self._joins[part]
            heads = np.flatnonzero(joins == 0)
            sizes, owners = np.diff(heads, append=len(ids)), self._owners(ids[heads])
            kinds = joins.take(heads + 1, mode="clip")
            kinds[(sizes < LEAST_BATCH) | (kinds == Batch.LINE) & ~scanning[owners]] = Batch.SINGLE
            lanes = len(Batch) * owners + kinds
            lane_of_value, running = lanes.repeat(sizes), np.empty(len(Batch) * len(self.blocks), object)
            for lane in (used := np.flatnonzero(np.bincount(lanes)).tolist()):
                block, kind = self.blocks[lane // len(Batch)], Batch(lane % len(Batch))
                positions = (ids[lane_of_value == lane] - block.start).astype(np.intp)
                running[lane] = stream(block, Turns(kind, positions, sizes[lanes == lane]))
            if len(used) == 1:
                deque(running[used[0]], 0)
            else:
                deque(map(next, running[lanes.repeat(np.where(kinds, 1, sizes))].tolist()), 0)
