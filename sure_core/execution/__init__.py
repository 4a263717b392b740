"""A system at one size: its points, an order in which they can fire, and their values."""

from sure_core.execution.evaluator import Values, evaluate, prepare, run
from sure_core.execution.lattice import Block, Lattice, count_values, unfold
from sure_core.execution.stages import reject_cycles
from sure_core.execution.tensors import Outputs, random_tensors

__all__ = [
    "Block", "Lattice", "Outputs", "Values", "count_values", "evaluate", "prepare", "random_tensors",
    "reject_cycles", "run", "unfold",
]  # fmt: skip
