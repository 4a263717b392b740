"""Where values enter and leave an array, and when."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sure_core.execution import unfold
from sure_core.model import Expression, System, TensorRead
from sure_core.model.printing import expression_text
from sure_core.polyhedra import Integers, Point, dot
from sure_core.timing import Report

__all__ = ["Port", "find_ports"]


@dataclass(frozen=True)
class Port:
    """Where one variable enters or leaves the array: the element that passes at each step."""

    way: str  # "in" or "out"
    variable: str
    cell: Point
    timetable: tuple[tuple[int, str], ...]


def find_ports(report: Report, positions: Integers, cell_of: Integers) -> tuple[Port, ...]:
    """An input enters at the cell and step that read it; an output leaves where and when it is made."""
    system, lattice = report.system, unfold(report.system)
    events: dict[tuple[str, str, int], set[tuple[int, str]]] = {}

    def note(way: str, variable: str, value: int, body: Expression, point: Point) -> None:
        event = int(report.times[value]), _element(system, body, point)
        events.setdefault((way, variable, int(cell_of[value])), set()).add(event)

    for block in lattice.equations:
        for tap, ids in block.producers.items():
            for at in np.flatnonzero(ids >= lattice.work).tolist():
                body, (_, point) = (
                    lattice.block_of(int(ids[at])).definition.body,
                    lattice.locate(int(ids[at])),
                )
                note("in", tap.variable, block.start + at, body, point)
    for drain in lattice.outputs:
        for tap, ids in drain.producers.items():
            for at in np.flatnonzero(ids < lattice.work).tolist():
                note("out", tap.variable, ids[at], drain.definition.element, drain.points[at])
    return tuple(
        Port(way, variable, tuple(positions[cell].tolist()), tuple(sorted(events[way, variable, cell])))
        for way, variable, cell in sorted(events)
    )


def _element(system: System, body: Expression, point: Point) -> str:
    if not isinstance(body, TensorRead):
        return expression_text(body)
    rows = system.bind(body.subscripts)
    return body.tensor + "".join(f"[{dot(row, point) + offset}]" for row, offset in rows)
