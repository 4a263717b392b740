"""A system at one size: its points, an order in which they can fire, and their values."""

from sure_core.execution.checks import check_system
from sure_core.execution.domains import count_values
from sure_core.execution.evaluator import Values, evaluate, prepare, run
from sure_core.execution.lattice import Block, Lattice, unfold
from sure_core.execution.stages import reject_cycles
from sure_core.execution.tensors import Outputs, random_tensors

__all__ = [
    "Block", "Lattice", "Outputs", "Values", "check_system", "count_values", "evaluate", "prepare",
    "random_tensors", "reject_cycles", "run", "unfold",
]  # fmt: skip
