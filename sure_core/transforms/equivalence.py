"""Compares two systems by running both on the same random inputs."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from numbers import Integral
from random import Random

import numpy as np

from sure_core.errors import RefusedError, RunError, SpecError
from sure_core.execution import Outputs, run, unfold
from sure_core.execution.dtypes import Array
from sure_core.execution.tensors import element_text
from sure_core.model import Apply, System, Table, Tabular, walk
from sure_core.transforms.edits import definitions

__all__ = ["TOLERANCE", "Equivalence", "check_equivalence"]

TOLERANCE = 1e-9
"""How far two floats may differ, as a share of the largest element of their tensor."""


@dataclass(frozen=True, repr=False)
class Equivalence(Tabular):
    """A verdict, which is true when the outputs agreed. `exact` is false if floats were compared."""

    equal: bool
    exact: bool
    reason: str

    def __bool__(self) -> bool:
        return self.equal

    def table(self) -> Table:
        """The verdict in words."""
        return Table(f"{'Equal' if self.equal else 'Different'}: {self.reason}", [], [])


def check_equivalence(first: System, second: System, *, trials: int = 3, seed: int = 0) -> Equivalence:
    """Run two systems, at their present sizes, on the same random fractions and compare every output.

    The arithmetic is exact unless one uses `sqrt` or `exp`. A difference is a proof; agreement is evidence.
    """
    unfold(first), unfold(second)
    if not (isinstance(trials, Integral) and trials > 0 and isinstance(seed, Integral)):
        raise SpecError(
            f"trials is {trials!r} and seed is {seed!r}", repair="Use integers, and 1 trial or more."
        )
    systems = first, second
    bodies = [each.body for system in systems for each in definitions(system)]
    operators = {node.operator for body in bodies for node in walk(body) if isinstance(node, Apply)}
    exact = operators.isdisjoint({"sqrt", "exp"})
    inputs = [{name: s.shape(tensor) for name, tensor in s.input_tensors.items()} for s in systems]
    outputs = [{name: s.shape(tensor) for name, tensor in s.output_tensors.items()} for s in systems]
    for what, (ours, theirs) in ("inputs", inputs), ("outputs", outputs):
        if ours != theirs:
            return Equivalence(
                False, exact, f"the {what} have the shapes {ours} in one and {theirs} in the other"
            )
    how = "exactly" if exact else f"in floats, to a relative {TOLERANCE:g}, because of sqrt or exp"
    random, agreed, failed = Random(int(seed)), 0, 0
    while agreed < trials:
        tensors = {name: _draw(random, shape, tame=failed >= 3) for name, shape in inputs[0].items()}
        results = [_outputs(system, tensors, exact) for system in systems]
        if results[0] is None and results[1] is None:
            if (failed := failed + 1) > 10 + trials:
                cause = f"neither system gave finite outputs on {failed} random inputs"
                raise RefusedError(cause, repair="Run both on data of your own, and compare the outputs.")
        elif results[0] is None or results[1] is None:
            return Equivalence(False, exact, "only one of them gives finite outputs on a random input")
        elif difference := _difference(results[0], results[1], exact):
            return Equivalence(False, exact, f"{difference}, compared {how}")
        else:
            agreed += 1
    return Equivalence(True, exact, f"the outputs agree on {trials} random input{'s' * (trials > 1)}, {how}")


def _draw(random: Random, shape: tuple[int, ...], tame: bool) -> Array:
    """Fractions, none zero. Tame ones are positive with a heavy diagonal, to keep square roots real."""
    values = np.empty(shape, object)
    for at in np.ndindex(shape):
        value = Fraction(random.randint(1, 999), random.choice([120, 360, 840]))
        heavy = 10 * max(shape) if len(at) > 1 and len(set(at)) == 1 else 0
        values[at] = value + heavy if tame else value * random.choice([1, -1])
    return values


def _outputs(system: System, tensors: dict[str, Array], exact: bool) -> Outputs | None:
    try:
        return run(system, tensors, numbers="fraction" if exact else "float64")
    except RunError:
        return None


def _difference(first: Outputs, second: Outputs, exact: bool) -> str:
    """The first element on which two runs differ, in words."""
    for name, ours in first.items():
        theirs, written = second[name], first.written[name]
        if exact:
            close = ours == theirs
        else:
            close = abs(ours - theirs) <= TOLERANCE * abs(ours[written]).max(initial=0)
        wrong = np.flatnonzero((written != second.written[name]) | (written & ~close))
        if len(wrong):
            one, other = (_text(tensor.flat[wrong[0]]) for tensor in (ours, theirs))
            return f"{element_text(name, ours.shape, int(wrong[0]))} is {one} in one and {other} in the other"
    return ""


def _text(value: Fraction | float) -> str:
    if value != value:
        return "unwritten"
    return str(Context(prec=12).divide(*value.as_integer_ratio()))  # a float could overflow
