"""What values are: by the fast route, or step by step with eviction."""

from sure_core.execution.evaluator import Values, evaluate, prepare, run
from sure_core.execution.eviction import Eviction, evict, run_evicting
from sure_core.execution.outputs import Outputs
from sure_core.execution.tensors import random_tensors

__all__ = [
    "Eviction",
    "Outputs",
    "Values",
    "evaluate",
    "evict",
    "prepare",
    "random_tensors",
    "run",
    "run_evicting",
]
