"""Which cell computes each index point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from sure_core.errors import SpecError
from sure_core.execution import unfold
from sure_core.model import System, vector_text
from sure_core.polyhedra import Integers, Point, dot, primitive, units
from sure_core.polyhedra.affine import null_space

__all__ = ["Allocation", "AllocationLike", "as_allocation", "number_cells"]

AllocationLike = Iterable[int] | Iterable[Iterable[int]]


@dataclass(frozen=True)
class Allocation:
    """The point p goes to the cell `matrix·p`. A projection's cells each take a line along `direction`."""

    matrix: tuple[Point, ...]
    direction: Point | None
    folded: bool  # whether a cell takes a whole plane of points, or more

    def __call__(self, vector: Point) -> Point:
        return tuple(dot(row, vector) for row in self.matrix)

    def __str__(self) -> str:
        if self.direction:
            return f"the projection along {vector_text(self.direction)}"
        return f"the allocation {' '.join(map(vector_text, self.matrix))}"


def _integers(vector: Any, system: System) -> Point:
    given = tuple(vector) if isinstance(vector, Iterable) else ()
    if len(given) != system.rank or not all(isinstance(component, Integral) for component in given):
        cause = f"a projection, or a row of an allocation, is {system.rank} integers here, not {vector!r:.60}"
        raise SpecError(cause, repair=f"Give one integer for each of {', '.join(system.indices)}.")
    return tuple(map(int, given))


def as_allocation(system: System, given: AllocationLike) -> Allocation:
    """An allocation, from a direction to project along or from the rows of a matrix."""
    rows: Sequence[Any] = list(given) if isinstance(given, Iterable) else []
    if not rows or not isinstance(rows[0], Iterable):
        direction = _integers(tuple(rows) or given, system)
        if not any(direction):
            raise SpecError(
                "a projection needs a direction, and zero has none", repair="Make one component 1."
            )
        direction = primitive(direction)
        return Allocation(tuple(null_space([direction], system.rank)), direction, False)
    matrix = tuple(_integers(row, system) for row in rows)
    shared = null_space(matrix, system.rank)
    if len(shared) > 1:  # an axis on which the domain is one point thick adds nothing to a cell's share
        low, high = unfold(system).domain.box
        axes = units(system.rank)
        shared = null_space(
            [*matrix, *(axes[a] for a in range(system.rank) if low[a] == high[a])], system.rank
        )
    return Allocation(matrix, shared[0] if len(shared) == 1 else None, len(shared) > 1)


def number_cells(system: System, allocation: Allocation) -> tuple[Integers, Integers]:
    """The position of each cell, as [cells, dimensions], and the cell of each computed value, by id."""
    lattice = unfold(system)
    columns = np.zeros((len(allocation.matrix), lattice.work), np.int64)
    cell_of = np.zeros(lattice.work, np.int64)
    member = np.zeros(min(1, lattice.work), np.intp)
    for column, row in zip(columns, allocation.matrix, strict=True):
        for block in lattice.equations:
            column[block.ids] = block.points.apply((row, 0))
        # Ranks, not coordinates, are combined, so that a huge matrix cannot overflow the key.
        levels, rank = np.unique(column, return_inverse=True)
        _, member, cell_of = np.unique(cell_of * len(levels) + rank, return_index=True, return_inverse=True)
    return columns[:, member].T, cell_of.astype(np.int64)
