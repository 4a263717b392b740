"""Checks a system's geometry without visiting its points, so that the size plays no part."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from sure_core.errors import LimitError, Position
from sure_core.execution.domains import face_normal, loop_nest
from sure_core.execution.lattice import unfold
from sure_core.model import Equation, OutputFace, System, face_plane, once_per_system, taps
from sure_core.polyhedra import Affine, Constraint, Domain
from sure_core.polyhedra.elimination import covered, empty, implies, preimage

__all__ = ["check_system"]


@once_per_system
def check_system(system: System) -> None:
    """Raise `SpecError` for any fault that `unfold` would find. It unfolds only to look for a witness."""
    for doubt, position in _doubts(system):
        try:
            unfold(system)
        except LimitError as error:
            cause = f"{doubt}, and there are too many points to search: {error.cause}"
            raise LimitError(cause, position, error.repair) from None
        return


def _doubts(system: System) -> Iterator[tuple[str, Position | None]]:
    """Each fault that elimination cannot rule out."""

    def sized(domain: Domain) -> Domain:
        rows = system.inequalities(domain)
        return tuple(Constraint(Affine.dot(slopes, system.indices) + offset) for slopes, offset in rows)

    sample = loop_nest(system, system.domain, system.position).sample
    if not len(sample):
        yield "the domain may be empty", system.position
    for face in system.faces:
        loop_nest(system, face.domain, face.position)  # refuses an unbounded face
        face_normal(system, face, sample)
        if not any(implies(sized(system.domain), (side,)) for side in sized((face_plane(face),))):
            yield "this face may cut through the domain", face.position
    for variable in system.variables:
        for one, other in combinations([e for e in system.equations if e.variable == variable], 2):
            if not empty(sized(system.domain + one.domain + other.domain)):
                yield f"two equations of {variable} may overlap", other.position
    readers: list[Equation | OutputFace] = [*system.equations, *system.outputs]
    for reader in readers:
        region = sized(system.domain + reader.domain if isinstance(reader, Equation) else reader.domain)
        for tap in taps(reader.body):
            system.bind(tap.subscripts, tap.position)  # refuses a subscript that is not whole
            source = system.source(tap)
            domains = [system.domain + e.domain for e in system.equations if e.variable == tap.variable]
            computed = [sized(preimage(domain, source)) for domain in domains]
            given = [sized(preimage(f.domain, source)) for f in system.inputs if f.variable == tap.variable]
            if not covered(region, computed + given):
                yield f"{tap} may read a point that nothing covers", tap.position
            if not all(covered(region + one + other, computed) for one, other in combinations(given, 2)):
                yield f"{tap} may read a point that two faces cover", tap.position
