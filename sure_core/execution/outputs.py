"""The output tensors of a run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from sure_core.errors import SpecError, nearest
from sure_core.execution.arithmetic import Arithmetic, Formula, element_offsets
from sure_core.execution.numbers import Array
from sure_core.model import Block, Integers, OutputFace, Tap, unfold
from sure_core.model.printing import vector_text

__all__ = ["Outputs", "collect_outputs", "element_text"]


class Outputs(dict[str, Array]):
    """Each output tensor by name. An element that no face writes is NaN, and false in `written[name]`."""

    def __init__(self) -> None:
        super().__init__()
        self.written: dict[str, Array] = {}

    def __missing__(self, name: str) -> Array:
        raise _UnknownOutputError(f"there is no output '{name}'", repair=nearest(str(name), self))

    def _repr_latex_(self) -> str | None:
        """Exact and symbolic results are typeset; floats print as NumPy prints them."""
        if not self or not all(a.dtype.hasobject and a.ndim <= 2 and 0 < a.size <= 64 for a in self.values()):
            return None
        from sympy import Matrix, Symbol, latex

        return (
            "$" + r",\qquad ".join(f"{latex(Symbol(n))} = {latex(Matrix(a))}" for n, a in self.items()) + "$"
        )


class _UnknownOutputError(SpecError, KeyError):
    pass


def element_text(name: str, shape: tuple[int, ...], offset: int) -> str:
    """`R[1][2]`, from a row-major offset."""
    return name + "".join(f"[{subscript}]" for subscript in np.unravel_index(offset, shape))


def collect_outputs(arithmetic: Arithmetic, fetch: Callable[[Integers], Array]) -> Outputs:
    """Write every output face, where `fetch` gives the values with some ids."""
    system, outputs = arithmetic.system, Outputs()

    def read(block: Block[OutputFace], tap: Tap) -> Formula:
        return fetch(block.producers[tap]).__getitem__

    for name, tensor in system.output_tensors.items():
        shape = system.shape(tensor)
        blocks = [block for block in unfold(system).outputs if block.definition.tensor.name == name]
        offsets = np.concatenate([element_offsets(system, b.definition.element, shape, b) for b in blocks])
        values, filled = np.empty(len(offsets), arithmetic.numbers.dtype), 0
        for block in filter(len, blocks):
            formula = arithmetic.formula(block.definition.body, block, partial(read, block))
            values[filled : (filled := filled + len(block))] = formula(slice(None))
        array, written = np.full(shape, np.nan, values.dtype), np.zeros(shape, bool)
        array.reshape(-1)[offsets], written.reshape(-1)[offsets] = values, True
        if np.count_nonzero(written) < len(offsets):
            _reject_conflicts(name, blocks, offsets, values, array)
        outputs[name], outputs.written[name] = array, written
    return outputs


def _reject_conflicts(
    name: str, blocks: list[Block[OutputFace]], offsets: Integers, values: Array, array: Array
) -> None:
    kept = array.take(offsets)
    differs = (kept != values) & ((kept == kept) | (values == values))  # two NaNs agree
    if not differs.any():
        return
    lost = int(differs.argmax())
    won = int(np.flatnonzero((offsets == offsets[lost]) & ~differs)[0])
    writes = []
    for write in sorted([lost, won]):
        position = write
        for block in blocks:
            if position < len(block):
                break
            position -= len(block)
        writes.append(f"{values[write]} at {vector_text(block.points[position])}")
    element = element_text(name, array.shape, offsets[lost])
    cause = f"{element} is written with different values: {' and '.join(writes)}"
    repair = "Narrow the face to one point for each element, or add a subscript."
    raise SpecError(cause, block.definition.element.position, repair)
