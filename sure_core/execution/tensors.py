"""The input tensors of a run: given by the caller, else by the file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from sure_core.errors import Position, SpecError, nearest
from sure_core.execution.numbers import Array, Numbers
from sure_core.model import System, Tensor, unfold

__all__ = ["bind_tensors", "random_tensors"]


def bind_tensors(system: System, given: Mapping[str, Any], numbers: Numbers) -> dict[str, Array]:
    """Every input tensor in its declared shape. In a symbolic run, those not given become symbols."""
    declared = system.input_tensors
    for name in given:
        if name not in declared:
            raise SpecError(f"{system.name} has no input tensor '{name}'", repair=nearest(name, declared))
    stored = {data.tensor: data for data in system.data}
    tensors = {}
    for name, tensor in declared.items():
        if name in given:
            tensors[name] = _fit(system, tensor, _as_array(name, given[name], numbers), numbers, None)
        elif numbers.name == "symbol":
            tensors[name] = _symbols(system, tensor)
        elif name in stored:
            tensors[name] = _fit(system, tensor, stored[name].values, numbers, stored[name].position)
        else:
            raise SpecError(f"there is no data for {tensor}", tensor.position, _how_to_supply(name))
    return tensors


def random_tensors(system: System, seed: int) -> dict[str, Array]:
    """Every input tensor, drawn uniformly from [-1, 1)."""
    unfold(system)  # refuses a size past the limit
    draw = np.random.default_rng(seed).uniform
    return {name: draw(-1, 1, system.shape(tensor)) for name, tensor in system.input_tensors.items()}


def _how_to_supply(name: str) -> str:
    return (
        f"Write 'data {name} = {{ ... }};' in the file, pass --data {name}=FILE.npy or --random SEED "
        f"to the command, or call run(system, {name}=array)."
    )


def _as_array(name: str, value: Any, numbers: Numbers) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise SpecError(f"the rows of {name} differ in length", repair="Make it rectangular.") from None

    def is_number(item: Any) -> bool:
        return isinstance(item, Real) or (numbers.name == "symbol" and hasattr(item, "free_symbols"))

    if array.dtype.kind in "iuf" or (array.dtype.hasobject and all(map(is_number, array.flat))):
        return array
    if array.dtype.kind == "b":
        return array.astype(np.int64)
    raise SpecError(f"{name} must hold real numbers, not {array.dtype}", repair="Convert it to floats first.")


def _fit(system: System, tensor: Tensor, values: Array, numbers: Numbers, position: Position | None) -> Array:
    """One number fills the tensor, and a flat list is read row by row. Any other shape must match."""
    shape = system.shape(tensor)
    if values.ndim and values.size != math.prod(shape):
        count = f"{values.size:,} number{'s' * (values.size != 1)}"
        cause = f"the data for {tensor.name} has {count}, but {tensor} needs {math.prod(shape):,}"
        raise SpecError(cause, position, _how_to_supply(tensor.name))
    if values.squeeze().ndim > 1 and values.shape != shape:
        cause = f"the data for {tensor.name} has the shape {values.shape}, but {tensor} has the shape {shape}"
        raise SpecError(cause, position, "Give it in that shape, or as one flat list, row by row.")
    converted = numbers.array(values)
    if values.dtype.kind in "iuf" and (lost := np.isfinite(values) & ~numbers.finite(converted)).any():
        cause = f"{tensor.name} holds {values[lost][0]}, which is too large for {numbers.name}"
        raise SpecError(cause, position, "Scale the data, or use a wider number type.")
    return converted.reshape(shape) if values.ndim else np.broadcast_to(converted, shape)


def _symbols(system: System, tensor: Tensor) -> Array:
    """`X[2]` becomes x₂, and a one-element `Alpha` becomes α."""
    from sympy import Symbol

    shape, lower = system.shape(tensor), tensor.name.lower()
    stem = lower if [name.lower() for name in system.input_tensors].count(lower) == 1 else tensor.name
    lone = not any(extent.names for extent in tensor.shape) and math.prod(shape) == 1
    separator = "," * (max(shape, default=0) > 10)
    names = [stem if lone else f"{stem}_{separator.join(map(str, at))}" for at in np.ndindex(shape)]
    return np.array([Symbol(name) for name in names], object).reshape(shape)
