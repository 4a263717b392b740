"""Computes every value of a system by the fastest route."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from sure_core.execution.arithmetic import Arithmetic
from sure_core.execution.blame import reject_non_finite
from sure_core.execution.firing import Memory
from sure_core.execution.numbers import number_type
from sure_core.execution.outputs import Outputs, collect_outputs
from sure_core.execution.tensors import bind_tensors
from sure_core.model import System, unfold
from sure_core.timing.stages import Chains, Parallel, reject_cycles, stages

__all__ = ["Values", "evaluate", "prepare", "run"]


class Values:
    """Every value of one run: `values["y", 2, 0]` is y(2,0), and `array` holds them all by id."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self._system = system = arithmetic.system
        lattice = unfold(system)
        self.array = np.empty(lattice.size, arithmetic.numbers.dtype)
        self._memory = memory = Memory(arithmetic, self.array)
        with np.errstate(all="ignore"):
            arithmetic.input_values(self.array[lattice.work :])
            for stage in stages(system):
                if isinstance(stage, Parallel):
                    memory.fire_together(stage.block)
                elif isinstance(stage, Chains):
                    memory.fire_chains(stage)
                else:
                    memory.fire_in_waves(stage.waves)

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        variable, *point = key
        return self.array[unfold(self._system).id_of(variable, point)]

    def outputs(self) -> Outputs:
        """The output tensors. Raises `RunError` if one is not finite although the inputs are."""
        with np.errstate(all="ignore"):
            outputs = collect_outputs(self._memory.arithmetic, self.array.take)
            reject_non_finite(self._memory, outputs)
        return outputs


def prepare(system: System, tensors: Mapping[str, Any], numbers: str = "float64") -> Arithmetic:
    """Check a system and its inputs, ready for any kind of run."""
    reject_cycles(system)
    kind = number_type(numbers)
    with np.errstate(all="ignore"):
        return Arithmetic(system, bind_tensors(system, tensors, kind), kind)


def evaluate(
    system: System, data: Mapping[str, Any] | None = None, /, *, numbers: str = "float64", **tensors: Any
) -> Values:
    """Like `run`, but keeps every value."""
    return Values(prepare(system, {**(data or {}), **tensors}, numbers))


def run(
    system: System, data: Mapping[str, Any] | None = None, /, *, numbers: str = "float64", **tensors: Any
) -> Outputs:
    """The output tensors, by name. Inputs come by keyword or in `data`, else from the system's own data.

    `numbers` is "float64", "float32", "float16", "fraction" or "symbol".
    """
    return evaluate(system, {**(data or {}), **tensors}, numbers=numbers).outputs()
