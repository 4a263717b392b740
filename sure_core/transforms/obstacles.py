"""How far a system is from having a τ, judged from its text alone, so that the size plays no part."""

from __future__ import annotations

from sure_core.model import System
from sure_core.model.expressions import taps
from sure_core.model.graph import arc_of
from sure_core.model.normals import face_plane
from sure_core.timing.search.simplex import contradiction
from sure_core.transforms.edits import bends
from sure_core.transforms.regions import bounds

__all__ = ["obstacles"]


def obstacles(system: System) -> int:
    """2 if the uniform taps contradict each other, 1 if they do once flux counts too, and else 0.

    Affine taps, and the faces that feed only those, are left out: they are yet to be replaced.
    """
    uniform = [tap for e in system.equations for tap in taps(e.body) if not bends(system, tap)]
    thetas = {arc_of(system, "", tap).theta or () for tap in uniform if tap.variable in system.variables}
    if contradiction(list(thetas)):
        return 2
    kept = {*system.variables, *(tap.variable for tap in uniform)}
    fed = [face for face in system.inputs if face.variable in kept]
    for faces, way in (fed, 1), (system.outputs, -1):
        for form in (face_plane(system, face).form for face in faces):
            low, high = bounds(form, system.domain) or (None, None)
            inward = (low is not None and low >= 0) - (high is not None and high <= 0)
            if inward:
                thetas.add(tuple(way * inward * form.coefficient(index) for index in system.indices))
    return int(bool(contradiction(list(thetas))))
