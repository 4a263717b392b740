"""A system unfolded at one size: an integer id for every value, and the ids that every tap reads."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from sure_core.errors import LimitError, SpecError, check_size, nearest
from sure_core.execution.checks import face_normal
from sure_core.execution.index import AMBIGUOUS, MISSING, PointIndex
from sure_core.model import (
    Equation,
    Face,
    InputFace,
    OutputFace,
    System,
    Tap,
    once_per_system,
    taps,
    value_text,
    vector_text,
)
from sure_core.polyhedra import Domain, Integers, Point, Points, chunks
from sure_core.polyhedra.loops import LoopNest

__all__ = ["Block", "Lattice", "count_values", "unfold"]

Definition = TypeVar("Definition", bound=Equation | Face, covariant=True)


@dataclass(eq=False)
class Block(Generic[Definition]):
    """The values that one equation or face defines. The value at `points[k]` has the id `start + k`."""

    definition: Definition
    points: Points
    start: int = 0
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
        nests = _loop_nests(system)
        self.domain = nests[system.domain].points
        self.equations = [Block(e, nests[system.domain + e.domain].points) for e in system.equations]
        self.inputs = [Block(face, nests[face.domain].points) for face in system.inputs]
        self.outputs = [Block(face, nests[face.domain].points) for face in system.outputs]
        faces: tuple[Face, ...] = system.inputs + system.outputs
        self.normals = {face: face_normal(system, face, self.domain) for face in faces}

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
        _ = self.directories  # refuses equations that overlap, even if nothing reads them
        readers: list[Block[Equation | OutputFace]] = [*self.equations, *self.outputs]
        for reader in readers:
            reader.producers = {
                tap: self._resolve(system, reader, tap) for tap in taps(reader.definition.body)
            }

    @cached_property
    def directories(self) -> dict[str, PointIndex]:
        """Each variable's way from points to ids."""
        return {variable: self._index(blocks) for variable, blocks in self.sources.items()}

    def drop_directories(self) -> None:
        """Free their memory. They are made again if a point is looked up."""
        vars(self).pop("directories", None)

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
        if variable not in self.sources:
            raise SpecError(f"there is no variable '{variable}'", repair=nearest(variable, self.sources))
        if len(point) == len(self.domain.step):
            column = np.array(point, np.int64)[:, None]
            alone = Points(column, np.ones(1, np.int64), self.domain.loops)
            value = int(
                self.directories[variable].read(alone, [((0,) * len(point), int(x)) for x in point])[0]
            )
            if value >= 0:
                return value
        raise SpecError(f"no one equation or input face gives {value_text(variable, point)}")

    def coordinates(self) -> Integers:
        """The point of every id, as [size, rank]."""
        return np.concatenate([block.points.coordinates() for block in self._by_id])

    def _index(self, blocks: Sequence[Block[Equation | InputFace]]) -> PointIndex:
        """One variable's directory. An equation wins over a face; two faces at a point are ambiguous."""
        directory = PointIndex([block.points for block in blocks])
        for block, part in ((each, part) for each in blocks for part in chunks(len(each))):
            slots = directory.slots(block.points.apply(directory.key, part))
            ids = np.arange(block.start + part.start, block.start + part.stop, dtype=np.int32)
            if block is not blocks[0] and (taken := (held := directory.table[slots]) != MISSING).any():
                if isinstance(block.definition, Equation):
                    raise self._overlap(block, int(held[taken.argmax()]))
                ids[taken] = np.where(held[taken] < self.work, held[taken], AMBIGUOUS)
            directory.table[slots] = ids
        return directory

    def _overlap(self, block: Block[Equation | InputFace], value: int) -> SpecError:
        lines = _lines([self.block_of(value), block])
        cause = f"two equations{lines} both define {value_text(*self.locate(value))}"
        return SpecError(cause, block.definition.position, "Remove one, or give them disjoint sub-domains.")

    def _resolve(self, system: System, reader: Block[Equation | OutputFace], tap: Tap) -> Integers:
        rows = system.bind(tap.subscripts, tap.position)
        try:
            ids = self.directories[tap.variable].read(reader.points, rows)
        except LimitError as error:
            raise LimitError(error.cause, tap.position, error.repair) from None
        if ids.min(initial=0) >= 0:
            return ids
        first = int((ids < 0).argmax())
        point = reader.points[first]
        source = tuple(sum(c * x for c, x in zip(row, point, strict=True)) + offset for row, offset in rows)
        read = f"{tap} at {vector_text(point)} reads {value_text(tap.variable, source)}"
        if ids[first] == MISSING:
            repair = f"Add an input face for {tap.variable} that holds this point, or change the tap."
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
def _loop_nests(system: System) -> dict[Domain, LoopNest]:
    """The loops of every distinct domain, once the system is known to be within the limit."""
    faces: tuple[Face, ...] = system.inputs + system.outputs
    groups = {
        "values": [(system.domain + e.domain, e.position) for e in system.equations],
        "index points": [(system.domain, system.position)],
        "values on its faces": [(face.domain, face.position) for face in faces],
    }
    nests = {system.domain: LoopNest(system, system.domain, system.position)}
    for what, regions in groups.items():
        for domain, position in regions:
            if domain not in nests:
                nests[domain] = LoopNest(system, domain, position)
        used = [nests[domain] for domain, _ in regions]
        check_size(sum(nest.count for nest in used), all(nest.exact for nest in used), system.position, what)
    if not len(nests[system.domain].sample) and not len(nests[system.domain].points):
        repair = "Check that each lower bound is below its upper bound at this size."
        raise SpecError("the system's domain is empty", system.position, repair)
    for tensor in [*system.input_tensors.values(), *system.output_tensors.values()]:
        check_size(math.prod(system.shape(tensor)), True, tensor.position, f"elements in {tensor}")
    return nests


def count_values(system: System) -> int:
    """About how many values, points and tensor elements a run would hold, found without unfolding."""
    nests = _loop_nests(system)
    faces: tuple[Face, ...] = system.inputs + system.outputs
    computed = sum(nests[system.domain + equation.domain].count for equation in system.equations)
    tensors = [*system.input_tensors.values(), *system.output_tensors.values()]
    return max(
        computed,
        nests[system.domain].count,
        sum(nests[face.domain].count for face in faces),
        sum(math.prod(system.shape(tensor)) for tensor in tensors),
    )


@once_per_system
def unfold(system: System) -> Lattice:
    """The system's lattice at its current size. Raises `SpecError` for any fault in its geometry."""
    return Lattice(system)
