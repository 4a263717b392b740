"""Splits a system into stages that can run one after another, and finds the chains among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.model import Block, Equation, Integers, Lattice, System, Tap, unfold
from sure_core.model.graph import arc_of
from sure_core.model.points import apply_rows
from sure_core.model.polyhedra import inequalities
from sure_core.model.system import once_per_system

__all__ = ["Chains", "Parallel", "Stage", "Tangle", "accumulate", "stages"]


@dataclass(frozen=True)
class Parallel:
    """An equation that reads only earlier stages, so all its points can fire together."""

    block: Block[Equation]


@dataclass(frozen=True)
class Chains:
    """An equation that reads itself through one uniform tap, so its points form separate straight lines.

    Each bundle holds the lines of one length, as [place along the line, line] positions in the block.
    """

    block: Block[Equation]
    tap: Tap
    bundles: tuple[Integers, ...]


@dataclass(frozen=True)
class Tangle:
    """Equations that depend on one another in any other way."""

    blocks: tuple[Block[Equation], ...]


Stage = Parallel | Chains | Tangle


def accumulate(operation: np.ufunc, rows: NDArray[Any]) -> None:
    """Replace each row by `operation(row above, row)`, from the top down, looping along the shorter side."""
    if len(rows) > rows.shape[1]:
        operation.accumulate(rows, axis=0, out=rows, dtype=rows.dtype)
    else:
        for above, row in pairwise(rows):
            operation(above, row, out=row)


@once_per_system
def stages(system: System) -> tuple[Stage, ...]:
    """The strongly connected groups of equations, producers first."""
    lattice = unfold(system)
    blocks = list(filter(len, lattice.equations))
    pieces: dict[str, list[int]] = {}
    for number, block in enumerate(blocks):
        pieces.setdefault(block.definition.variable, []).append(number)
    reads = [
        [
            (piece, tap)
            for tap, ids in block.producers.items()
            for piece in pieces.get(tap.variable, [])
            if _within(ids, blocks[piece]).any()
        ]
        for block in blocks
    ]
    found: list[Stage] = []
    for group in _components([[piece for piece, _ in row] for row in reads]):
        block, inner = blocks[group[0]], [tap for piece, tap in reads[group[0]] if piece in group]
        if not inner:
            found.append(Parallel(block))
        elif len(group) == len(inner) == 1 and any(theta := arc_of(system, "", inner[0]).theta or ()):
            found.append(Chains(block, inner[0], tuple(_bundles(system, lattice, block, inner[0], theta))))
        else:
            found.append(Tangle(tuple(blocks[number] for number in sorted(group))))
    return tuple(found)


def _within(ids: Integers, block: Block[Equation]) -> NDArray[np.bool_]:
    return np.logical_and(ids >= block.start, ids < block.ids.stop)


def _components(successors: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Tarjan's strongly connected components, each after those that it points to. It does not recurse."""
    done = len(successors)
    low: dict[int, int] = {}
    open_nodes: list[int] = []
    path = [(-1, -1, iter(range(done)))]
    while path:
        node, place, ahead = path[-1]
        if (child := next(ahead, None)) is None:
            path.pop()
            if node >= 0 and low[node] == place:
                yield open_nodes[place:]
                low.update(dict.fromkeys(open_nodes[place:], done))
                del open_nodes[place:]
            node, child = path[-1][0] if path else -1, node
        elif child not in low:
            low[child] = len(open_nodes)
            path.append((child, len(open_nodes), iter(successors[child])))
            open_nodes.append(child)
        if node >= 0:
            low[node] = min(low[node], low[child])


def _bundles(
    system: System, lattice: Lattice, block: Block[Equation], tap: Tap, theta: Sequence[int]
) -> Iterator[Integers]:
    """Follow θ from each point that starts a line, as far as the first bound in its way."""
    heads = np.flatnonzero(~_within(block.producers[tap], block))
    starts = block.points.take(heads)
    lengths = np.full(len(heads), len(block), np.int64)
    for row in inequalities(system, system.domain + block.definition.domain):
        if (slope := sum(c * t for c, t in zip(row[0], theta, strict=True))) < 0:
            np.minimum(lengths, apply_rows([row], starts)[0] // -slope + 1, out=lengths)
    directory = lattice.directories[tap.variable]
    keys = apply_rows([directory.key], starts)[0]
    stride = sum(s * t for s, t in zip(directory.key[0], theta, strict=True))
    order = lengths.argsort(kind="stable")
    for lines in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        along = stride * np.arange(lengths[lines[0]], dtype=np.int64)
        yield directory.ids(along[:, None] + keys[lines]) - block.start
