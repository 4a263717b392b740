"""Why a schedule is refused: flux through a face, or a dependence that runs backwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sure_core.execution import unfold
from sure_core.model import (
    Dependence,
    Equation,
    Face,
    InputFace,
    System,
    dependence_of,
    value_text,
    vector_text,
)
from sure_core.model.printing import face_name
from sure_core.polyhedra import Integers, Point, chunks
from sure_core.timing.schedules import Clock

__all__ = ["DependenceViolation", "FluxViolation", "Refusal", "check_dependences", "check_flux"]


@dataclass(frozen=True)
class FluxViolation:
    """The first face that τ crosses the wrong way, or not at all. `faces` has every such face."""

    face: Face
    normal: Point
    flux: int
    faces: tuple[Face, ...]
    reason: str = field(compare=False)

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class DependenceViolation:
    """The first read of a value that is not ready: `point` reads `source` along `arc`.

    `count` is the number of such reads in the whole system, and `arcs` has every arc with one.
    """

    equation: Equation
    arc: Dependence
    point: Point
    source: Point
    count: int
    arcs: tuple[Dependence, ...]
    reason: str = field(compare=False)

    def __str__(self) -> str:
        return self.reason


Refusal = FluxViolation | DependenceViolation


def check_flux(system: System, tau: Sequence[int]) -> FluxViolation | None:
    """Inputs need τ·n < 0 and outputs need τ·n > 0."""
    normals = unfold(system).normals
    flux = {face: sum(t * n for t, n in zip(tau, normal, strict=True)) for face, normal in normals.items()}
    wrong = tuple(
        face for face in flux if (flux[face] >= 0 if isinstance(face, InputFace) else flux[face] <= 0)
    )
    if not wrong:
        return None
    face = wrong[0]
    need = "an input needs τ·n < 0" if isinstance(face, InputFace) else "an output needs τ·n > 0"
    reason = (
        f"flux fails at {face_name(face, system.indices)}: "
        f"its normal n = {vector_text(normals[face])} gives τ·n = {flux[face]}, and {need}"
    )
    return FluxViolation(face, normals[face], flux[face], wrong, reason)


def check_dependences(system: System, clock: Clock) -> DependenceViolation | None:
    """Every value must fire after each that it reads."""
    lattice = unfold(system)
    count, broken = 0, []
    for block in lattice.equations:
        for tap, producers in block.producers.items():
            early = partial(_too_early, clock.ticks, clock.ticks[block.ids], producers)
            if found := sum(int(np.count_nonzero(early(part))) for part in chunks(len(block))):
                count += found
                first = int(early(slice(None)).argmax())
                arc = dependence_of(system, block.definition.variable, tap)
                broken.append((block.definition, arc, block.start + first, int(producers[first])))
    if not broken:
        return None
    equation, arc, reader, producer = broken[0]
    (_, point), (_, source) = lattice.locate(reader), lattice.locate(producer)
    shift = f"θ = {vector_text(arc.theta)}" if arc.theta else f"tap {arc.tap}"
    reason = (
        f"the dependence {arc.producer} → {arc.consumer}, {shift}, fails: "
        f"{value_text(arc.consumer, point)} fires at step {clock.steps[clock.ticks[reader]]} but reads "
        f"{value_text(arc.producer, source)}, which fires at step {clock.steps[clock.ticks[producer]]} "
        f"({count} violation{'s' * (count != 1)} in all)"
    )
    arcs = tuple(dict.fromkeys(arc for _, arc, _, _ in broken))
    return DependenceViolation(equation, arc, point, source, count, arcs, reason)


def _too_early(ticks: Integers, own: Integers, producers: Integers, part: slice) -> NDArray[np.bool_]:
    return np.less_equal(own[part], ticks.take(producers[part]))
