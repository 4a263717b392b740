"""Traces an output that is not finite back to where it began."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sure_core.errors import RunError
from sure_core.execution.arithmetic import Formula, element_offsets
from sure_core.execution.firing import Memory
from sure_core.execution.outputs import Outputs, element_text
from sure_core.model import Apply, Block, Expression, OutputFace, Tap, unfold
from sure_core.model.printing import expression_text, value_text, vector_text

__all__ = ["reject_non_finite"]


def reject_non_finite(memory: Memory, outputs: Outputs) -> None:
    """Raise `RunError` for the first output that is not finite, unless some input is not finite either."""
    system, finite = memory.arithmetic.system, memory.arithmetic.numbers.finite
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

    node: Expression = block.definition.body
    while True:
        if isinstance(node, Tap):
            source = int(block.producers[node][position])
            block = lattice.block_of(source)
            node, position = block.definition.body, source - block.start
            continue
        operands = node.operands if isinstance(node, Apply) else ()
        if isinstance(node, Apply) and node.operator == "select":
            operands = (operands[1] if value(operands[0]) != 0 else operands[2],)
        culprit = next((operand for operand in operands if not abs(value(operand)) < math.inf), None)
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
