"""Splits a reduction in two, so that both halves end beside the point that reads the total."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sure_core.errors import RefusedError, SpecError
from sure_core.execution import unfold
from sure_core.execution.checks import face_plane
from sure_core.model import Apply, Equation, Expression, InputFace, Number, System, Tap, taps, walk
from sure_core.model.printing import head_text
from sure_core.polyhedra import Affine, Domain
from sure_core.polyhedra.elimination import covered, empty, hull, implies, preimage, side
from sure_core.transforms.edits import (
    ReuseDirection,
    face_on,
    new_name,
    pieces,
    require_constant_slopes,
    swap,
    tap_at,
    target,
)

__all__ = ["split_reduction"]

_COMBINES = {"+": "+", "-": "+", "*": "*", "/": "*", "min": "min", "max": "max"}
_IDENTITY = {"+": 0, "*": 1}


def split_reduction(system: System, variable: str, names: Sequence[str] | None = None) -> System:
    """Run the far part of a sum, product, minimum or maximum backwards, towards the reader of the total.

        s(i,j) = s(i,j-1) + t(i,j);        becomes      sL(i,j | j <= i) = sL(i,j-1) + t(i,j);
        x(i,j | i = j) = s(i,N-1);                      sU(i,j | j > i) = sU(i,j+1) + t(i,j);
                                                        x(i,j | i = j) = sL(i,i) + sU(i,i+1);

    `rewrite_tap` then makes the two new taps uniform. Exact results are unchanged; floats may round
    differently, since the terms combine in another order. The result has no τ of its own.
    """
    unfold(system)
    system.require_variables(variable)
    require_constant_slopes(system, variable)
    lower, upper = _names(system, variable, names)
    own = [equation for equation in system.equations if equation.variable == variable]
    flow, operator = _reduction(system, own)
    total, height, beyond = _reader(system, variable, flow)
    regions = [system.domain + equation.domain for equation in own]
    region = hull(regions)
    readers = [e for e in system.equations if e not in own and total in taps(e.body)]
    if not (
        covered(region, regions)
        and implies(system.domain, (side(beyond, -1),))
        and implies(region, preimage(region, flow.step(-beyond - 1)))
        and all(implies(system.domain + reader.domain, region) for reader in readers)
    ):
        cause = f"{total} is not the end of an unbroken run of {variable} from its reader to the boundary"
        raise RefusedError(cause, total.position)

    # A term at the reader's own point joins the first half.
    previous = tap_at(variable, flow.step(-1))
    gap = int(
        all(e.body == previous or empty((*r, side(height, 0))) for e, r in zip(own, regions, strict=True))
    )
    halves = []
    for name, where, step in (lower, side(height + gap - 1, -1), -1), (upper, side(height, 1), 1):
        neighbour = {previous: tap_at(name, flow.step(step))}
        halves += pieces(system, name, *(((*e.domain, where), swap(e.body, neighbour)) for e in own))
    both = Apply(operator, (tap_at(lower, flow.step(-height - gap)), tap_at(upper, flow.step(-height + 1))))
    equations = [replace(e, body=swap(e.body, {total: both})) for e in system.equations if e not in own]
    first = system.equations.index(own[0])
    equations[first:first] = halves

    inputs = [replace(face, variable=lower) if face.variable == variable else face for face in system.inputs]
    last = max((n for n, face in enumerate(inputs) if face.variable == lower), default=-1) + 1
    inputs[last:last] = _far_faces(system, variable, upper, operator, flow, region, beyond)
    return replace(system, equations=tuple(equations), inputs=tuple(inputs), tau=None)


def _names(system: System, variable: str, names: Sequence[str] | None) -> tuple[str, str]:
    if names is None:
        return new_name(system, None, f"{variable}L"), new_name(system, None, f"{variable}U")
    if not isinstance(names, tuple | list) or len(names) != 2 or names[0] == names[1]:
        raise SpecError(
            f"the halves need two different names, not {names!r}", repair='Write ("left", "right").'
        )
    return new_name(system, names[0], ""), new_name(system, names[1], "")


def _reduction(system: System, own: Sequence[Equation]) -> tuple[ReuseDirection, str]:
    """The axis that a variable accumulates along, and the operation that joins two partial results."""
    variable = own[0].variable
    found: set[Tap] = set()
    operators: set[str | None] = set()
    for equation in own:
        selves = [node for node in walk(equation.body) if isinstance(node, Tap) and node.variable == variable]
        path = _path(equation.body, selves[0]) if len(selves) == 1 else [None]
        found.update(selves)
        operators.update(path)
        if None in operators or len(operators) > 1 or len(found) > 1:
            cause = (
                f"{head_text(equation, system.indices)} is not a step of one sum, product, minimum or maximum"
            )
            raise RefusedError(
                cause, equation.position, f"It must read {variable} once, and join terms to it."
            )
    (previous,) = found
    drifts = [Affine.of(index) - form for index, form in target(system, previous).items()]
    vector = tuple(drift.constant for drift in drifts)
    if any(drift.names for drift in drifts) or sum(map(abs, vector)) != 1:
        raise RefusedError(f"{previous} is not one step along one axis", previous.position)
    return ReuseDirection(system.indices, vector), next(filter(None, operators), "+")


def _path(body: Expression, running: Tap) -> list[str | None]:
    """How each operator above the running value combines it; None where the order of terms matters."""
    if not isinstance(body, Apply):
        return []
    place = next(n for n, operand in enumerate(body.operands) if running in taps(operand))
    ordered = place > 0 and body.operator in "-/"
    return [None if ordered else _COMBINES.get(body.operator), *_path(body.operands[place], running)]


def _reader(system: System, variable: str, flow: ReuseDirection) -> tuple[Tap, Affine, Affine]:
    """The tap that reads the total, and forms that count steps from its reader and from just past its end."""
    if any(tap.variable == variable for face in system.outputs for tap in taps(face.body)):
        raise RefusedError(f"an output reads {variable}, and would lose its values")
    others = [equation for equation in system.equations if equation.variable != variable]
    reads = [(e, tap) for e in others for tap in taps(e.body) if tap.variable == variable]
    if len({tap for _, tap in reads}) != 1:
        count = len({tap for _, tap in reads})
        raise RefusedError(
            f"{variable} is read through {count} taps, but a split serves exactly one: the total"
        )
    total = reads[0][1]
    height = flow.height(system.domain + equation.domain for equation, _ in reads)
    if height is None:
        cause = f"{total} is not read at just one point of each run, so the halves have nowhere to meet"
        raise RefusedError(cause, total.position, "Give its reader an equality, such as i = j.")
    along = Affine.dot(flow.vector, system.indices)
    beyond = along - Affine.dot(flow.vector, total.subscripts).substitute(flow.step(-height)) - 1
    for equation, _ in reads:
        pairs = zip(total.subscripts, flow.step(-beyond - 1).values(), strict=True)
        if not implies(system.domain + equation.domain, tuple(side(a - b, 0) for a, b in pairs)):
            raise RefusedError(
                f"{total} is not on the line of the point that reads it",
                total.position,
                "Pipeline it instead.",
            )
    return total, height, beyond


def _far_faces(
    system: System,
    variable: str,
    name: str,
    operator: str,
    flow: ReuseDirection,
    region: Domain,
    beyond: Affine,
) -> list[InputFace]:
    """Where the second half starts: from the identity, or for min and max from the first half's own start."""
    far = (*preimage(region, flow.step(-1)), side(beyond, 0))
    if operator in _IDENTITY:
        return [face_on(system, InputFace(name, Number(_IDENTITY[operator]), ()), name, {}, far)]
    faces = [face for face in system.inputs if face.variable == variable]
    start = flow.height((face_plane(system, face),) for face in faces)
    if start is None or not implies(region, (side(start, 1), *preimage(region, flow.step(-start + 1)))):
        raise RefusedError(f"{variable} does not start from one plane, so its second half has no first value")
    home = flow.step(-start)
    moved = (face_on(system, face, name, home, preimage(face.domain, home) + far) for face in faces)
    return [replace(face, tensor=None) for face in moved]
