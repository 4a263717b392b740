"""The cone of legal τ: one inequality for each dependence that occurs, and one for each face."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from sure_core.execution import unfold
from sure_core.model import Dependence, InputFace, System, Table, Tabular, vector_text
from sure_core.model.printing import face_name
from sure_core.polyhedra import Affine, Point, dot, minus, primitive
from sure_core.polyhedra.simplex import Simplex, contradiction, signed
from sure_core.search.result import Condition, Proof
from sure_core.search.vertices import outline
from sure_core.timing import Linear

__all__ = ["Cone", "legal_cone"]


@dataclass(frozen=True, repr=False)
class Cone(Tabular):
    """The integer τ that meet every condition. Test one with `tau in cone`."""

    system: System
    conditions: tuple[Condition, ...]

    def __contains__(self, tau: Iterable[int]) -> bool:
        schedule = Linear(tau)  # type: ignore[arg-type]
        schedule.rows(self.system)  # refuses a τ of the wrong length
        return all(dot(schedule.tau, condition.vector) > 0 for condition in self.conditions)

    @cached_property
    def proof(self) -> Proof:
        """Conditions that contradict each other, or none if the cone holds a τ.

        The proof blames the most stubborn cause: one variable's dependences on itself; then those of
        several, which no offsets between variables can cure; then any; and only then the faces.
        """
        arcs = [(c, c.source) for c in self.conditions if isinstance(c.source, Dependence)]
        own = [[c for c, arc in arcs if arc.producer == arc.consumer == v] for v in self.system.variables]
        for suspects in *own, [*chain(*own)], [condition for condition, _ in arcs], self.conditions:
            distinct = _by_direction(suspects)
            pairs = ([c, distinct[back]] for v, c in distinct.items() if (back := _reversed(v)) in distinct)
            few = next(pairs, list(distinct.values()))
            if weights := contradiction([condition.vector for condition in few]):
                return tuple((weight, few[n]) for n, weight in weights.items())
        return ()

    @cached_property
    def walls(self) -> tuple[Condition, ...]:
        """Only the conditions that the others do not imply."""
        if self.proof:
            return tuple(condition for _, condition in self.proof)
        kept = _by_direction(self.conditions)
        for direction in list(kept):
            others = [[*signed(v), -1] for v in kept if v != direction]
            if Simplex([*others, [*signed(_reversed(direction)), 0]]).solve():
                del kept[direction]
        return tuple(kept.values())

    def inequalities(self) -> list[Any]:
        """The walls as SymPy inequalities in the symbols `tau_i`, `tau_j` and so on."""
        import sympy

        tau = [sympy.Symbol(f"tau_{index}") for index in self.system.indices]
        return [sympy.Ge(dot(primitive(wall.vector), tau), 1) for wall in self.walls]

    def inequality_text(self, condition: Condition) -> str:
        """`τi-τj ≥ 1`."""
        names = [f"τ{index}" for index in self.system.indices]
        return f"{Affine.dot(primitive(condition.vector), names)} ≥ 1".replace("*", "").replace("-", "−")

    def table(self) -> Table:
        """Each wall, and what puts it there."""
        title = f"{self.system.name}: {'no τ meets all of these' if self.proof else 'the legal τ'}"
        rows = [(self.inequality_text(wall), wall.name) for wall in self.walls]
        return Table(title, ["inequality", "because of"], rows or [("none", "every τ is legal")])


def _reversed(vector: Point) -> Point:
    return tuple(-component for component in vector)


def _by_direction(conditions: Sequence[Condition]) -> dict[Point, Condition]:
    """The first condition in each direction: for an integer τ, the rest say the same."""
    first: dict[Point, Condition] = {}
    for condition in conditions:
        first.setdefault(primitive(condition.vector), condition)
    return first


def legal_cone(system: System, *, flux: bool = True) -> Cone:
    """The τ that `analyse` accepts at this size."""
    normals = unfold(system).normals  # raises for any fault in the system's geometry
    conditions: dict[object, Condition] = {}
    for read in outline(system).reads:
        arc, shift = read.arc, minus(read.point, read.source)
        if (arc, shift) not in conditions:
            name = f"the dependence {arc.producer} → {arc.consumer} with θ = {vector_text(shift)}"
            if not arc.uniform:
                name = f"the read {read}"
            conditions[arc, shift] = Condition(shift, arc, name)
    for face, normal in normals.items() if flux else ():
        vector = _reversed(normal) if isinstance(face, InputFace) else normal
        conditions[face] = Condition(vector, face, f"flux at {face_name(face, system.indices)}")
    return Cone(system, tuple(conditions.values()))
