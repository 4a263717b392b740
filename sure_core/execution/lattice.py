"""A system unfolded at one size: an integer id for every value, and the ids that every tap reads."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from sure_core.errors import MAX_INTEGER, LimitError, SpecError, nearest
from sure_core.execution.domains import face_normal, loop_nests
from sure_core.model import (
    Dependence,
    Equation,
    Face,
    InputFace,
    OutputFace,
    System,
    Tap,
    once_per_system,
    value_text,
    vector_text,
)
from sure_core.model.dependences import dependences_of
from sure_core.polyhedra import Integers, Point, Points, Row, chunks, dot
from sure_core.polyhedra.affine import is_whole, weighted_sum

__all__ = ["Block", "Lattice", "PointIndex", "unfold"]

MISSING, AMBIGUOUS = -1, -2
_MOST_SLOTS_PER_POINT = 7

Definition = TypeVar("Definition", bound=Equation | Face, covariant=True)


class PointIndex:
    """A table over the box that the loops make around some sets of points, with an id in each slot.

    A point's key is its offset in the box, an affine form, so a tap's keys are affine too.
    When the box is mostly empty, as it is around a diagonal, only the keys in use get a slot.
    """

    def __init__(self, regions: Sequence[Points]) -> None:
        self._counters, regions = regions[0].loops.counters, [region for region in regions if len(region)]
        spans = [
            [end for region in regions for end in region.extremes((c, 0))] or [0] for c in self._counters
        ]
        self._low, self._high = list(map(min, spans)), list(map(max, spans))
        extents = [high - low + 1 for low, high in zip(self._low, self._high, strict=True)]
        strides = [math.prod(extents[loop + 1 :]) for loop in range(len(extents))]
        places = [(counter, -low) for counter, low in zip(self._counters, self._low, strict=True)]
        self.key = weighted_sum(places, strides, len(strides))
        self._keys: Integers | None = None
        slots = math.prod(extents)
        if slots > _MOST_SLOTS_PER_POINT * sum(map(len, regions)) + 4096:
            self._keys = np.sort(
                np.concatenate([region.apply(self.key) for region in regions]), kind="stable"
            )
            slots = len(self._keys)
        self.table = np.full(slots + 1, MISSING, np.int32)  # the spare slot answers for every absent key

    def slots(self, keys: Integers) -> Integers:
        """Where in `table` each key lives."""
        if self._keys is None:
            return keys
        slots = self._keys.searchsorted(keys)
        slots[self._keys.take(slots, mode="clip") != keys] = -1
        return slots

    def ids(self, keys: Integers) -> Integers:
        """The id under each key, or `MISSING`, or `AMBIGUOUS`."""
        return self.table.take(self.slots(keys))

    def read(self, points: Points, rows: Sequence[Row]) -> Integers:
        """The ids at the image of each point under an affine map."""
        slopes, offset = weighted_sum(rows, self.key[0], len(rows))
        ids, key = np.empty(len(points), np.int32), (slopes, offset + self.key[1])
        counts = (weighted_sum(rows, counter, len(rows)) for counter in self._counters)
        limits = zip(counts, self._low, self._high, strict=True) if len(points) else ()
        strays = [
            (row, low, high)
            for row, low, high in limits
            if not low <= (span := points.extremes(row))[0] <= span[1] <= high
        ]
        for part in chunks(len(points)):
            keys = points.apply(key, part)
            for row, low, high in strays:
                coordinate = points.apply(row, part)
                keys[(coordinate < low) | (coordinate > high)] = -1
            ids[part] = self.ids(keys)
        return ids


@dataclass(eq=False)
class Block(Generic[Definition]):
    """The values that one equation or face defines. The value at `points[k]` has the id `start + k`."""

    definition: Definition
    points: Points
    start: int = 0
    dependences: dict[Tap, Dependence] = field(default_factory=dict)
    producers: dict[Tap, Integers] = field(default_factory=dict)  # per tap, the id read at each point

    def __len__(self) -> int:
        return len(self.points)

    @property
    def ids(self) -> slice:
        """This block's part of any array that is indexed by id."""
        return slice(self.start, self.start + len(self.points))


class Lattice:
    """Every value of a system, and every dependence. Make one with `unfold`.

    Ids below `work` are computed, with each variable's side by side; ids from there to `size` are inputs.
    `equations`, `inputs` and `outputs` have one block for each of the system's, in the same order.
    """

    def __init__(self, system: System) -> None:
        nests = loop_nests(system)
        self.domain = nests[system.domain].points
        self.equations = [Block(e, nests[system.domain + e.domain].points) for e in system.equations]
        self.inputs = [Block(face, nests[face.domain].points) for face in system.inputs]
        self.outputs = [Block(face, nests[face.domain].points) for face in system.outputs]
        self.normals = {face: face_normal(system, face, self.domain) for face in system.faces}

        sources: dict[str, list[Block[Equation | InputFace]]] = {}
        self._by_id: list[Block[Equation | InputFace]] = [*self.equations, *self.inputs]
        for block in self._by_id:
            sources.setdefault(block.definition.variable, []).append(block)
        turn = {variable: place for place, variable in enumerate(sources)}
        self._by_id[: len(self.equations)] = sorted(self.equations, key=lambda b: turn[b.definition.variable])
        self.size = 0
        self.variables: dict[str, slice] = {}  # the ids of each variable's computed values
        for block in self._by_id:
            block.start, self.size = self.size, self.size + len(block)
            if isinstance(block.definition, Equation):
                first = sources[block.definition.variable][0].start
                self.variables[block.definition.variable] = slice(first, self.size)
        self.work = sum(map(len, self.equations))

        self.sources = sources  # the equations and input faces of each variable
        indices = {variable: self.index(blocks) for variable, blocks in sources.items()}  # refuses overlaps
        readers: list[Block[Equation | OutputFace]] = [*self.equations, *self.outputs]
        for reader in readers:
            reader.dependences = dependences_of(system, reader.definition)
            for tap, dependence in reader.dependences.items():
                reader.producers[tap] = self._resolve(system, indices[tap.variable], reader, dependence)

    @cached_property
    def _indices(self) -> dict[str, PointIndex]:
        """Made again only if a point is looked up: a run needs ids alone, and these are large."""
        return {variable: self.index(blocks) for variable, blocks in self.sources.items()}

    def block_of(self, value: int) -> Block[Equation | InputFace]:
        """The block that holds an id."""
        return self._by_id[bisect_right(self._by_id, value, key=lambda block: block.start) - 1]

    @cached_property
    def pieces_read(self) -> dict[Block[Equation], dict[Tap, list[Block[Equation]]]]:
        """For each equation and each of its taps, the equations that compute what it reads."""
        return {b: {tap: self._equations_of(ids) for tap, ids in b.producers.items()} for b in self.equations}

    def _equations_of(self, ids: Integers) -> list[Block[Any]]:
        """The equations that compute some of these values. Trying every piece in turn would be quadratic."""
        found = set()
        for part in chunks(len(ids)):
            left = ids[part][ids[part] < self.work]
            while len(left):
                found.add(block := self.block_of(int(left[0])))
                left = left[(left < block.start) | (left >= block.ids.stop)]
        return sorted(found, key=lambda block: block.start)

    def locate(self, value: int) -> tuple[str, Point]:
        """The variable and the point of an id."""
        block = self.block_of(value)
        return block.definition.variable, block.points[value - block.start]

    def id_of(self, variable: str, point: Sequence[int]) -> int:
        """The id of a variable's value at a point."""
        if not isinstance(variable, str) or variable not in self.sources:
            raise SpecError(f"there is no variable '{variable}'", repair=nearest(str(variable), self.sources))
        if not all(map(is_whole, point)):
            repair = f"Give one integer for each index, as in {variable!r}{', 0' * len(self.domain.step)}."
            raise SpecError(f"a point is made of integers, and {tuple(point)!r:.60} is not", repair=repair)
        if len(point) == len(self.domain.step) and max(map(abs, point)) <= MAX_INTEGER:
            column = np.array(point, np.int64)[:, None]
            alone = Points(column, np.ones(1, np.int64), self.domain.loops)
            value = int(self._indices[variable].read(alone, [((0,) * len(point), int(x)) for x in point])[0])
            if value >= 0:
                return value
        raise SpecError(f"no one equation or input face gives {value_text(variable, point)}")

    def coordinates(self) -> Integers:
        """The point of every id, as [size, rank]."""
        return np.concatenate([block.points.coordinates() for block in self._by_id])

    def index(self, blocks: Sequence[Block[Equation | InputFace]]) -> PointIndex:
        """The index of some of a variable's blocks. An equation wins over a face; two faces are ambiguous."""
        index = PointIndex([block.points for block in blocks])
        for block, part in ((each, part) for each in blocks for part in chunks(len(each))):
            slots = index.slots(block.points.apply(index.key, part))
            ids = np.arange(block.start + part.start, block.start + part.stop, dtype=np.int32)
            if block is not blocks[0] and (taken := (held := index.table[slots]) != MISSING).any():
                if isinstance(block.definition, Equation):
                    raise self._overlap(block, int(held[taken.argmax()]))
                ids[taken] = np.where(held[taken] < self.work, held[taken], AMBIGUOUS)
            index.table[slots] = ids
        return index

    def _overlap(self, block: Block[Equation | InputFace], value: int) -> SpecError:
        lines = _lines([self.block_of(value), block])
        cause = f"two equations{lines} both define {value_text(*self.locate(value))}"
        return SpecError(cause, block.definition.position, "Remove one, or give them disjoint sub-domains.")

    def _resolve(
        self, system: System, index: PointIndex, reader: Block[Equation | OutputFace], dependence: Dependence
    ) -> Integers:
        tap = dependence.tap
        try:
            ids = index.read(reader.points, dependence.rows)
        except LimitError as error:
            raise LimitError(error.cause, tap.position, error.repair) from None
        if ids.min(initial=0) >= 0:
            return ids
        first = int((ids < 0).argmax())
        point = reader.points[first]
        source = dependence.source(point)
        read = f"{tap} at {vector_text(point)} reads {value_text(tap.variable, source)}"
        if ids[first] == MISSING:
            repair = f"Add an input face for {tap.variable} that holds this point, or change the tap."
            if any(dot(slopes, point) + offset < 0 for slopes, offset in system.inequalities(system.domain)):
                repair = (
                    "This face lies outside the domain. Move it onto the domain's edge, or read back inside."
                )
            raise SpecError(f"{read}, which no equation or input face covers", tap.position, repair)
        holders = [
            b for b in self.sources[tap.variable] if (b.points.coordinates() == source).all(axis=1).any()
        ]
        cause = f"{read}, which two input faces{_lines(holders[:2])} cover"
        raise SpecError(cause, tap.position, "Narrow one face, so that exactly one holds this point.")


def _lines(blocks: Sequence[Block[Equation | InputFace]]) -> str:
    lines = [str(block.definition.position.line) for block in blocks if block.definition.position]
    return f", on lines {' and '.join(lines)}," if len(lines) == len(blocks) else ""


@once_per_system
def unfold(system: System) -> Lattice:
    """The system's lattice at its current size. Raises `SpecError` for any fault in its geometry."""
    return Lattice(system)
