"""The outward normal of each face."""

from __future__ import annotations

from collections.abc import Iterator

from sure_core.errors import SpecError
from sure_core.model import Face, Name, System, walk
from sure_core.model.printing import domain_text, face_name
from sure_core.polyhedra import Constraint, Point, Points
from sure_core.polyhedra.loops import LoopNest

__all__ = ["face_normal", "face_plane"]


def face_plane(system: System, face: Face) -> Constraint:
    """The one equality that makes a region a face."""
    planes = [constraint for constraint in face.domain if constraint.equality]
    if len(planes) != 1:
        cause = f"a face needs exactly one equality, and this one has {len(planes)}"
        repair = "Pin one coordinate with '=', and any other with two inequalities, as in 0 <= k < 1."
        raise SpecError(cause, planes[1].position if planes else face.position, repair)
    return planes[0]


def face_normal(system: System, face: Face, domain: Points) -> Point:
    """The coefficients of a face's equality, pointing away from the domain."""
    plane = face_plane(system, face)
    (row,) = system.bind([plane.form], plane.position)
    if not any(row[0]):
        cause = f"the equality {domain_text((plane,), system.indices)} pins no index"
        raise SpecError(cause, plane.position, f"Pin an index, as in {system.indices[-1]} = -1.")
    low, high = domain.extremes(row)
    if low < 0 < high:
        cause = f"the plane of {face_name(face, system.indices)} cuts through the system's domain"
        raise SpecError(cause, plane.position, "Move the face to the domain's boundary, or just outside it.")
    if low == high == 0:
        # A domain one point thick lies in the plane; it shows its side once it has grown.
        low, high = next((span for span in _spans_when_larger(system, plane) if span.count(0) == 1), (0, 0))
    if low == high == 0:
        cause = (
            f"the plane of {face_name(face, system.indices)} holds the whole domain, so it has no outer side"
        )
        raise SpecError(
            cause, plane.position, "Give the domain two points across this face, or use another face."
        )
    return row[0] if high <= 0 else tuple(-c for c in row[0])


def _spans_when_larger(system: System, plane: Constraint) -> Iterator[tuple[int, int]]:
    """The extremes of the plane's form over the domain, as each whole parameter grows, then all together."""
    used = {name for constraint in (*system.domain, plane) for name in constraint.form.names}
    for parameter in reversed(system.parameters):
        if parameter.name in used:
            used |= {node.name for node in walk(parameter.value) if isinstance(node, Name)}
    whole = {name: size for name, size in system.sizes.items() if isinstance(size, int) and name in used}
    for growth in 1, 2, 4, 12:
        for names in [*([name] for name in whole), list(whole)]:
            try:
                larger = system.with_parameters(**{name: whole[name] + growth for name in names})
                sample = LoopNest(larger, larger.domain, None).sample
                if len(sample):
                    yield sample.extremes(*larger.bind([plane.form]))
            except SpecError:
                continue  # not every size is valid: a halved parameter may stop being whole
