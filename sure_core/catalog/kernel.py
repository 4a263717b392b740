"""What the catalog knows about one kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.timing import Schedule

__all__ = ["Kernel", "Tensors", "counting"]

Tensors = Mapping[str, Any]


@dataclass(frozen=True)
class Kernel:
    """A `.sure` file of the same name, with an independent reference and sample data for any size."""

    name: str
    summary: str
    sample: Callable[..., Tensors]  # called with every parameter by name
    reference: Callable[..., Tensors]  # called with every input tensor and every parameter by name
    schedules: Mapping[str, Schedule] = field(default_factory=dict)  # known ones, beyond the file's τ


def counting(*shape: int) -> NDArray[np.float64]:
    """1, 2, 3, ... in the given shape."""
    return np.arange(1.0, 1 + np.prod(shape, dtype=np.int64)).reshape(shape)
