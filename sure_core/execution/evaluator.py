"""Computes every value of a system, and traces an output that is not finite to its cause."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sure_core.errors import RunError, SpecError
from sure_core.execution.arithmetic import Arithmetic, Formula, dtype_named, element_offsets
from sure_core.execution.firing import Memory
from sure_core.execution.lattice import Block, unfold
from sure_core.execution.stages import reject_cycles
from sure_core.execution.tensors import Outputs, bind_tensors, collect_outputs, element_text
from sure_core.model import Apply, Expression, OutputFace, System, Tap, value_text, vector_text
from sure_core.model.printing import expression_text

__all__ = ["Values", "evaluate", "prepare", "run"]


class Values:
    """Every value of one run: `values["y", 2, 0]` is y(2,0), and `array` holds them all by id."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self._system = system = arithmetic.system
        lattice = unfold(system)
        self.array = np.empty(lattice.size, arithmetic.dtype.storage)
        self._memory = Memory(arithmetic, self.array)
        with np.errstate(all="ignore"):
            arithmetic.input_values(self.array[lattice.work :])
            self._memory.fire_stages()

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        variable, *point = key if isinstance(key, tuple) and key else (key,)
        value = unfold(self._system).id_of(variable, point)
        self._memory.arithmetic.dtype.reject_irrational(self.array[value : value + 1])
        return self.array[value]

    def outputs(self) -> Outputs:
        """The output tensors. Raises `RunError` if one is not finite although the inputs are."""
        with np.errstate(all="ignore"):
            outputs = collect_outputs(self._memory.arithmetic, self.array.take)
            _reject_non_finite(self._memory, outputs)
        return outputs


def prepare(
    system: System, data: Mapping[str, Any] | None, numbers: str = "float64", /, **tensors: Any
) -> Arithmetic:
    """Check a system and its inputs, ready for any kind of run."""
    reject_cycles(system)
    if not isinstance(data, Mapping | None):
        names = ", ".join(f"{name}=…" for name in system.input_tensors) or "X=…"
        cause = f"inputs are given by name, and this {type(data).__name__} has none"
        raise SpecError(cause, repair=f"Use keywords, as in {names}, or a dict.")
    dtype = dtype_named(numbers)
    with np.errstate(all="ignore"):
        return Arithmetic(system, bind_tensors(system, {**(data or {}), **tensors}, dtype), dtype)


def evaluate(
    system: System, data: Mapping[str, Any] | None = None, /, *, numbers: str = "float64", **tensors: Any
) -> Values:
    """Like `run`, but keeps every value."""
    return Values(prepare(system, data, numbers, **tensors))


def run(
    system: System, data: Mapping[str, Any] | None = None, /, *, numbers: str = "float64", **tensors: Any
) -> Outputs:
    """The output tensors, by name. Inputs come by keyword or in `data`, else from the system's own data.

    `numbers` is "float64", "float32", "float16", "fraction" or "symbol".
    """
    return evaluate(system, data, numbers=numbers, **tensors).outputs()


def _reject_non_finite(memory: Memory, outputs: Outputs) -> None:
    """Raise `RunError` for the first output that is not finite, unless some input is not finite either."""
    system, finite = memory.arithmetic.system, memory.arithmetic.dtype.finite
    bad = {name: ~finite(array) & outputs.written[name] for name, array in outputs.items()}
    if not any(map(np.any, bad.values())) or not all(
        finite(t).all() for t in memory.arithmetic.tensors.values()
    ):
        return
    for block in unfold(system).outputs:
        element = block.definition.element
        array = outputs[element.tensor]
        offsets = element_offsets(system, element, array.shape, block)
        if (found := bad[element.tensor].take(offsets)).any():
            position = int(found.argmax())
            offset = offsets[position]
            symptom = f"{element_text(element.tensor, array.shape, offset)} is {array.flat[offset]}"
            raise _trace(memory, block, position, symptom)


def _trace(memory: Memory, block: Block[Any], position: int, symptom: str) -> RunError:
    """Descend through operands and taps that are not finite, to an operation whose operands all are."""
    lattice = unfold(memory.arithmetic.system)
    formulas: dict[tuple[int, int], Formula] = {}

    def value(node: Expression) -> Any:
        if (key := (id(block), id(node))) not in formulas:
            formulas[key] = memory.formula(node, block, scalar=True)
        return formulas[key](position)

    def finite(node: Expression) -> bool:
        number = value(node)
        return not isinstance(number, float | np.floating) or math.isfinite(number)

    node: Expression = block.definition.body
    while True:
        if isinstance(node, Tap):
            source = int(block.producers[node][position])
            block = lattice.block_of(source)
            node, position = block.definition.body, source - block.start
            continue
        operands = node.operands if isinstance(node, Apply) else ()
        if isinstance(node, Apply) and node.operator.chooses and finite(operands[0]):
            operands = (operands[1] if value(operands[0]) != 0 else operands[2],)
        culprit = next((operand for operand in operands if not finite(operand)), None)
        if culprit is None:
            break
        node = culprit
    point = block.points[position]
    if isinstance(block.definition, OutputFace):
        origin = f"the output face at {vector_text(point)}"
    else:
        origin = value_text(block.definition.variable, point)
    operand_values = " and ".join(str(value(operand)) for operand in operands)
    cause = f"{symptom} although every input is finite: it began in {origin}"
    detail = f"There {expression_text(node)} is {value(node)}" + (
        f", from {operand_values}" if operands else ""
    )
    return RunError(cause, node.position, f"{detail}. Change the data, or guard the operation with select.")
