"""A system of recurrence equations: the whole representation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, wraps
from numbers import Rational, Real
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import Position, SpecError, nearest
from sure_core.model.expressions import Expression, Located, TensorRead, constant
from sure_core.model.parameters import Parameter, evaluate_parameters
from sure_core.polyhedra import Affine, Domain, Row
from sure_core.polyhedra.affine import Sizes

__all__ = ["Data", "Equation", "Face", "InputFace", "OutputFace", "System", "Tensor", "once_per_system"]

T = TypeVar("T")


@dataclass(frozen=True)
class Tensor(Located):
    """A declaration such as `A[M][N]`."""

    name: str
    shape: tuple[Affine, ...]

    def __str__(self) -> str:
        return str(TensorRead(self.name, self.shape))


@dataclass(frozen=True)
class Equation(Located):
    """`variable(indices | domain) = body`, over the part of the system's domain that meets `domain`."""

    variable: str
    body: Expression
    domain: Domain = ()


@dataclass(frozen=True)
class InputFace(Located):
    """`input tensor (domain) : variable(indices) = body`. `tensor` is the one that it declares, if any."""

    variable: str
    body: Expression
    domain: Domain
    tensor: Tensor | None = None


@dataclass(frozen=True)
class OutputFace(Located):
    """`output tensor (domain) : element = body`."""

    element: TensorRead
    body: Expression
    domain: Domain
    tensor: Tensor


Face = InputFace | OutputFace


@dataclass(frozen=True, eq=False)
class Data(Located):
    """`data tensor = values`: one number that fills the tensor, a flat list, or nested lists."""

    tensor: str
    values: NDArray[np.float64]

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Data)
            and self.tensor == other.tensor
            and np.array_equal(self.values, other.values)
        )

    def __hash__(self) -> int:
        return hash((self.tensor, self.values.shape))


@dataclass(frozen=True, repr=False)
class System(Located):
    """An immutable system. Its parameters stay symbolic, and `str` gives text that parses back to it."""

    parameters: tuple[Parameter, ...]
    indices: tuple[str, ...]
    domain: Domain
    equations: tuple[Equation, ...]
    inputs: tuple[InputFace, ...] = ()
    outputs: tuple[OutputFace, ...] = ()
    tau: tuple[int, ...] | None = None
    data: tuple[Data, ...] = ()
    name: str = field(default="system", compare=False)

    @property
    def rank(self) -> int:
        """The number of indices."""
        return len(self.indices)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables that have equations, in the order written."""
        return tuple(dict.fromkeys(equation.variable for equation in self.equations))

    @cached_property
    def sizes(self) -> Sizes:
        """The value of each parameter."""
        return evaluate_parameters(self.parameters)

    @cached_property
    def input_tensors(self) -> dict[str, Tensor]:
        """The declared input tensors, by name."""
        return {face.tensor.name: face.tensor for face in self.inputs if face.tensor}

    @cached_property
    def output_tensors(self) -> dict[str, Tensor]:
        """The declared output tensors, by name."""
        return {face.tensor.name: face.tensor for face in self.outputs}

    def bind(self, forms: Iterable[Affine], position: Position | None = None) -> tuple[Row, ...]:
        """Each form's coefficients and constant at this size."""
        return tuple(form.bind(self.indices, self.sizes, position) for form in forms)

    def shape(self, tensor: Tensor) -> tuple[int, ...]:
        """A tensor's shape at this size."""
        shape = tuple(extent for _, extent in self.bind(tensor.shape, tensor.position))
        if min(shape, default=0) < 0:
            raise SpecError(f"{tensor} has the shape {shape}", tensor.position, "Make each extent 0 or more.")
        return shape

    def require_variables(self, *names: str) -> None:
        """Raise `SpecError` unless each name has an equation."""
        for name in names:
            if name not in self.variables:
                raise SpecError(f"no equation defines '{name}'", repair=nearest(str(name), self.variables))

    def with_parameters(self, /, **values: float | Fraction) -> System:
        """The same system at another size. Parameters defined from the changed ones follow them."""
        known = [parameter.name for parameter in self.parameters]
        for name, value in values.items():
            if name not in known:
                raise SpecError(f"{self.name} has no parameter '{name}'", repair=nearest(name, known))
            if not isinstance(value, Real) or not (isinstance(value, Rational) or math.isfinite(value)):
                raise SpecError(f"parameter {name} must be a finite number, not {value!r}")
        changed = (
            replace(p, value=constant(values[p.name])) if p.name in values else p for p in self.parameters
        )
        return replace(self, parameters=tuple(changed))

    def with_data(self, data: Iterable[Data]) -> System:
        """The same system with other data. It keeps what has been derived, none of which depends on data."""
        changed = replace(self, data=tuple(data))
        vars(changed).update(vars(self) | vars(changed))
        return changed

    def __str__(self) -> str:
        from sure_core.model.printing import system_text

        return system_text(self)

    def __repr__(self) -> str:
        return str(replace(self, data=())).rstrip()

    def _repr_latex_(self) -> str:
        from sure_core.model.typesetting import system_latex

        return system_latex(self)


def once_per_system(derive: Callable[[System], T]) -> Callable[[System], T]:
    """Keep what `derive` returns for as long as the system lives."""
    key = f"{derive.__module__}.{derive.__name__}"

    @wraps(derive)
    def remembered(system: System) -> T:
        if not isinstance(cast(Any, system), System):
            raise SpecError(
                f"expected a System, not {system!r:.60}", repair="Make one with load() or parse()."
            )
        memo = vars(system)
        if key not in memo:
            memo[key] = derive(system)
        return cast(T, memo[key])

    return remembered
