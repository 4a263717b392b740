"""Orders a tangle by nested loops, without visiting its values.

A loop along an axis that no read runs against settles the reads that cross from one turn to another.
The rest split into smaller groups, each ordered in the same way, until one small τ settles all that are left.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sure_core.model import Block, Equation, Row, System, Tap, unfold
from sure_core.model.affine import weighted_sum
from sure_core.model.graph import arc_of, components
from sure_core.model.points import apply_rows, chunks
from sure_core.timing.waves import Numbering

__all__ = ["nested_order"]

_FARTHEST = 2**28  # coordinates and wave numbers stay far enough below 2^63 to be multiplied together
_MOST_WAVES = 2**30


class _Read(NamedTuple):
    reader: int
    producer: int
    tap: Tap


class _Order(NamedTuple):
    """A function for each block, by number, whose values lie in `range(span)`."""

    span: int
    rows: dict[int, Row]


def nested_order(system: System, blocks: Sequence[Block[Equation]]) -> Numbering | None:
    """Waves from one affine function for each block, or None if loops cannot order these blocks."""
    lattice, numbers = unfold(system), {block: number for number, block in enumerate(blocks)}
    if np.abs(lattice.domain.box).max() > _FARTHEST:
        return None
    taus = _small_vectors(system.rank)
    axes = np.flatnonzero(np.abs(taus).sum(axis=1) == 1).tolist()
    lows, highs = (np.array([sign * _least(sign * taus, b.points.ends) for b in blocks]) for sign in (1, -1))
    slack = {
        _Read(numbers[block], numbers[piece], tap): _slack(system, block, tap, taus)
        for block in blocks
        for tap, pieces in lattice.pieces_read[block].items()
        for piece in pieces
        if piece in numbers
    }

    @cache
    def in_turn(members: tuple[int, ...], reads: tuple[_Read, ...]) -> _Order | None:
        """Each strongly connected group, one after another."""
        span, rows = 0, dict[int, Row]()
        sources: dict[int, list[int]] = {member: [] for member in members}
        for read in reads:
            sources[read.reader].append(read.producer)
        for group in components(sources):
            inside = tuple(read for read in reads if read.reader in group and read.producer in group)
            order = looped(tuple(group), inside) if inside else _Order(1, {group[0]: ((0,) * system.rank, 0)})
            if order is None:
                return None
            rows |= {member: (slopes, offset + span) for member, (slopes, offset) in order.rows.items()}
            span += order.span
        return _Order(span, rows)

    def looped(members: tuple[int, ...], reads: tuple[_Read, ...]) -> _Order | None:
        """The shortest order that begins with a loop over the whole group."""
        low, least = lows[list(members)].min(axis=0), np.min([slack[read] for read in reads], axis=0)
        extents = highs[list(members)].max(axis=0) - low + 1
        settling = np.flatnonzero(least > 0)
        choices = [axis for axis in axes if least[axis] == 0]
        orders = []
        for choice in [*settling[extents[settling].argsort(kind="stable")[:1]], *choices]:
            left = tuple(read for read in reads if slack[read][choice] == 0)
            if len(left) < len(reads) and (body := in_turn(members, left)):
                turn = tuple(taus[choice].tolist()), -int(low[choice])
                rows = {
                    n: weighted_sum([turn, row], [body.span, 1], system.rank) for n, row in body.rows.items()
                }
                orders.append(_Order(int(extents[choice]) * body.span, rows))
        return min(orders, key=lambda order: order.span, default=None)

    order = in_turn(tuple(numbers.values()), tuple(slack))
    if order is None or order.span > _MOST_WAVES:
        return None
    return lambda block, part: block.points.apply(order.rows[numbers[block]], part)


@cache
def _small_vectors(rank: int) -> NDArray[np.int64]:
    return np.array(list(product((0, 1, -1, 2, -2)[: 5 if rank < 4 else 3], repeat=rank))[1:], np.int64)


def _least(taus: NDArray[np.int64], vectors: NDArray[Any]) -> Any:
    """The least product of each τ with any of the vectors, given as [rank, vectors]."""
    return np.min([(taus @ vectors[:, part]).min(axis=1) for part in chunks(vectors.shape[1], 1024)], axis=0)


def _slack(system: System, block: Block[Equation], tap: Tap, taus: NDArray[np.int64]) -> Any:
    """For each τ, the fewest steps by which a block's points follow the points that a tap reads."""
    arc, ends = arc_of(system, "", tap), block.points.ends
    ends = ends[:, :1] if arc.uniform else ends
    gaps = ends - apply_rows(system.bind(tap.subscripts), ends)
    return _least(taus, gaps) if np.abs(gaps).max() <= _FARTHEST else np.full(len(taus), -1)
